package dev.holdfast.tck.broken;

import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreUrl;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Supplier;

/**
 * Keeps its state in a file, so that the kit's child JVM shares it. The monotonic clock serves as the store's clock,
 * because the JVMs of one host read the same one and the kit does not skew it.
 */
class FileStore extends ReferenceStore {
    private Path file;

    @Override
    void connect(String url) {
        super.connect(url);
        file = Path.of(
                StoreUrl.parse(url).option("directory").orElseThrow(),
                getClass().getSimpleName());
    }

    @Override
    <T> T atomically(Supplier<T> step) {
        // A file lock excludes other processes only.
        synchronized (FileStore.class) {
            try (FileChannel guard = FileChannel.open(
                            Path.of(file + ".guard"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                    FileLock lock = guard.lock()) {
                if (Files.exists(file)) {
                    try (ObjectInputStream in = new ObjectInputStream(Files.newInputStream(file))) {
                        state = (StoreState) in.readObject();
                    }
                }
                T response = step.get();
                try (ObjectOutputStream out = new ObjectOutputStream(Files.newOutputStream(file))) {
                    out.writeObject(state);
                }
                return response;
            } catch (IOException | ClassNotFoundException e) {
                throw StoreException.transientFailure("Cannot use " + file, e);
            }
        }
    }
}
