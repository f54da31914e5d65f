package dev.holdfast.internal.client;

import dev.holdfast.Candidate;
import dev.holdfast.DistributedJob;
import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Election;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockAdmin;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.internal.concurrent.CloseRegistry;
import dev.holdfast.internal.election.ElectionLoop;
import dev.holdfast.internal.job.DefaultJob;
import dev.holdfast.internal.lock.LockEngine;
import dev.holdfast.internal.lock.LockPrimitives;
import dev.holdfast.internal.semaphore.DefaultSemaphore;
import dev.holdfast.internal.semaphore.PermitAttemptRegistry;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.spi.StoreFactory;
import java.time.Duration;
import java.util.Collection;

/** The client that users get: the engine's locks, and the jobs, elections and semaphores that are built on them. */
public final class DefaultLockClient implements LockClient {
    private final LockEngine engine;
    private final LockPrimitives primitives;
    private final CloseRegistry<ElectionLoop> elections = new CloseRegistry<>();
    private final PermitAttemptRegistry permitAttempts = new PermitAttemptRegistry();

    public DefaultLockClient(LockEngine engine) {
        this.engine = engine;
        primitives = engine.getPrimitives();
        engine.setResetAction(permitAttempts::reset);
    }

    public static DefaultLockClient open(StoreFactory factory, LockOptions options) {
        return new DefaultLockClient(LockEngine.open(factory, options));
    }

    public LockEngine engine() {
        return engine;
    }

    @Override
    public DistributedLock lock(String name) {
        return primitives.newExclusiveLock(name, false);
    }

    @Override
    public DistributedLock fairLock(String name) {
        return primitives.newExclusiveLock(name, true);
    }

    @Override
    public DistributedReadWriteLock readWriteLock(String name) {
        return primitives.newReadWriteLock(name);
    }

    @Override
    public HoldGroup acquireAll(Collection<String> names, Duration wait) throws InterruptedException {
        return primitives.acquireAll(names, wait);
    }

    @Override
    public DistributedJob job(String name) {
        return DefaultJob.create(primitives, lock(name), engine.getStore().marks());
    }

    @Override
    public Election elect(String name, Candidate candidate) {
        return ElectionLoop.start(primitives, admin(), elections, name, candidate);
    }

    @Override
    public DistributedSemaphore semaphore(String name, int permits) {
        return new DefaultSemaphore(primitives, permitAttempts, name, permits, Nanos.FOREVER);
    }

    @Override
    public LockAdmin admin() {
        return new DefaultLockAdmin(primitives);
    }

    /** Leaders and permit attempts end first. They hold locks, for which the engine would wait a whole store timeout. */
    @Override
    public void close() {
        primitives.getScheduler().runOnPlatformThread(() -> {
            elections.close(ElectionLoop::stop);
            permitAttempts.close();
        });
        engine.close();
    }

    @Override
    public String toString() {
        return engine.toString();
    }
}
