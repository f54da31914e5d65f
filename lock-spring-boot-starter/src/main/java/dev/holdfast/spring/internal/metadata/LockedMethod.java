package dev.holdfast.spring.internal.metadata;

import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.spring.WithLock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a call of an annotated method acquires. {@link LockedMethodExtractor} creates it.
 *
 * @param permits the size of the semaphore, or zero for a lock
 * @param limit the attribute {@code holdAtMost}, if set
 */
public record LockedMethod(
        LockingAnnotation annotation,
        NameTemplate name,
        WithLock.Kind kind,
        int permits,
        Duration waitFor,
        @Nullable Duration limit,
        WithLock.WhenBusy whenBusy,
        ReturnTypes.ExecutionModel executionModel,
        boolean fence,
        boolean interruptOnLoss) {

    public boolean takesPermit() {
        return permits > 0;
    }

    public boolean isShared() {
        return kind == WithLock.Kind.READ;
    }

    /** Returns the wait for a call's next name, when it has acquired {@code acquiredCount} since {@code startNanos}. */
    public Duration getRemainingWait(int acquiredCount, long startNanos) {
        return acquiredCount == 0 ? waitFor : waitFor.minusNanos(System.nanoTime() - startNanos);
    }

    /** Returns empty if the call is to be skipped. */
    public Optional<Hold> acquire(LockClient client, String lockName, Duration wait) throws InterruptedException {
        boolean skipsWhenBusy = whenBusy == WithLock.WhenBusy.SKIP;
        if (takesPermit()) {
            DistributedSemaphore semaphore = getSemaphore(client, lockName);
            return skipsWhenBusy ? semaphore.tryAcquire(wait) : Optional.of(semaphore.acquire(wait));
        }
        DistributedLock lock = getLock(client, lockName);
        return skipsWhenBusy ? lock.tryAcquire(wait) : Optional.of(lock.acquire(wait));
    }

    public CompletableFuture<Hold> acquireAsync(LockClient client, String lockName, Duration wait) {
        return takesPermit()
                ? getSemaphore(client, lockName).acquireAsync(wait)
                : getLock(client, lockName).acquireAsync(wait);
    }

    private DistributedSemaphore getSemaphore(LockClient client, String lockName) {
        DistributedSemaphore semaphore = client.semaphore(lockName, permits);
        return limit == null ? semaphore : semaphore.holdAtMost(limit);
    }

    private DistributedLock getLock(LockClient client, String lockName) {
        DistributedLock lock = switch (kind) {
            case PLAIN -> client.lock(lockName);
            case FAIR -> client.fairLock(lockName);
            case READ -> client.readWriteLock(lockName).readLock();
            case WRITE -> client.readWriteLock(lockName).writeLock();
        };
        return limit == null ? lock : lock.holdAtMost(limit);
    }
}
