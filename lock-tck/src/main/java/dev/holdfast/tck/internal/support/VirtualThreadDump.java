package dev.holdfast.tck.internal.support;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.HotSpotDiagnosticMXBean.ThreadDumpFormat;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Lists the live virtual threads, which {@link Thread#getAllStackTraces} and thread groups omit. */
public final class VirtualThreadDump {
    /** Captures the id, the name and the stack trace. */
    private static final Pattern THREAD = Pattern.compile("(?ms)^#(\\d+) \"([^\\n]*)\" virtual (.*?)^$");

    private static final Pattern NON_JDK_FRAME = Pattern.compile("(?m)^ +at (?!java\\.|jdk\\.)([^(]+)");

    private VirtualThreadDump() {}

    /** Returns the name and the outermost non-JDK method of each virtual thread, by thread id. */
    public static Map<Long, String> describeThreads() throws IOException {
        Path directory = Files.createTempDirectory("holdfast-tck").toAbsolutePath();
        Path file = directory.resolve("threads.txt");
        try {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(file.toString(), ThreadDumpFormat.TEXT_PLAIN);
            return THREAD.matcher(Files.readString(file))
                    .results()
                    .collect(Collectors.toMap(
                            thread -> Long.valueOf(thread.group(1)),
                            VirtualThreadDump::describeThread,
                            (first, _) -> first));
        } finally {
            Files.deleteIfExists(file);
            Files.delete(directory);
        }
    }

    private static String describeThread(MatchResult thread) {
        return NON_JDK_FRAME
                .matcher(thread.group(3))
                .results()
                .reduce((_, outer) -> outer)
                .map(frame -> '"' + thread.group(2) + "\" in " + frame.group(1))
                .orElse('"' + thread.group(2) + '"');
    }
}
