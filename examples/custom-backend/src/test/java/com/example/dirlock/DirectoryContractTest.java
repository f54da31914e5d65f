package com.example.dirlock;

import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.StoreFixture;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class DirectoryContractTest extends LockContract {
    @TempDir
    Path directory;

    @Override
    protected StoreFixture fixture() {
        return () -> "dir:" + directory.toUri().getRawPath();
    }
}
