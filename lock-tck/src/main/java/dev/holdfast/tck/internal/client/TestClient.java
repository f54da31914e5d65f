package dev.holdfast.tck.internal.client;

import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedJob;
import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedSemaphore;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockOptions;
import dev.holdfast.spi.Marks;
import dev.holdfast.tck.internal.fault.CallRecorder;
import dev.holdfast.tck.internal.fault.FaultInjector;
import dev.holdfast.tck.internal.fault.FaultyStore;
import dev.holdfast.tck.internal.fault.SocketRelay;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.SkipException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A client of the backend under test, with its fault injection. Locks are named {@link #NAME} by default. */
public record TestClient(
        LockClient locks,
        LockOptions options,
        FaultyStore store,
        @Nullable SocketRelay relay) {
    public static final String NAME = "job";

    public FaultInjector faults() {
        return store.faults();
    }

    public CallRecorder calls() {
        return store.calls();
    }

    public DistributedLock plainLock() {
        return locks.lock(NAME);
    }

    public DistributedLock fairLock() {
        return locks.fairLock(NAME);
    }

    public DistributedLock readLock() {
        return locks.readWriteLock(NAME).readLock();
    }

    public DistributedLock writeLock() {
        return locks.readWriteLock(NAME).writeLock();
    }

    public DistributedLock lock(String name) {
        return locks.lock(name);
    }

    public DistributedSemaphore semaphore(int permits) {
        return locks.semaphore(NAME, permits);
    }

    /** Returns the job, or skips the check on a store without marks. */
    public DistributedJob job() {
        marks();
        return locks.job(NAME);
    }

    /** Returns the backend's marks, bypassing the faults. Skips the check if the store has none. */
    public Marks marks() {
        return store.delegate().marks().orElseThrow(() -> new SkipException("the store keeps no marks"));
    }

    /** Returns the store's time, as a slot. */
    public Instant readStoreTime() {
        return marks().read("time").storeTime().truncatedTo(ChronoUnit.MILLIS);
    }

    public Optional<Instant> lastStart() {
        return locks.admin().lastStart(NAME);
    }

    public LockInfo inspect() {
        return locks.admin().inspect(NAME);
    }

    /** Forces the release of a lock's only holder, and returns that claim's id. */
    public String forceReleaseHolder(String name) {
        List<ClaimInfo> holders = locks.admin().inspect(name).holders();
        Expect.equal("The number of holders that inspect showed", holders.size(), 1);
        String id = holders.getFirst().id();
        Expect.that(
                locks.admin().forceRelease(name, id), "forceRelease returned false for the claim that held the lock");
        return id;
    }

    /** Starts an outage in which calls fail at once. */
    public void failCalls() {
        if (relay != null) {
            relay.refuse();
        } else {
            faults().failAllCalls();
        }
    }

    /** Starts an outage in which calls hang. */
    public void hangCalls() {
        if (relay != null) {
            relay.cut();
        } else {
            faults().hangAllCalls();
        }
    }

    public void heal() {
        faults().heal();
        if (relay != null) {
            relay.heal();
        }
    }

    public SocketRelay requireRelay() {
        return Objects.requireNonNull(relay, "This client has no relay");
    }
}
