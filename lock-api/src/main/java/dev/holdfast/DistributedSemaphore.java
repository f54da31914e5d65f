package dev.holdfast;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A counting semaphore shared by every client of a store (rule 14.1). A permit is a {@link Hold}: it is renewed,
 * reports its loss, and expires if its holder dies. Waits, outcomes and cancellation are as on {@link DistributedLock}.
 *
 * <p>A permit's token is unique but is not a fencing token, since several permits are valid at once.
 */
public interface DistributedSemaphore {

    /** The maximum number of permits. */
    int MAX_PERMITS = 1_000;

    /**
     * Waits for a permit.
     *
     * @throws LockTimeoutException if all stayed in use
     */
    Hold acquire(Duration wait) throws InterruptedException;

    /** Takes a permit if one is free (rule 14.2). */
    Optional<Hold> tryAcquire();

    /** Waits for a permit, and returns nothing if all stayed in use. */
    Optional<Hold> tryAcquire(Duration wait) throws InterruptedException;

    /** Like {@link #acquire}, but no thread waits. Cancelling or completing the returned future withdraws the attempt. */
    CompletableFuture<Hold> acquireAsync(Duration wait);

    /** Returns a view of the same semaphore whose permits are limited, as by {@link DistributedLock#holdAtMost}. */
    DistributedSemaphore holdAtMost(Duration limit);
}
