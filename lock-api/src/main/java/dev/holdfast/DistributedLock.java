package dev.holdfast;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;

/**
 * A lock shared by every client of a store. There are two ways to hold it.
 *
 * <ul>
 *   <li>With the {@link Lock} methods the <em>thread</em> owns it. They are reentrant through any lock object of the
 *       same client and name (rule 2.1).
 *   <li>With the {@code acquire} methods a {@link Hold} owns it. Any thread may close the hold, and it is never
 *       reentrant (rule 2.3).
 * </ul>
 *
 * <p>{@code false}, an empty result and {@link LockTimeoutException} all mean busy. Every attempt throws {@link
 * LockUnavailableException} instead if the store could not be reached (rule 3.3). A timed attempt times out no earlier
 * than its wait, and no later than that plus the store timeout (rule 3.2). A zero or negative wait makes one real attempt
 * (rule 3.1).
 *
 * <p>The {@code Lock} methods throw {@link LockLostException} on re-entry into a lost lock (rule 6.5), and {@link
 * IllegalMonitorStateException} if a thread that holds only the read lock asks for an exclusive one (rule 5.4).
 */
public interface DistributedLock extends Lock {

    /** Returns the lock's name. */
    String name();

    /**
     * Waits for the lock and returns its hold.
     *
     * @throws LockTimeoutException if it stayed busy; the message names the holder
     */
    Hold acquire(Duration wait) throws InterruptedException;

    /** Takes the lock if no conflicting claim holds it or waits for it. */
    Optional<Hold> tryAcquire();

    /** Waits for the lock and returns its hold, or nothing if it stayed busy. */
    Optional<Hold> tryAcquire(Duration wait) throws InterruptedException;

    /**
     * Like {@link #acquire}, but no thread waits. Cancelling or completing the returned future withdraws the attempt
     * (rule 3.5); cancelling a stage derived from it does not. Dependent stages may block: up to 512 at once,
     * after which further futures wait for a thread.
     */
    CompletableFuture<Hold> acquireAsync(Duration wait);

    /**
     * Acquires the lock, calls {@code work}, and releases the lock when the returned stage completes. The library owns
     * the hold, so no cancellation can leak it: cancelling the result withdraws an attempt that is still waiting, and
     * never releases the lock while {@code work} runs. {@code work} is called on a client thread, or on this thread if
     * the lock is already granted.
     *
     * <p>The result completes after the release. It fails as {@link #acquireAsync} does, or with the failure of {@code
     * work}, or else with a {@link LockLostException} if the hold was lost.
     */
    <T> CompletableFuture<T> withLockAsync(Duration wait, Function<Hold, ? extends CompletionStage<T>> work);

    /**
     * Returns whether this thread holds the lock through the {@code Lock} methods. It is false once the lock is lost.
     * After it has returned false, {@link #unlock} is optional, and the thread's next attempt is a new acquisition
     * (rule 6.5).
     */
    boolean isHeldByCurrentThread();

    /** Returns this thread's reentrancy count. A loss does not change it until the thread's next acquisition. */
    int holdCount();

    /**
     * Returns the hold that this thread has through the {@code Lock} methods, for its token and its loss. Closing it
     * throws {@link IllegalStateException}: call {@link #unlock}.
     *
     * @throws IllegalMonitorStateException if this thread has not taken the lock
     */
    Hold currentHold();

    /**
     * Returns a view of the same lock whose holds are lost {@code limit} after their grant (rule 6.7). Re-entry keeps
     * the first acquisition's limit.
     *
     * @throws IllegalArgumentException if {@code limit} is not positive
     */
    DistributedLock holdAtMost(Duration limit);

    /**
     * Waits for the lock through any interrupt or outage, and preserves the interrupt flag (rule 3.4).
     *
     * @throws LockUnavailableException on a permanent failure, such as a wrong password (rule 3.3)
     */
    @Override
    void lock();

    /** Like {@link #lock}, but an interrupt ends the wait (rule 3.4). */
    @Override
    void lockInterruptibly() throws InterruptedException;

    /** Takes the lock if no conflicting claim holds it or waits for it (rule 4.1). */
    @Override
    boolean tryLock();

    /** Waits for the lock, and returns false if it stayed busy. */
    @Override
    boolean tryLock(long time, TimeUnit unit) throws InterruptedException;

    /**
     * Decrements this thread's hold count, and releases the lock at zero. If the store is unreachable, the release completes later (rule 7.2).
     *
     * @throws IllegalMonitorStateException if this thread has not taken the lock (rule 2.2)
     * @throws LockLostException from the last release, if the lock was lost (rule 6.5)
     */
    @Override
    void unlock();

    /** Throws {@link UnsupportedOperationException} (rule 2.5). */
    @Override
    Condition newCondition();
}
