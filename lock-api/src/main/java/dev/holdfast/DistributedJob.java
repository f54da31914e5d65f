package dev.holdfast;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A job that many nodes schedule and one of them runs. The lock of the job's name prevents overlapping runs, and the
 * store records the last start, so a node that triggers late does not run it again.
 *
 * <p>A <em>slot</em> is the scheduled time of a run, to the millisecond. Nodes agree on it regardless of clock skew, so
 * never pass the current time. A slot more than five minutes ahead of the store's clock, or more than a day behind it,
 * causes an {@link IllegalArgumentException} (rule 12.5).
 *
 * <p>No method is exactly-once. Each throws {@link LockUnavailableException} if the store could not be reached.
 */
public interface DistributedJob {

    /**
     * Starts the slot, unless it or a later one has started, or a run is in progress (rule 12.1). The caller does the work
     * and closes the hold. A slot whose runner dies is not started again.
     *
     * @throws LockLostException if the lock was lost before the start, which may leave the slot with no run
     */
    Optional<Hold> tryStart(Instant slot);

    /**
     * Starts a run, unless one is in progress or started less than {@code gap} ago by the store's clock (rule 12.2).
     *
     * @param gap from a millisecond to 366 days
     * @throws LockLostException if the lock was lost before the start
     */
    Optional<Hold> tryStartAfter(Duration gap);

    /**
     * Runs {@code work} on this thread, at most once for each call, unless the slot or a later one is done. While
     * another node runs it, this call waits as a standby, and takes over if that node dies or throws (rule 12.3). So
     * {@code work} must be idempotent. This method closes the hold.
     *
     * @param wait how long to wait as a standby
     * @return true if this call ran {@code work}; false if the slot was done, or another node was still running after
     *     {@code wait}
     * @throws LockLostException if the hold was lost during {@code work}. The slot is then not done.
     */
    boolean runUntilDone(Instant slot, Duration wait, Consumer<Hold> work) throws InterruptedException;

    /** Returns a view of the same job whose holds are limited, as by {@link DistributedLock#holdAtMost}. */
    DistributedJob holdAtMost(Duration limit);
}
