package dev.holdfast.cli.demo;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import java.io.Closeable;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.stream.Stream;

/**
 * A temporary directory and the resources that use it. Closes them in reverse order, on {@code close()} or at JVM
 * shutdown.
 */
final class TemporaryDirectory implements AutoCloseable {
    private final Path directory = Files.createTempDirectory("holdfast-demo-");

    // Guarded by this.
    private final Deque<Closeable> resources = new ArrayDeque<>();

    TemporaryDirectory() throws IOException {
        resources.push(this::deleteRecursively);
        Runtime.getRuntime().addShutdownHook(new Thread(this::close, "holdfast-demo-clean-up"));
    }

    Path path() {
        return directory;
    }

    synchronized <T extends Closeable> T register(T resource) {
        resources.push(resource);
        return resource;
    }

    @Override
    public synchronized void close() {
        while (!resources.isEmpty()) {
            try {
                resources.pop().close();
            } catch (IOException e) {
                LOGGER.log(Level.WARNING, "Could not clean up in " + directory, e);
            }
        }
    }

    private void deleteRecursively() throws IOException {
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        }
    }
}
