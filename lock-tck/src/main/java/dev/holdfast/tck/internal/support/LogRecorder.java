package dev.holdfast.tck.internal.support;

import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.jspecify.annotations.Nullable;

/** Collects what this JVM logs through {@link System.Logger} while it is open, and Holdfast's lines at every level. */
public final class LogRecorder extends Handler implements AutoCloseable {
    static final SimpleFormatter FORMAT = new SimpleFormatter();

    private static final Logger HOLDFAST = CheckLog.HOLDFAST;
    private static final Set<LogRecorder> OPEN = ConcurrentHashMap.newKeySet();

    // Guarded by the class.
    private static @Nullable Level originalLevel;

    private final Queue<LogRecord> records = new ConcurrentLinkedQueue<>();

    private LogRecorder() {}

    public static synchronized LogRecorder open() {
        if (OPEN.isEmpty()) {
            originalLevel = HOLDFAST.getLevel();
            HOLDFAST.setLevel(Level.ALL);
        }
        LogRecorder recorder = new LogRecorder();
        OPEN.add(recorder);
        Logger.getLogger("").addHandler(recorder);
        System.getLogger(HOLDFAST.getName()).log(System.Logger.Level.TRACE, "The conformance kit is reading this log");
        if (recorder.records.isEmpty()) {
            recorder.close();
            throw new SkipException("System.Logger does not write to java.util.logging, where the kit reads it");
        }
        return recorder;
    }

    /** Forwards a line that {@link CheckLog} has withheld from the handlers. */
    static void publishToAll(LogRecord line) {
        OPEN.forEach(recorder -> recorder.publish(line));
    }

    /** Returns whether a line of at least {@code level}, or its exception, contains {@code text}. */
    public boolean contains(Level level, String text) {
        return records.stream()
                .filter(line -> line.getLevel().intValue() >= level.intValue())
                .anyMatch(line -> FORMAT.format(line).contains(text));
    }

    @Override
    public void publish(LogRecord line) {
        records.add(line);
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        Logger.getLogger("").removeHandler(this);
        synchronized (LogRecorder.class) {
            if (OPEN.remove(this) && OPEN.isEmpty()) {
                HOLDFAST.setLevel(originalLevel);
            }
        }
    }
}
