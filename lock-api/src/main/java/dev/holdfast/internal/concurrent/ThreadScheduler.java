package dev.holdfast.internal.concurrent;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The real clock and one client's threads. All are daemons with the context class loader of the thread that connected. The
 * timer and the event loop live as long as the client, and the other threads end when idle.
 *
 * <p>Invariant: a virtual thread shares no lock with the timer (rule 11.5). It submits only to {@link #eventLoop}, whose
 * queue is lock-free.
 */
public final class ThreadScheduler implements Scheduler {
    private static final int MAX_LOG_BACKLOG = 10_000;
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(30);
    private static final long OUT_OF_MEMORY_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Bound on the threads of {@link #completions}. */
    private static final ScopedValue<Boolean> IS_IN_STAGE = ScopedValue.newInstance();

    static {
        // Loading a class allocates. These are first needed when the heap is full: by runIdempotent, and by an idle
        // timer.
        var _ = List.of(VirtualMachineError.class, Throwable.class, ForkJoinPool.getCommonPoolParallelism());
        LockSupport.parkNanos(0);
    }

    private final String namePrefix;
    private final @Nullable ClassLoader contextClassLoader =
            Thread.currentThread().getContextClassLoader();
    private final AtomicLong threadCount = new AtomicLong();
    private final AtomicInteger errorCount = new AtomicInteger();
    /** The threads that {@link #close} waits for. The queue is lock-free. */
    private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();

    private final ScheduledThreadPoolExecutor timer;
    private final ThreadPoolExecutor eventLoop;
    private final ThreadPoolExecutor workers;
    private final CallbackPool completions;
    private final CallbackPool nestedCompletions;
    private final CallbackPool lossActions;
    private final ThreadPoolExecutor listener;
    private final ThreadPoolExecutor log;
    private volatile @Nullable Thread eventLoopThread;

    private ThreadScheduler(String clientId) {
        namePrefix = "holdfast-" + clientId + "-";
        timer = new ScheduledThreadPoolExecutor(1, newPoolFactory("timer"), new ThreadPoolExecutor.DiscardPolicy());
        timer.setRemoveOnCancelPolicy(true);
        eventLoop = new ThreadPoolExecutor(
                1, 1, 1, TimeUnit.NANOSECONDS, new LinkedTransferQueue<>(), this::newEventLoopThread);
        ThreadFactory workerFactory = newPoolFactory("worker");
        workers = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                IDLE_TIMEOUT.toNanos(),
                TimeUnit.NANOSECONDS,
                new SynchronousQueue<>(),
                workerFactory,
                // A task that arrives after close() still runs, since a caller may be waiting for it.
                (task, _) -> workerFactory.newThread(task).start());
        completions = new CallbackPool(
                this,
                task -> newPoolFactory("completion")
                        .newThread(() -> ScopedValue.where(IS_IN_STAGE, true).run(task)));
        nestedCompletions = new CallbackPool(this, newPoolFactory("completion"));
        lossActions = new CallbackPool(this, newPoolFactory("loss"));
        listener = newSingleThreadPool("listener", Integer.MAX_VALUE);
        log = newSingleThreadPool("log", MAX_LOG_BACKLOG);
    }

    public static ThreadScheduler start(String clientId) {
        ThreadScheduler scheduler = new ThreadScheduler(clientId);
        // Once the core thread runs, execute() only offers to the queue, and takes none of the pool's locks.
        scheduler.eventLoop.prestartCoreThread();
        return scheduler;
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public ScheduledTask scheduleAt(long timeNanos, Runnable task) {
        assert !Thread.currentThread().isVirtual() : "A virtual thread must not take the timer's lock";
        Future<?> future = timer.schedule(() -> runIdempotent(task), timeNanos - nanoTime(), TimeUnit.NANOSECONDS);
        return () -> future.cancel(false);
    }

    @Override
    public void execute(ExecutorKind kind, Runnable task) {
        switch (kind) {
            case EVENT_LOOP -> eventLoop.execute(() -> runIdempotent(task));
            case WORKER -> submit(workers, task);
            case COMPLETION -> submit(completions, () -> runIdempotent(task));
            case NESTED_COMPLETION -> submit(nestedCompletions, () -> runIdempotent(task));
            case LOSS_ACTION -> submit(lossActions, task);
            case LISTENER -> submit(listener, () -> runIdempotent(task));
            case LOG -> submit(log, task);
        }
    }

    private void submit(Executor pool, Runnable task) {
        if (Thread.currentThread().isVirtual()) {
            execute(ExecutorKind.EVENT_LOOP, () -> pool.execute(task));
        } else {
            pool.execute(task);
        }
    }

    /** Repeats {@code task} until memory suffices, because nothing else would complete the future or timeout behind it. */
    private void runIdempotent(Runnable task) {
        while (true) {
            try {
                task.run();
                return;
            } catch (VirtualMachineError e) {
                // The JDK reports a full heap as an InternalError where it links a lambda.
                recordError();
                LockSupport.parkNanos(OUT_OF_MEMORY_RETRY_NANOS);
            } catch (Throwable e) {
                reportTaskFailure(e);
                return;
            }
        }
    }

    private void reportTaskFailure(Throwable failure) {
        recordError();
        try {
            Log.warnAsync(this, "An internal task of the lock client failed", failure);
        } catch (Throwable _) {
            // With a full heap logging fails too, and the timer must survive that.
        }
    }

    @Override
    public ExecutorKind getCompletionKind() {
        return IS_IN_STAGE.isBound() ? ExecutorKind.NESTED_COMPLETION : ExecutorKind.COMPLETION;
    }

    @Override
    public boolean mayCallStore() {
        return Scheduler.super.mayCallStore() && !Thread.currentThread().equals(eventLoopThread);
    }

    @Override
    public void park(Object blocker) {
        LockSupport.park(blocker);
    }

    @Override
    public void parkUntil(Object blocker, long deadlineNanos) {
        LockSupport.parkNanos(blocker, deadlineNanos - nanoTime());
    }

    @Override
    public void unpark(Thread thread) {
        LockSupport.unpark(thread);
    }

    @Override
    public void sleepBriefly() {
        new BlockingResult<>(this).awaitUntil(nanoTime() + TimeUnit.MILLISECONDS.toNanos(1));
    }

    @Override
    public ThreadFactory newThreadFactory(String role) {
        return task -> {
            // The creator's inheritable thread locals would outlive its request.
            Thread thread = Thread.ofPlatform()
                    .daemon()
                    .name(namePrefix + role + "-" + threadCount.incrementAndGet())
                    .inheritInheritableThreadLocals(false)
                    .unstarted(task);
            thread.setContextClassLoader(contextClassLoader);
            threads.removeIf(old -> old.getState() == Thread.State.TERMINATED);
            threads.add(thread);
            return thread;
        };
    }

    private ThreadFactory newPoolFactory(String role) {
        return task -> {
            Thread thread = newThreadFactory(role).newThread(task);
            thread.setUncaughtExceptionHandler((_, failure) -> reportTaskFailure(failure));
            return thread;
        };
    }

    private Thread newEventLoopThread(Runnable task) {
        return newPoolFactory("event-loop").newThread(() -> {
            eventLoopThread = Thread.currentThread();
            task.run();
        });
    }

    private ThreadPoolExecutor newSingleThreadPool(String role, int maxBacklog) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                1,
                1,
                IDLE_TIMEOUT.toNanos(),
                TimeUnit.NANOSECONDS,
                new LinkedBlockingQueue<>(maxBacklog),
                newPoolFactory(role),
                new ThreadPoolExecutor.DiscardPolicy());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    @Override
    public void recordError() {
        errorCount.incrementAndGet();
    }

    @Override
    public int getErrorCount() {
        return errorCount.get();
    }

    @Override
    public void close(long timeoutNanos) {
        long deadlineNanos = nanoTime() + timeoutNanos;
        List<CallbackPool> callbackPools = List.of(completions, nestedCompletions, lossActions);
        // The timer grows those pools past blocked callbacks, so it must outlive their backlog.
        while (callbackPools.stream().anyMatch(CallbackPool::hasBacklog) && nanoTime() - deadlineNanos < 0) {
            sleepBriefly();
        }
        timer.shutdownNow();
        // This interrupts the calls that were abandoned at their timeout.
        workers.shutdownNow();
        // These pools stay open for late callbacks, but their threads end as soon as they are idle.
        callbackPools.forEach(CallbackPool::stopIdleThreads);
        for (ThreadPoolExecutor pool : List.of(eventLoop, listener, log)) {
            pool.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
            pool.allowCoreThreadTimeOut(true);
        }
        Thread caller = Thread.currentThread();
        while (threads.stream().anyMatch(thread -> thread.isAlive() && !thread.equals(caller))
                && nanoTime() - deadlineNanos < 0) {
            sleepBriefly();
        }
    }
}
