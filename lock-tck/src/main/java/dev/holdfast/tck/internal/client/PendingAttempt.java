package dev.holdfast.tck.internal.client;

import dev.holdfast.Hold;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Holds;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import dev.holdfast.tck.internal.support.Timing;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;

/** An asynchronous attempt to acquire a lock or a permit, with assertions on its state. */
public final class PendingAttempt {
    private final String waiterName;
    private final CompletableFuture<Hold> future;
    private final CompletableFuture<Stopwatch> grantTime;
    private final Timing timing;

    public PendingAttempt(String waiterName, CompletableFuture<Hold> future, Timing timing) {
        this.waiterName = waiterName;
        this.future = future;
        this.grantTime = future.thenApply(hold -> Stopwatch.start());
        this.timing = timing;
    }

    public CompletableFuture<Hold> future() {
        return future;
    }

    /** Waits for the grant for at most {@link Timing#grantTimeout}. */
    public Hold awaitGrant() throws Exception {
        return awaitGrant(timing.grantTimeout());
    }

    public Hold awaitGrant(Duration timeout) throws Exception {
        Expect.waitUntil(
                timeout, waiterName + " was still waiting for a lock that should have been granted", future::isDone);
        return awaitResult();
    }

    /** Returns the time of the grant, which must have happened. */
    public Stopwatch grantedAt() {
        return grantTime.join();
    }

    public void assertWaiting(String context) throws Exception {
        if (future.isDone()) {
            awaitResult();
            throw new AssertionError(waiterName + " was granted the lock " + context);
        }
    }

    /** Waits for the attempt to end, and returns or throws its result. */
    public Hold awaitResult() throws Exception {
        try {
            return future.get(timing.defaultTimeout().toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw Task.unwrapCause(e);
        }
    }

    /** Cancels the attempt, or releases the hold if it has been granted. */
    public void cancelOrRelease() {
        if (!future.cancel(false) && !future.isCompletedExceptionally()) {
            Holds.closeIgnoringLoss(future.join());
        }
    }
}
