package dev.holdfast.internal.lock;

import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ThreadFactory;

/**
 * A scheduler for a model checker, with a clock that moves only in {@link #advanceClock}. It has no threads of its own, which keeps the
 * interleavings few: a thread that is parked or finished runs the engine's tasks. Parking never ends by itself, so a lost
 * wake-up shows as a deadlock.
 */
final class ManualScheduler implements Scheduler {

    private final class TimerEntry implements ScheduledTask {
        final long timeNanos;
        final Runnable task;

        TimerEntry(long timeNanos, Runnable task) {
            this.timeNanos = timeNanos;
            this.task = task;
        }

        @Override
        public void cancel() {
            synchronized (ManualScheduler.this) {
                timerEntries.remove(this);
            }
        }
    }

    // Written under this monitor.
    private final List<TimerEntry> timerEntries = new ArrayList<>();
    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final List<Thread> unparkedThreads = new ArrayList<>();
    private volatile long nowNanos;

    /** Moves the clock in one step, and then runs the tasks that are due. */
    void advanceClock(long nanos) {
        synchronized (this) {
            nowNanos += nanos;
        }
        for (TimerEntry due = pollDueEntry(); due != null; due = pollDueEntry()) {
            due.task.run();
        }
    }

    private synchronized TimerEntry pollDueEntry() {
        for (int i = 0; i < timerEntries.size(); i++) {
            if (timerEntries.get(i).timeNanos <= nowNanos) {
                return timerEntries.remove(i);
            }
        }
        return null;
    }

    void runTasks() {
        for (Runnable task = pollTask(); task != null; task = pollTask()) {
            task.run();
        }
    }

    private synchronized Runnable pollTask() {
        return tasks.poll();
    }

    @Override
    public long nanoTime() {
        return nowNanos;
    }

    @Override
    public synchronized ScheduledTask scheduleAt(long timeNanos, Runnable task) {
        TimerEntry entry = new TimerEntry(timeNanos, task);
        timerEntries.add(entry);
        return entry;
    }

    @Override
    public synchronized void execute(ExecutorKind kind, Runnable task) {
        tasks.add(task);
        notifyAll();
    }

    @Override
    public void park(Object blocker) {
        for (Runnable task = awaitTaskOrPermit(); task != null; task = awaitTaskOrPermit()) {
            task.run();
        }
    }

    @Override
    public void parkUntil(Object blocker, long timeNanos) {
        Thread self = Thread.currentThread();
        ScheduledTask entry = scheduleAt(timeNanos, () -> unpark(self));
        if (nowNanos - timeNanos < 0) {
            park(blocker);
        }
        entry.cancel();
    }

    private synchronized Runnable awaitTaskOrPermit() {
        while (!unparkedThreads.remove(Thread.currentThread())) {
            if (!tasks.isEmpty()) {
                return tasks.remove();
            }
            try {
                wait();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                break;
            }
        }
        return null;
    }

    @Override
    public synchronized void unpark(Thread thread) {
        if (!unparkedThreads.contains(thread)) {
            unparkedThreads.add(thread);
        }
        notifyAll();
    }

    @Override
    public void sleepBriefly() {
        runTasks();
        advanceClock(SimulationTestBase.TIMEOUT.toNanos());
    }

    @Override
    public void recordError() {
        throw new AssertionError("Nothing here throws an Error");
    }

    @Override
    public int getErrorCount() {
        return 0;
    }

    @Override
    public ThreadFactory newThreadFactory(String role) {
        throw new UnsupportedOperationException("A model-checked store has no threads");
    }

    @Override
    public void close(long timeoutNanos) {}
}
