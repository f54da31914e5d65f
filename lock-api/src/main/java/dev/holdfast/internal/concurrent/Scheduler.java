package dev.holdfast.internal.concurrent;

import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A client's only source of time and threads, so that a test can supply both.
 *
 * <p><b>Virtual threads.</b> The JVM can unmount a virtual thread that owns a monitor, or is next in line for one, and
 * leave it unscheduled for as long as the application occupies every carrier. A timer that needed that monitor would stop
 * renewing and stop reporting losses (rule 11.5). An interrupt also closes the socket that a virtual thread is using. So
 * no virtual thread enters a monitor of the client, or calls the store: each entry point passes through {@link
 * #callOnPlatformThread}.
 *
 * <p><b>Errors.</b> An {@link Error} can end a step halfway. Every entry point therefore calls {@link #recordError}, and
 * the engine responds with a reset (rule 11.4).
 */
public interface Scheduler {

    /** Kinds of task that must not delay one another. All run on platform threads. */
    enum ExecutorKind {
        /** Short steps that never block. One thread runs them in order. */
        EVENT_LOOP,
        /** Store calls. Each task starts at once, so the caller limits their number. */
        WORKER,
        /** Completions of users' futures, which run the dependent stages. */
        COMPLETION,
        /** The same, for a future that a stage has started, and may be blocking on. */
        NESTED_COMPLETION,
        /** Users' {@code onLost} actions. */
        LOSS_ACTION,
        /** The user's listener. */
        LISTENER,
        /** Log records, which are dropped if the logger falls far behind. */
        LOG
    }

    /** A task that waits for its time. */
    interface ScheduledTask {
        void cancel();
    }

    /** Returns the monotonic clock. Compare two readings only by subtraction. */
    long nanoTime();

    /**
     * Runs {@code task} on the timer thread, no earlier than {@code timeNanos}. The task must neither block nor call users'
     * code. It must be idempotent, because it is run again after an {@link OutOfMemoryError}.
     */
    ScheduledTask scheduleAt(long timeNanos, Runnable task);

    /**
     * Runs {@code task} on another thread. This never blocks, so it may be called inside a monitor. A task for the event loop, a
     * completion or the listener must be idempotent, as for {@link #scheduleAt}.
     */
    void execute(ExecutorKind kind, Runnable task);

    /** Returns the executor for a future that this thread starts, which is never the one that this thread belongs to. */
    default ExecutorKind getCompletionKind() {
        return ExecutorKind.COMPLETION;
    }

    /** Returns false on a virtual thread and on the event loop, which leave store calls to a worker. */
    default boolean mayCallStore() {
        return !Thread.currentThread().isVirtual();
    }

    /** Runs a step that may enter the client's monitors, and never blocks. A virtual thread delegates to the event loop. */
    default <T extends @Nullable Object> T callOnPlatformThread(Supplier<T> step) {
        return callOnPlatformThread(ExecutorKind.EVENT_LOOP, step);
    }

    /**
     * Runs {@code task} on this thread if that is a platform thread. A virtual thread has the executor of {@code kind} run
     * it, waits uninterruptibly, and rethrows its exception.
     */
    default <T extends @Nullable Object> T callOnPlatformThread(ExecutorKind kind, Supplier<T> task) {
        try {
            return Thread.currentThread().isVirtual() ? DelegatedTask.call(this, kind, task) : task.get();
        } catch (Error e) {
            recordError();
            throw e;
        }
    }

    /** Like {@link #callOnPlatformThread(Supplier)}, for a step with no result. */
    default void runOnPlatformThread(Runnable step) {
        var _ = callOnPlatformThread(() -> {
            step.run();
            return true;
        });
    }

    /** Blocks like {@link LockSupport#park}: until an unpark or an interrupt, or spuriously. */
    void park(Object blocker);

    /** Like {@link #park}, but returns at {@code deadlineNanos} at the latest. */
    void parkUntil(Object blocker, long deadlineNanos);

    void unpark(Thread thread);

    /** Sleeps for one step of a polling loop, and keeps the interrupt flag. */
    void sleepBriefly();

    /** Returns a factory of daemon platform threads whose names contain {@code role}. */
    ThreadFactory newThreadFactory(String role);

    /** Records that an {@link Error} interrupted a step. It allocates nothing. The scheduler calls it for its own tasks. */
    void recordError();

    /** Returns how often {@link #recordError} has been called. */
    int getErrorCount();

    /** Drops the scheduled tasks, and waits up to {@code timeoutNanos} for the other tasks and the threads to end. */
    void close(long timeoutNanos);
}
