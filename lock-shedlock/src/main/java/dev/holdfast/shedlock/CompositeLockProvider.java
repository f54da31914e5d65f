package dev.holdfast.shedlock;

import java.util.Optional;
import java.util.function.Supplier;
import net.javacrumbs.shedlock.core.AbstractSimpleLock;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;

/**
 * Acquires the locks of two providers, so that it excludes nodes that use either. {@code oldProvider} goes first: if
 * the second lock is busy, the first stays locked for {@code lockAtLeastFor} after its release, which must not block
 * {@code newProvider}.
 */
record CompositeLockProvider(LockProvider oldProvider, LockProvider newProvider) implements ExtensibleLockProvider {

    @Override
    public Optional<SimpleLock> lock(LockConfiguration config) {
        return oldProvider
                .lock(config)
                .flatMap(oldLock -> acquireOrUnlock(oldLock, () -> newProvider.lock(config))
                        .map(newLock -> new CompositeLock(config, oldLock, newLock)));
    }

    private static Optional<SimpleLock> acquireOrUnlock(SimpleLock held, Supplier<Optional<SimpleLock>> attempt) {
        Optional<SimpleLock> acquired = Optional.empty();
        try {
            acquired = attempt.get();
            return acquired;
        } finally {
            if (acquired.isEmpty()) {
                held.unlock();
            }
        }
    }

    private static final class CompositeLock extends AbstractSimpleLock {
        /**
         * Replaced by an extension. If extending {@code newLock} then throws, the task continues and must unlock the
         * replacement.
         */
        private volatile SimpleLock oldLock;

        private final SimpleLock newLock;

        CompositeLock(LockConfiguration config, SimpleLock oldLock, SimpleLock newLock) {
            super(config);
            this.oldLock = oldLock;
            this.newLock = newLock;
        }

        @Override
        protected void doUnlock() {
            try {
                newLock.unlock();
            } finally {
                oldLock.unlock();
            }
        }

        /** If one lock was lost the task keeps running, so the other is not released and expires at its own limit. */
        @Override
        protected Optional<SimpleLock> doExtend(LockConfiguration config) {
            return extend(oldLock, config).flatMap(extendedOldLock -> {
                oldLock = extendedOldLock;
                return extend(newLock, config)
                        .map(extendedNewLock -> new CompositeLock(config, extendedOldLock, extendedNewLock));
            });
        }

        private static Optional<SimpleLock> extend(SimpleLock lock, LockConfiguration config) {
            return lock.extend(config.getLockAtMostFor(), config.getLockAtLeastFor());
        }
    }
}
