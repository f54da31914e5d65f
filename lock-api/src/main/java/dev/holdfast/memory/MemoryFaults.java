package dev.holdfast.memory;

import dev.holdfast.LockClient;
import dev.holdfast.internal.client.DefaultLockClient;
import dev.holdfast.internal.lock.LockEngine;
import dev.holdfast.internal.memory.MemoryStore;
import java.util.List;

/** Injects a lock loss or an outage into one client of a {@code memory:} store, for unit tests of an application. */
public final class MemoryFaults {
    private final LockEngine engine;
    private final MemoryStore store;

    private MemoryFaults(LockEngine engine, MemoryStore store) {
        this.engine = engine;
        this.store = store;
    }

    /**
     * Returns the fault injector for {@code client}.
     *
     * @throws IllegalArgumentException if it did not come from {@code Locks.connect} with a {@code memory:} URL
     */
    public static MemoryFaults of(LockClient client) {
        if (client instanceof DefaultLockClient defaultClient
                && defaultClient.engine().getStore() instanceof MemoryStore store) {
            return new MemoryFaults(defaultClient.engine(), store);
        }
        throw new IllegalArgumentException("MemoryFaults needs a client that Locks.connect created from a memory: URL");
    }

    /**
     * Makes the client lose a lock. On return its holds of that name are invalid, their {@code onLost} actions have been
     * dispatched, and the lock has gone to the next waiter.
     *
     * @return false if the client did not hold the lock
     */
    public boolean lose(String name) {
        List<String> claimIds = engine.revoke(name, "a test took it away");
        engine.getPrimitives()
                .getScheduler()
                .runOnPlatformThread(() -> claimIds.forEach(claimId -> store.removeClaim(name, claimId)));
        return !claimIds.isEmpty();
    }

    /** Fails the client's store calls from now on. Its holds are lost if that lasts for most of a lease. */
    public void startOutage() {
        store.setReachable(false);
    }

    /** Lets the client reach the store again. */
    public void endOutage() {
        store.setReachable(true);
    }
}
