package dev.holdfast.tck.internal.support;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.logging.Filter;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Captures what Holdfast logs during one check. The checks cause losses and failures on purpose, so these lines bypass
 * the handlers and are shown only if the check fails.
 *
 * <p>A line is attributed by the thread that logs it: a check's thread has {@code CURRENT} bound, and a client's thread
 * has the client id in its name. Lines of all other threads reach the handlers as usual.
 */
public final class CheckLog implements AutoCloseable {
    /** A strong reference, because an unreferenced logger is garbage-collected together with its filter. */
    static final Logger HOLDFAST = Logger.getLogger("dev.holdfast");

    private static final int MAX_LINES = 20;
    private static final Pattern CLIENT_THREAD = Pattern.compile("holdfast-([0-9a-z]{20})-");
    private static final ScopedValue<CheckLog> CURRENT = ScopedValue.newInstance();
    /** Entries outlive their check, because a client's thread may still log just after the client has closed. */
    private static final Map<String, CheckLog> BY_CLIENT_ID = new ConcurrentHashMap<>();

    private static final Set<CheckLog> WITH_UNKNOWN_CLIENT = ConcurrentHashMap.newKeySet();

    static {
        Filter previousFilter = HOLDFAST.getFilter();
        HOLDFAST.setFilter(line -> !capture(line) && (previousFilter == null || previousFilter.isLoggable(line)));
    }

    // Guarded by this.
    private final Deque<String> lines = new ArrayDeque<>();

    /** Returns a factory whose threads' log lines this instance captures. */
    public ThreadFactory wrapThreadFactory(ThreadFactory delegate) {
        return task -> delegate.newThread(() -> ScopedValue.where(CURRENT, this).run(task));
    }

    public void includeClient(String clientId) {
        BY_CLIENT_ID.put(clientId, this);
    }

    /**
     * Also captures the lines of all unregistered clients, for a check that connects by URL and so has no client id.
     */
    public void includeUnknownClients() {
        WITH_UNKNOWN_CLIENT.add(this);
    }

    /** Returns the latest lines, oldest first. */
    public synchronized List<String> lines() {
        return List.copyOf(lines);
    }

    @Override
    public void close() {
        WITH_UNKNOWN_CLIENT.remove(this);
    }

    private static boolean capture(LogRecord line) {
        List<CheckLog> owners = findOwnersOfCurrentThread();
        if (owners.isEmpty()) {
            return false;
        }
        LogRecorder.publishToAll(line);
        if (line.getLevel().intValue() >= Level.INFO.intValue()) {
            String text = line.getLevel() + " " + LogRecorder.FORMAT.formatMessage(line)
                    + (line.getThrown() == null ? "" : ": " + line.getThrown());
            owners.forEach(owner -> owner.addLine(text));
        }
        return true;
    }

    private static List<CheckLog> findOwnersOfCurrentThread() {
        Matcher client = CLIENT_THREAD.matcher(Thread.currentThread().getName());
        if (client.lookingAt()) {
            CheckLog owner = BY_CLIENT_ID.get(client.group(1));
            return owner != null ? List.of(owner) : List.copyOf(WITH_UNKNOWN_CLIENT);
        }
        return CURRENT.isBound() ? List.of(CURRENT.get()) : List.of();
    }

    private synchronized void addLine(String line) {
        if (lines.size() == MAX_LINES) {
            lines.removeFirst();
        }
        lines.addLast(line);
    }
}
