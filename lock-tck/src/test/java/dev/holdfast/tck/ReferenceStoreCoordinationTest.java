package dev.holdfast.tck;

import dev.holdfast.tck.broken.TcpStore;
import dev.holdfast.tck.broken.TestStores;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

/** The control for the broken marks and listings of {@code BrokenStoresTest}. */
class ReferenceStoreCoordinationTest extends CoordinationContract {
    @TempDir
    Path directory;

    @Override
    protected StoreFixture fixture() {
        return TestStores.newFixture(TcpStore.class, directory);
    }
}
