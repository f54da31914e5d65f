package com.example.dirlock;

import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreUrl;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** Opens {@code dir:/path}. The file in {@code META-INF/services} names this class. */
public final class DirectoryProvider implements LockProvider {

    @Override
    public boolean accepts(String url) {
        return url.startsWith("dir:");
    }

    @Override
    public LockStore open(String url, StoreContext context) {
        StoreUrl parsed = StoreUrl.parse(url);
        parsed.allowOnly();
        Path root = Path.of(parsed.path());
        if (!root.isAbsolute() || !Files.isDirectory(root) || !Files.isWritable(root)) {
            throw StoreException.permanentFailure(
                    "\"" + root + "\" is not the absolute path of a writable directory. Example: dir:/var/lib/locks",
                    null);
        }
        // A namespace may contain any character, so its hash is the directory name.
        UUID directoryName = UUID.nameUUIDFromBytes(context.namespace().getBytes(StandardCharsets.UTF_8));
        LockStore store = new DirectoryStore(new SharedFile(root.resolve(directoryName.toString())), context);
        // Fail fast if the directory is unreadable or has an unknown layout version.
        store.list("", 1);
        return store;
    }

    @Override
    public String urlForms() {
        return "dir:";
    }
}
