package dev.holdfast.internal.lock;

import dev.holdfast.Hold;
import dev.holdfast.LockMode;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.spi.StoreException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Holds that are only a step towards what the user asked for, as a semaphore's are. Until one is {@linkplain #confirm
 * confirmed}, the listener gets no event for it, its limit does not run, and its futures complete on the event loop.
 */
public final class ProvisionalHolds {
    private final LockAcquirer acquirer;
    private final LockEvents events;

    ProvisionalHolds(LockAcquirer acquirer, LockEvents events) {
        this.acquirer = acquirer;
        this.events = events;
    }

    /** Waits for a plain lock until the future is cancelled. */
    public CompletableFuture<Hold> acquireExclusive(String name) {
        return acquirer.acquireAsync(
                new LockRequest(name, LockMode.EXCLUSIVE, false, Nanos.FOREVER, true), Nanos.FOREVER);
    }

    public CompletableFuture<Hold> acquireShared(String name, long waitNanos, long limitNanos) {
        return acquirer.acquireAsync(new LockRequest(name, LockMode.SHARED, true, limitNanos, true), waitNanos);
    }

    /** Makes {@code hold} an ordinary one, as if it were granted now. Returns false if it has been lost. */
    public boolean confirm(Hold hold, long attemptStartNanos) {
        return ((UserHold) hold).granted().confirm(attemptStartNanos);
    }

    /** Publishes that an attempt for a shared hold ended as unavailable, or with no {@code failure} as busy. */
    public void publishFailure(String name, @Nullable StoreException failure, long attemptStartNanos) {
        events.publishOutcome(
                new LockRequest(name, LockMode.SHARED, true),
                failure == null ? new Outcome.Busy(null) : new Outcome.Unavailable(failure),
                attemptStartNanos);
    }
}
