package dev.holdfast.internal.concurrent;

import org.jspecify.annotations.Nullable;

/**
 * A timer whose due time changes often. It is only ever moved earlier, which avoids most rescheduling: an action that runs
 * too early finds nothing to do, and schedules itself again. Callers hold {@code monitor}, and the action runs under it.
 */
public final class CoalescingTimer {
    private final Scheduler scheduler;
    private final Object monitor;
    private final Runnable action;

    private Scheduler.@Nullable ScheduledTask task;
    private long dueNanos;

    public CoalescingTimer(Scheduler scheduler, Object monitor, Runnable action) {
        this.scheduler = scheduler;
        this.monitor = monitor;
        this.action = action;
    }

    public void scheduleNoLaterThan(long timeNanos) {
        if (task == null || timeNanos - dueNanos < 0) {
            cancel();
            task = scheduler.scheduleAt(timeNanos, this::onTimer);
            dueNanos = timeNanos;
        }
    }

    public void cancel() {
        if (task != null) {
            task.cancel();
            task = null;
        }
    }

    private void onTimer() {
        synchronized (monitor) {
            cancel();
            action.run();
        }
    }
}
