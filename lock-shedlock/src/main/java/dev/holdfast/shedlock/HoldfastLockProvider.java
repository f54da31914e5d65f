package dev.holdfast.shedlock;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;

/**
 * A ShedLock {@link LockProvider} on a Holdfast client. A task holds the Holdfast lock of its name for at most {@code
 * lockAtMostFor}. The end of {@code lockAtLeastFor} is written to the store before the task starts, so it outlives the
 * process and its session.
 *
 * <p>An unreachable store causes ShedLock's {@link net.javacrumbs.shedlock.support.LockException}.
 */
public final class HoldfastLockProvider implements ExtensibleLockProvider {
    /** ShedLock allows a {@code lockAtMostFor} of zero, but {@code holdAtMost} must be positive. */
    private static final Duration MIN_HOLD_LIMIT = Duration.ofNanos(1);

    private final LockClient locks;

    /**
     * Uses this client, and never closes it.
     *
     * @throws UnsupportedOperationException if its backend keeps no marks
     */
    public HoldfastLockProvider(LockClient locks) {
        this.locks = Objects.requireNonNull(locks, "locks");
        // Fails at start-up, not at the first task, if the backend has no marks. It makes no store call.
        var _ = locks.job("ShedLock");
    }

    /**
     * Returns a provider that acquires the lock of {@code oldProvider} and then this one's, for a rolling deployment in
     * which some nodes use only one of them. Its locks can be extended if those of {@code oldProvider} can.
     */
    public ExtensibleLockProvider alongside(LockProvider oldProvider) {
        return new CompositeLockProvider(Objects.requireNonNull(oldProvider, "oldProvider"), this);
    }

    @Override
    public Optional<SimpleLock> lock(LockConfiguration config) {
        try {
            LockAtLeastUntil storedEnd = new LockAtLeastUntil(locks, config.getName());
            // Check before locking: a late node that took the lock could make the next trigger find it busy.
            Optional<Hold> granted = storedEnd.hasPassed() ? tryAcquire(config) : Optional.empty();
            return granted.flatMap(hold -> startTask(config, hold, storedEnd));
        } catch (LockException e) {
            throw HoldfastSimpleLock.toShedLockException(e);
        }
    }

    private Optional<Hold> tryAcquire(LockConfiguration config) {
        Duration limit = config.getLockAtMostFor().isZero() ? MIN_HOLD_LIMIT : config.getLockAtMostFor();
        if (config.getLockAtLeastFor().compareTo(LockAtLeastUntil.MAX_DURATION) > 0) {
            return locks.job(config.getName()).holdAtMost(limit).tryStartAfter(config.getLockAtLeastFor());
        }
        return locks.lock(config.getName()).holdAtMost(limit).tryAcquire();
    }

    private static Optional<SimpleLock> startTask(LockConfiguration config, Hold hold, LockAtLeastUntil storedEnd) {
        boolean started = false;
        try {
            // Another node may have run the whole task since the first check.
            started = storedEnd.hasPassed() && storedEnd.tryWrite(config);
            return started ? Optional.of(new HoldfastSimpleLock(config, hold, storedEnd)) : Optional.empty();
        } finally {
            if (!started) {
                HoldfastSimpleLock.closeIgnoringLoss(hold);
            }
        }
    }
}
