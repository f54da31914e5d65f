package dev.holdfast.shedlock;

import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** ShedLock's provider tests on {@link HoldfastLockProvider#alongside}. */
@Tag("slow")
class CompositeLockProviderTest extends AbstractProviderTest {
    private final LockClient oldClient = Locks.connect("memory:alongside-old");

    @Override
    String getStoreUrl() {
        return "memory:alongside-new";
    }

    @Override
    protected ExtensibleLockProvider getLockProvider() {
        return new HoldfastLockProvider(locks).alongside(new HoldfastLockProvider(oldClient));
    }

    @AfterEach
    void closeOldClient() {
        forceReleaseHolders(oldClient, LOCK_NAME1);
        oldClient.close();
    }
}
