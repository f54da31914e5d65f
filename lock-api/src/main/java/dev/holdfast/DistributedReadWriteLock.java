package dev.holdfast;

import java.util.concurrent.locks.ReadWriteLock;

/**
 * A lock that readers share and a writer holds alone, granted in order of arrival (rules 5.1 and 5.2).
 *
 * <p>A writing thread may take the read lock and then release the write lock, and no writer gets in between (rule 5.3).
 * The opposite is refused (rule 5.4).
 */
public interface DistributedReadWriteLock extends ReadWriteLock {

    /** Returns the shared side. */
    @Override
    DistributedLock readLock();

    /** Returns the exclusive side, which is the same lock as {@link LockClient#fairLock}. */
    @Override
    DistributedLock writeLock();
}
