package dev.holdfast;

import java.time.Duration;
import java.util.Collection;

/**
 * A connection to one store, and the source of its locks. An application needs one.
 *
 * <p>A name is 1 to 512 bytes of well-formed Unicode in UTF-8, compared exactly. Any other gets an {@link
 * IllegalArgumentException} (rule 1.4). One name is one lock, whichever method it is passed to (rule 1.2). Lock objects
 * hold no state and cost no store call, so there is no need to keep them.
 */
public interface LockClient extends AutoCloseable {

    /**
     * Returns the exclusive lock of this name, the fastest kind under contention. Threads of this client may pass it
     * among themselves for up to 64 passes or 10 ms before the next waiter in the store gets it. No waiter starves (rule
     * 3.7).
     */
    DistributedLock lock(String name);

    /** Returns the exclusive lock of this name, granted in the order in which claims reach the store (rule 4.1). */
    DistributedLock fairLock(String name);

    /** Returns the read-write lock of this name. It is fair: neither readers nor writers starve (rule 5.2). */
    DistributedReadWriteLock readWriteLock(String name);

    /**
     * Takes several exclusive locks under one deadline, or none. Duplicates are dropped and the names are taken in
     * {@code String} order, so two groups cannot deadlock (rule 9.1).
     *
     * @throws LockTimeoutException if one stayed busy
     * @throws LockUnavailableException if the store could not be reached
     * @throws LockLostException if one was lost while the rest were being taken
     */
    HoldGroup acquireAll(Collection<String> names, Duration wait) throws InterruptedException;

    /**
     * Returns the job of this name. Its runs hold the lock of the same name.
     *
     * @throws UnsupportedOperationException if the store keeps no marks
     */
    DistributedJob job(String name);

    /**
     * Enters a candidate in the election of this name, and returns at once. The leader holds the fair lock of the same
     * name. An election has a thread of its own, and a second one while it leads.
     */
    Election elect(String name, Candidate candidate);

    /**
     * Returns the semaphore of this name. A permit is a read hold of the same name. Clients that disagree on the number
     * stay within the largest.
     *
     * @throws IllegalArgumentException unless there are 1 to 1,000 permits
     */
    DistributedSemaphore semaphore(String name, int permits);

    /** Returns the operator's view of the locks in this client's namespace. */
    LockAdmin admin();

    /**
     * Fails waiters with an {@link IllegalStateException}, as it does later attempts, leaves its elections, and gives
     * holders the store timeout to finish. It then tells those left that they have lost, releases their locks and ends its threads and
     * connections. A client, pool or data source that the application supplied stays open (rule 10.3).
     */
    @Override
    void close();
}
