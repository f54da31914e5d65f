package dev.holdfast.internal.concurrent;

import org.jspecify.annotations.Nullable;

/** A value that any thread sets and one thread waits for. The wait is uninterruptible, and keeps the interrupt flag. */
public final class BlockingResult<T> {
    private final Scheduler scheduler;
    private volatile @Nullable T value;
    private volatile @Nullable Thread waitingThread;

    public BlockingResult(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    public void set(T result) {
        value = result;
        Thread thread = waitingThread;
        if (thread != null) {
            scheduler.unpark(thread);
        }
    }

    /** Returns the value, or null if it is not set by {@code deadlineNanos} on the scheduler's clock. */
    public @Nullable T awaitUntil(long deadlineNanos) {
        return await(true, deadlineNanos);
    }

    void await() {
        await(false, 0);
    }

    private @Nullable T await(boolean isTimed, long deadlineNanos) {
        boolean interrupted = false;
        waitingThread = Thread.currentThread();
        while (value == null && (!isTimed || scheduler.nanoTime() - deadlineNanos < 0)) {
            interrupted |= Thread.interrupted();
            if (isTimed) {
                scheduler.parkUntil(this, deadlineNanos);
            } else {
                scheduler.park(this);
            }
        }
        waitingThread = null;
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return value;
    }
}
