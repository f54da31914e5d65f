package dev.holdfast.torture.run;

import dev.holdfast.torture.model.Backend;
import dev.holdfast.torture.model.Setup;
import dev.holdfast.torture.model.Store;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Creates one class data sharing (CDS) archive per combination of backends, which removes most of a client JVM's
 * start-up cost. Concurrent runs share the archives. A JVM that cannot use its archive starts without it.
 */
final class ClassArchives {
    private static final Map<List<Backend>, CompletableFuture<List<String>>> OPTIONS = new ConcurrentHashMap<>();

    private ClassArchives() {}

    /**
     * Returns the JVM options that use the archive for {@code setup}.
     *
     * @param trainingRun runs a client to completion with the given JVM options; called if there is no archive yet
     */
    static List<String> getJvmOptions(Setup setup, Consumer<List<String>> trainingRun) {
        CompletableFuture<List<String>> created = new CompletableFuture<>();
        CompletableFuture<List<String>> existing = OPTIONS.putIfAbsent(
                setup.getStores().stream().map(Store::backend).toList(), created);
        if (existing != null) {
            return existing.join();
        }
        try {
            if (classPathHasOnlyJars()) {
                Path archive = Files.createTempFile("holdfast-torture-", ".jsa");
                archive.toFile().deleteOnExit();
                trainingRun.accept(List.of("-XX:ArchiveClassesAtExit=" + archive));
                created.complete(List.of("-XX:SharedArchiveFile=" + archive));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            created.complete(List.of());
        }
        return created.join();
    }

    /** The JVM creates no archive if the class path contains a directory, as it does in tests. */
    private static boolean classPathHasOnlyJars() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .allMatch(entry -> entry.endsWith(".jar"));
    }
}
