package dev.holdfast.internal.semaphore;

import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Hold;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.lock.LockPrimitives;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.internal.util.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A semaphore object. It has no state: each call is a {@link PermitAttempt}.
 *
 * @param limitNanos the argument of {@code holdAtMost}, or {@link Nanos#FOREVER}
 */
public record DefaultSemaphore(
        LockPrimitives primitives, PermitAttemptRegistry attempts, String name, int permitCount, long limitNanos)
        implements DistributedSemaphore {

    public DefaultSemaphore {
        Text.requireName(name);
        if (permitCount < 1 || permitCount > MAX_PERMITS) {
            throw new IllegalArgumentException(
                    "Semaphore " + Text.quote(name) + " must have 1 to 1,000 permits, but has " + permitCount);
        }
    }

    @Override
    public Hold acquire(Duration wait) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        CompletableFuture<Hold> result = awaitAttempt(Nanos.of(wait), true);
        if (result.isCancelled()) {
            throw new InterruptedException();
        }
        return getHoldOrThrow(result);
    }

    @Override
    public Optional<Hold> tryAcquire() {
        try {
            return Optional.of(getHoldOrThrow(awaitAttempt(0, false)));
        } catch (LockTimeoutException _) {
            return Optional.empty();
        }
    }

    @Override
    public Optional<Hold> tryAcquire(Duration wait) throws InterruptedException {
        try {
            return Optional.of(acquire(wait));
        } catch (LockTimeoutException _) {
            return Optional.empty();
        }
    }

    @Override
    public CompletableFuture<Hold> acquireAsync(Duration wait) {
        Scheduler scheduler = primitives.getScheduler();
        Scheduler.ExecutorKind completionKind = scheduler.getCompletionKind();
        return PermitAttempt.start(this, Nanos.of(wait), task -> scheduler.execute(completionKind, task));
    }

    /** Returns a completed future. It is cancelled if an interrupt ended the wait, and otherwise the interrupt flag is kept. */
    private CompletableFuture<Hold> awaitAttempt(long waitNanos, boolean isInterruptible) {
        Scheduler scheduler = primitives.getScheduler();
        Thread caller = Thread.currentThread();
        CompletableFuture<Hold> result = PermitAttempt.start(this, waitNanos, task -> {
            task.run();
            scheduler.unpark(caller);
        });
        boolean interrupted = false;
        while (!result.isDone()) {
            interrupted |= Thread.interrupted();
            if (interrupted && isInterruptible) {
                result.cancel(false);
            } else {
                scheduler.park(result);
            }
        }
        if (interrupted && !result.isCancelled()) {
            caller.interrupt();
        }
        return result;
    }

    /** Throws the failure of {@code result} with this thread's stack trace. */
    private static Hold getHoldOrThrow(CompletableFuture<Hold> result) {
        if (result.isCompletedExceptionally() && result.exceptionNow() instanceof RuntimeException failure) {
            failure.fillInStackTrace();
            throw failure;
        }
        return result.join();
    }

    @Override
    public DistributedSemaphore holdAtMost(Duration limit) {
        return new DefaultSemaphore(primitives, attempts, name, permitCount, Nanos.ofHoldLimit(limit));
    }

    @Override
    public String toString() {
        return "DistributedSemaphore[" + Text.quote(name) + ", " + permitCount + "]";
    }
}
