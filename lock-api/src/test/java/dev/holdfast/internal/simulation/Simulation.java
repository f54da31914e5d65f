package dev.holdfast.internal.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.internal.concurrent.Scheduler;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.function.BooleanSupplier;

/**
 * A scheduler with a fake clock, which a seed makes repeatable. Tasks run on real threads but one at a time, and give way
 * only where they sleep or park. So an engine that blocked inside a monitor would hang here.
 */
public final class Simulation implements Scheduler {
    public static final long MICROSECOND = 1_000;
    public static final long MILLISECOND = 1_000_000;
    public static final long SECOND = 1_000_000_000;
    /** The clock overflows early in each run. */
    private static final long ORIGIN_NANOS = Long.MAX_VALUE - 2 * SECOND;

    private static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "simulated");
        thread.setDaemon(true);
        return thread;
    });

    public interface Body {
        void run() throws Exception;
    }

    private record Event(long timeNanos, long sequenceNumber, Runnable action) {}

    public final class Task {
        private final Semaphore runPermit = new Semaphore(0);
        private Thread thread;
        private boolean parked;
        private boolean hasUnparkPermit;
        private boolean done;
        /** Set by an interrupt, for a test to compare with the thread's flag. */
        boolean interrupted;

        public void interrupt() {
            if (thread != null && !done) {
                interrupted = true;
                thread.interrupt();
                unpark(thread);
            }
        }

        public void join() {
            waitUntil(() -> done);
        }

        private void resume() {
            runPermit.release();
            schedulerPermit.acquireUninterruptibly();
        }

        private void suspend() {
            schedulerPermit.release();
            runPermit.acquireUninterruptibly();
        }
    }

    final Random random;
    private final TreeSet<Event> events =
            new TreeSet<>(Comparator.comparingLong(Event::timeNanos).thenComparingLong(Event::sequenceNumber));
    private final Map<Thread, Task> tasks = new HashMap<>();
    private final Semaphore schedulerPermit = new Semaphore(0);
    private long elapsedNanos;
    private long sequenceNumber;
    private int errorCount;
    private Throwable failure;

    Simulation(long seed) {
        random = new Random(seed);
    }

    /** Runs until the body ends, and fails if any task does. */
    public void run(Body body) {
        Task main = spawn(body);
        while (!main.done && failure == null) {
            Event next = events.pollFirst();
            assertThat(next).as("something left to happen").isNotNull();
            assertThat(next.timeNanos() < 600 * SECOND)
                    .as("an end within ten minutes")
                    .isTrue();
            elapsedNanos = Math.max(elapsedNanos, next.timeNanos());
            next.action().run();
        }
        if (failure != null) {
            throw new AssertionError("After " + elapsedNanos / MILLISECOND + " ms: " + failure, failure);
        }
    }

    public Task spawn(Body body) {
        return spawnAfter(0, body);
    }

    public Task spawnAfter(long delayNanos, Body body) {
        Task task = new Task();
        scheduleAt(nanoTime() + delayNanos, () -> {
            THREADS.execute(() -> {
                task.thread = Thread.currentThread();
                tasks.put(task.thread, task);
                try {
                    body.run();
                } catch (Throwable e) {
                    failure = failure == null ? e : failure;
                }
                task.done = true;
                tasks.remove(task.thread);
                schedulerPermit.release();
            });
            schedulerPermit.acquireUninterruptibly();
        });
        return task;
    }

    public void sleep(long durationNanos) {
        Task self = tasks.get(Thread.currentThread());
        scheduleAt(nanoTime() + durationNanos, self::resume);
        self.suspend();
    }

    public void waitUntil(BooleanSupplier condition) {
        for (long stepNanos = 100 * MICROSECOND;
                !condition.getAsBoolean();
                stepNanos = Math.min(2 * stepNanos, 20 * MILLISECOND)) {
            sleep(stepNanos);
        }
    }

    /** A store's clock that gains a twelfth, which is nearly all that a lease's margin allows for. */
    long readFastClock() {
        return nanoTime() + elapsedNanos / 12;
    }

    public long nextNanosUpTo(long durationNanos) {
        return durationNanos == 0 ? 0 : random.nextLong(durationNanos);
    }

    public boolean nextBoolean(double probability) {
        return random.nextDouble() < probability;
    }

    @Override
    public long nanoTime() {
        return ORIGIN_NANOS + elapsedNanos;
    }

    @Override
    public ScheduledTask scheduleAt(long timeNanos, Runnable task) {
        Event event = new Event(timeNanos - ORIGIN_NANOS, sequenceNumber++, task);
        events.add(event);
        return () -> events.remove(event);
    }

    @Override
    public void execute(ExecutorKind kind, Runnable task) {
        spawnAfter(nextNanosUpTo(100 * MICROSECOND), task::run);
    }

    @Override
    public void park(Object blocker) {
        Task self = tasks.get(Thread.currentThread());
        if (!self.hasUnparkPermit && !Thread.currentThread().isInterrupted()) {
            self.parked = true;
            self.suspend();
        }
        self.hasUnparkPermit = false;
    }

    @Override
    public void parkUntil(Object blocker, long timeNanos) {
        Thread self = Thread.currentThread();
        ScheduledTask timeoutTask = scheduleAt(timeNanos, () -> unpark(self));
        park(blocker);
        timeoutTask.cancel();
    }

    @Override
    public void unpark(Thread thread) {
        Task task = tasks.get(thread);
        if (task == null) {
            return;
        }
        task.hasUnparkPermit = true;
        if (task.parked) {
            task.parked = false;
            scheduleAt(nanoTime() + nextNanosUpTo(100 * MICROSECOND), task::resume);
        }
    }

    @Override
    public void sleepBriefly() {
        sleep(10 * MILLISECOND);
    }

    @Override
    public void recordError() {
        errorCount++;
    }

    @Override
    public int getErrorCount() {
        return errorCount;
    }

    @Override
    public ThreadFactory newThreadFactory(String role) {
        throw new UnsupportedOperationException("A simulated store has no threads");
    }

    /** Several clients share the simulation, so it outlives each. */
    @Override
    public void close(long timeoutNanos) {}
}
