package dev.holdfast.tck;

import dev.holdfast.tck.broken.BatchingStore;
import dev.holdfast.tck.broken.TestStores;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

/** The control for {@code BrokenStoresTest}: without their defects, those stores pass. */
class ReferenceStoreContractTest extends LockContract {
    @TempDir
    Path directory;

    @Override
    protected StoreFixture fixture() {
        return TestStores.newFixture(BatchingStore.class, directory);
    }
}
