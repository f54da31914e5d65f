package dev.holdfast.torture.client;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.HotSpotDiagnosticMXBean.ThreadDumpFormat;
import dev.holdfast.torture.util.DaemonThreads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Finds the platform and virtual threads that started after its construction and are still alive. */
final class ThreadLeakDetector {
    /** Threads that the JDK and the JDBC drivers keep for the whole JVM. PostgreSQL's driver starts a cleaner. */
    private static final Pattern JVM_WIDE_THREADS = Pattern.compile(String.join(
            "|",
            "ForkJoinPool\\.commonPool.*",
            "ForkJoinPool-\\d+-delayScheduler",
            "VirtualThread-unblocker",
            "(Master|Read-|Write-|Sub)Poller.*",
            "mysql-cj-abandoned-connection-cleanup",
            "Cleaner-.*"));

    private final Set<Long> baselineIds = getThreadNamesById().keySet();

    /** Returns each leaked thread as {@code #id name}. */
    List<String> findLeakedThreads() {
        return getThreadNamesById().entrySet().stream()
                .filter(thread -> !baselineIds.contains(thread.getKey()))
                .filter(thread -> !JVM_WIDE_THREADS.matcher(thread.getValue()).matches())
                .map(thread -> "#" + thread.getKey() + " " + thread.getValue())
                .toList();
    }

    private static Map<Long, String> getThreadNamesById() {
        Map<Long, String> namesById = new HashMap<>();
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (!DaemonThreads.isHarnessThread(thread) && !isCarrier(thread)) {
                namesById.put(thread.threadId(), thread.getName());
            }
        }
        // getAllStackTraces omits virtual threads. Only a thread dump lists them.
        for (JsonElement container : dumpThreads().getAsJsonArray("threadContainers")) {
            for (JsonElement element : container.getAsJsonObject().getAsJsonArray("threads")) {
                JsonObject thread = element.getAsJsonObject();
                if (thread.has("virtual")) {
                    namesById.put(
                            thread.get("tid").getAsLong(), thread.get("name").getAsString());
                }
            }
        }
        return namesById;
    }

    private static boolean isCarrier(Thread thread) {
        ThreadGroup group = thread.getThreadGroup();
        return group != null && group.getName().equals("CarrierThreads");
    }

    private static JsonObject dumpThreads() {
        try {
            // dumpThreads requires a file that does not exist yet.
            Path directory = Files.createTempDirectory("holdfast-threads-");
            Path file = directory.resolve("threads.json").toAbsolutePath();
            try {
                ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                        .dumpThreads(file.toString(), ThreadDumpFormat.JSON);
                return JsonParser.parseString(Files.readString(file))
                        .getAsJsonObject()
                        .getAsJsonObject("threadDump");
            } finally {
                Files.deleteIfExists(file);
                Files.delete(directory);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
