package dev.holdfast.internal.concurrent;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs users' code on platform threads. A burst of fast tasks shares a few threads. While slow tasks keep others queued,
 * the pool doubles every {@link #CHECK_INTERVAL_NANOS}, up to {@link #MAX_THREADS}.
 *
 * <p>Virtual threads cannot replace it: while the application occupied every carrier, a granted lock would reach no caller.
 */
final class CallbackPool implements Executor {
    private static final int MAX_THREADS = 512;
    private static final int CORE_THREADS = 4;
    private static final long CHECK_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    /** A thread that completes fewer tasks than this between two checks is running slow ones. */
    private static final int MIN_TASKS_PER_CHECK = 5;

    private final Scheduler scheduler;
    private final ThreadPoolExecutor pool;
    private final AtomicBoolean isCheckScheduled = new AtomicBoolean();
    /** The pool's count at the last check. */
    private volatile long completedCount;

    @SuppressWarnings("ErroneousThreadPoolConstructorChecker") // It grows by its core size, in growIfStalled().
    CallbackPool(Scheduler scheduler, ThreadFactory threadFactory) {
        this.scheduler = scheduler;
        pool = new ThreadPoolExecutor(
                CORE_THREADS, MAX_THREADS, 30, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threadFactory);
        pool.allowCoreThreadTimeOut(true);
    }

    @Override
    public void execute(Runnable task) {
        pool.execute(task);
        try {
            scheduleCheckIfBacklogged();
        } catch (Error e) {
            // The task has been accepted, and a caller that got this error would submit it again.
            isCheckScheduled.set(false);
            scheduler.recordError();
        }
    }

    /** Starting hundreds of threads takes long, so the timer only submits the check. */
    private void scheduleCheckIfBacklogged() {
        if (hasBacklog() && isCheckScheduled.compareAndSet(false, true)) {
            scheduler.scheduleAt(
                    scheduler.nanoTime() + CHECK_INTERVAL_NANOS,
                    () -> scheduler.execute(Scheduler.ExecutorKind.WORKER, this::runCheck));
        }
    }

    private void runCheck() {
        try {
            growIfStalled();
        } finally {
            isCheckScheduled.set(false);
        }
        scheduleCheckIfBacklogged();
    }

    private void growIfStalled() {
        int threadCount = Math.max(pool.getPoolSize(), CORE_THREADS);
        long previousCount = completedCount;
        completedCount = pool.getCompletedTaskCount();
        boolean isSlow = completedCount - previousCount < (long) threadCount * MIN_TASKS_PER_CHECK;
        if (isSlow && hasBacklog() && pool.getActiveCount() >= threadCount) {
            // Raising the core size starts threads for the queued tasks. They stay until they are idle.
            pool.setCorePoolSize(Math.min(2 * threadCount, MAX_THREADS));
            pool.setCorePoolSize(CORE_THREADS);
        }
    }

    boolean hasBacklog() {
        return !pool.getQueue().isEmpty();
    }

    /** Ends each thread as soon as it is idle. A late task still runs, because a future may depend on it. */
    void stopIdleThreads() {
        pool.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
    }
}
