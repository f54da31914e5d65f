package com.example.dirlock;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.holdfast.spi.Deadline;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.UUID;

/**
 * Bytes that processes update by compare-and-set. Each version is a file with a random name, and the empty file {@code
 * head-NAME} marks the current one. A writer commits by renaming that marker to name its own version. Of two
 * concurrent writers, the second gets {@link NoSuchFileException} and retries.
 *
 * <p>A file lock would be simpler, but a process that is paused while it holds one would block all others (rule 6.2).
 */
final class SharedFile {
    private static final String HEAD_PREFIX = "head-";

    record Change<T>(byte[] content, T result) {}

    interface Update<T> {
        /** Runs again after a conflict. {@code nowMillis} is from the file system's clock (rule 6.8). */
        Change<T> apply(byte[] content, long nowMillis) throws IOException;
    }

    private final Path directory;

    SharedFile(Path directory) {
        this.directory = directory;
    }

    /** Runs {@code update} and commits its content. Retries after a conflict until {@code deadline}. */
    <T> T update(Deadline deadline, Update<T> update) throws IOException {
        if (!exists()) {
            createDirectory();
        }
        return runWithRetry(deadline, update, true);
    }

    /** Runs {@code update} for its result only. Commits nothing, and does not create the directory. */
    <T> T read(Deadline deadline, Update<T> update) throws IOException {
        return exists()
                ? runWithRetry(deadline, update, false)
                : update.apply(new byte[0], 0).result();
    }

    boolean exists() {
        return Files.isDirectory(directory);
    }

    private <T> T runWithRetry(Deadline deadline, Update<T> update, boolean commit) throws IOException {
        while (!deadline.hasPassed()) {
            String newVersion = UUID.randomUUID().toString();
            Path temporary = Files.createFile(directory.resolve(newVersion));
            Path obsolete = temporary;
            try {
                String currentVersion = findCurrentVersion();
                long nowMillis = Files.getLastModifiedTime(temporary).toMillis();
                Change<T> change = update.apply(Files.readAllBytes(directory.resolve(currentVersion)), nowMillis);
                if (commit) {
                    Files.write(temporary, change.content());
                    Files.move(
                            directory.resolve(HEAD_PREFIX + currentVersion),
                            directory.resolve(HEAD_PREFIX + newVersion),
                            ATOMIC_MOVE);
                    obsolete = directory.resolve(currentVersion);
                }
                return change.result();
            } catch (NoSuchFileException _) {
                // Another writer committed first.
                Thread.yield();
            } finally {
                Files.deleteIfExists(obsolete);
            }
        }
        throw new IOException("Every attempt conflicted with another writer until store-timeout expired");
    }

    private String findCurrentVersion() throws IOException {
        try (DirectoryStream<Path> heads = Files.newDirectoryStream(directory, HEAD_PREFIX + "*")) {
            for (Path head : heads) {
                return head.getFileName().toString().substring(HEAD_PREFIX.length());
            }
        }
        // A listing can miss the head while another writer renames it. The caller then retries.
        throw new NoSuchFileException(HEAD_PREFIX + "*");
    }

    /** Initializes a temporary directory and renames it atomically. If another process did so first, uses that one. */
    private void createDirectory() throws IOException {
        Path temporary = Files.createDirectory(directory.resolveSibling("new-" + UUID.randomUUID()));
        Path empty = Files.createFile(temporary.resolve("empty"));
        Path head = Files.createFile(temporary.resolve(HEAD_PREFIX + "empty"));
        try {
            Files.move(temporary, directory, ATOMIC_MOVE);
        } catch (IOException e) {
            for (Path unused : new Path[] {head, empty, temporary}) {
                Files.delete(unused);
            }
            if (!Files.isDirectory(directory)) {
                throw e;
            }
        }
    }

    @Override
    public String toString() {
        return directory.toString();
    }
}
