package dev.holdfast.spi;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.internal.util.Nanos;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The time, on the monotonic clock, by which an operation must end. An operation gets one from {@link
 * StoreContext#deadline()} when it starts, and all its steps share it.
 *
 * <p>All waits are uninterruptible and preserve the interrupt flag, because an aborted store call has an unknown
 * result.
 */
public final class Deadline {
    private final long deadlineNanos;

    private Deadline(long deadlineNanos) {
        this.deadlineNanos = deadlineNanos;
    }

    /** Returns the deadline that is {@code duration} from now. */
    public static Deadline in(Duration duration) {
        return new Deadline(System.nanoTime() + Nanos.of(duration));
    }

    /** Returns the remaining time, or zero. */
    public Duration left() {
        return Duration.ofNanos(getRemainingNanos());
    }

    /** Returns the remaining time as a socket timeout: at least 1, since 0 disables a socket's timeout. */
    public int millisLeft() {
        return Math.clamp(NANOSECONDS.toMillis(getRemainingNanos()) + 1, 1, Integer.MAX_VALUE);
    }

    /** Returns true if no time remains. */
    public boolean hasPassed() {
        return getRemainingNanos() == 0;
    }

    /** Returns the deadline after half of the remaining time, which leaves the other half for a retry. */
    public Deadline halfway() {
        return new Deadline(deadlineNanos - getRemainingNanos() / 2);
    }

    /** Returns the earlier of this deadline and {@code limit} from now. */
    public Deadline within(Duration limit) {
        return getRemainingNanos() <= Nanos.of(limit) ? this : in(limit);
    }

    /** Waits for {@code future} to complete, fail or be cancelled. Returns false if the deadline passes first. */
    public boolean await(Future<?> future) {
        return awaitUninterruptibly(timeoutNanos -> {
            try {
                future.get(timeoutNanos, NANOSECONDS);
                return true;
            } catch (ExecutionException | CancellationException | TimeoutException e) {
                return future.isDone();
            }
        });
    }

    /**
     * Waits for {@code future} and returns its result. If it failed, throws its own unchecked exception or error, or else
     * a {@link CompletionException} with the checked one. The future is never cancelled.
     *
     * @param onTimeout creates the exception to throw if the deadline passes first
     */
    public <T extends @Nullable Object> T getResult(
            CompletableFuture<T> future, Supplier<? extends RuntimeException> onTimeout) {
        if (!await(future)) {
            throw onTimeout.get();
        }
        try {
            return future.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** Runs {@code task} on {@code executor}, and waits as {@link #getResult} does. After a timeout the task runs on. */
    public <T extends @Nullable Object> T callOn(
            Executor executor, Supplier<T> task, Supplier<? extends RuntimeException> onTimeout) {
        return callOn(executor, task, onTimeout, _ -> {});
    }

    /**
     * Like {@link #callOn(Executor, Supplier, Supplier)}, for a result that must be closed. Each result is either returned
     * or passed to {@code disposeLateResult}, which runs on the task's thread.
     */
    public <T extends @Nullable Object> T callOn(
            Executor executor,
            Supplier<T> task,
            Supplier<? extends RuntimeException> onTimeout,
            Consumer<? super T> disposeLateResult) {
        CompletableFuture<T> future = new CompletableFuture<>();
        executor.execute(() -> {
            T result;
            try {
                result = task.get();
            } catch (Throwable e) {
                future.completeExceptionally(e);
                return;
            }
            if (!future.complete(result)) {
                disposeLateResult.accept(result);
            }
        });
        // cancel() races with complete(), and the winner decides which thread owns the result.
        if (!await(future) && future.cancel(false)) {
            throw onTimeout.get();
        }
        return getResult(future, onTimeout);
    }

    /** Acquires a permit. Returns false if the deadline passes first. */
    public boolean tryAcquire(Semaphore permits) {
        return awaitUninterruptibly(timeoutNanos -> permits.tryAcquire(timeoutNanos, NANOSECONDS));
    }

    /**
     * Sleeps for {@code duration}, or until the deadline if that is sooner. Returns true if time remains for a retry.
     */
    public boolean pause(Duration duration) {
        within(duration).tryAcquire(new Semaphore(0));
        return !hasPassed();
    }

    private long getRemainingNanos() {
        return Math.max(0, deadlineNanos - System.nanoTime());
    }

    private interface TimedWait {
        boolean await(long timeoutNanos) throws InterruptedException;
    }

    private boolean awaitUninterruptibly(TimedWait wait) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return wait.await(getRemainingNanos());
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public String toString() {
        return "Deadline[in " + Durations.format(left()) + "]";
    }
}
