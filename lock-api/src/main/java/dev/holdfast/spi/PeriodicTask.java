package dev.holdfast.spi;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/**
 * Runs a store's recurring work, such as deleting idle names, on a dedicated thread. Runs never overlap. An exception
 * is logged, and does not stop later runs.
 */
public final class PeriodicTask implements AutoCloseable {
    private final String role;
    private final long periodNanos;
    private final Runnable work;
    private final Thread thread;
    private final Semaphore runRequests = new Semaphore(0);
    private volatile boolean closed;

    private PeriodicTask(StoreContext context, String role, Duration period, Runnable work) {
        this.role = role;
        periodNanos = Math.max(1, TimeUnit.NANOSECONDS.convert(period));
        this.work = work;
        thread = context.threads(role).newThread(this::runUntilClosed);
    }

    /**
     * Starts the task, with a delay of {@code period} after each run. The first delay is random and below {@code
     * period}, so that clients that start together do not run together.
     *
     * @param role names the thread, and the task in the log
     */
    public static PeriodicTask start(StoreContext context, String role, Duration period, Runnable work) {
        PeriodicTask task = new PeriodicTask(context, role, period, work);
        task.thread.start();
        return task;
    }

    /** Requests a run now, or as soon as the current run ends. Never blocks. */
    public void runSoon() {
        if (runRequests.availablePermits() == 0) {
            runRequests.release();
        }
    }

    /** Stops further runs and interrupts the current one, without waiting for it. */
    @Override
    public void close() {
        closed = true;
        thread.interrupt();
    }

    private void runUntilClosed() {
        for (long delayNanos = ThreadLocalRandom.current().nextLong(periodNanos); !closed; delayNanos = periodNanos) {
            try {
                if (runRequests.tryAcquire(delayNanos, TimeUnit.NANOSECONDS)) {
                    runRequests.drainPermits();
                }
                work.run();
            } catch (Throwable e) {
                logFailure(e);
            }
        }
    }

    private void logFailure(Throwable failure) {
        try {
            if (closed) {
                return;
            }
            if (failure instanceof StoreException) {
                LOGGER.log(Level.WARNING, "The lock store's " + role + " task failed: " + failure.getMessage());
            } else {
                LOGGER.log(Level.WARNING, "The lock store's " + role + " task failed", failure);
            }
        } catch (Throwable _) {
            // Logging can throw OutOfMemoryError too, which must not end the thread.
        }
    }
}
