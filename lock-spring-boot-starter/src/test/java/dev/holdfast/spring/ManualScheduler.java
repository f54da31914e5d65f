package dev.holdfast.spring;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledFuture;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** A scheduler that fires only when the test says so, at the time that the test says. */
final class ManualScheduler implements TaskScheduler, AutoCloseable {
    /** Creates the futures that Spring expects, for tasks that never come due. */
    private final SimpleAsyncTaskScheduler idle = new SimpleAsyncTaskScheduler();

    final List<Cron> crons = new ArrayList<>();
    final List<Runnable> periodic = new ArrayList<>();
    private volatile Instant now;

    private final Clock clock = new Clock() {
        @Override
        public Instant instant() {
            return now;
        }

        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            throw new UnsupportedOperationException();
        }
    };

    final class Cron {
        private final SimpleTriggerContext context = new SimpleTriggerContext(clock);
        private final Runnable task;
        private final Trigger trigger;
        private Instant next;

        Cron(Runnable task, Trigger trigger) {
            this.task = task;
            this.trigger = trigger;
            next = Objects.requireNonNull(trigger.nextExecution(context));
        }

        Instant next() {
            return next;
        }

        /** Runs the task and then asks the trigger, as a thread pool does. */
        void fire(Duration late) {
            now = next.plus(late);
            try {
                task.run();
            } finally {
                queryTrigger();
            }
        }

        /** Asks the trigger before the task has begun, as the scheduler of virtual threads may. */
        Runnable handOff(Duration late) {
            now = next.plus(late);
            queryTrigger();
            return task;
        }

        private void queryTrigger() {
            context.update(next, now, now);
            next = Objects.requireNonNull(trigger.nextExecution(context));
        }
    }

    ManualScheduler(Instant now) {
        this.now = now;
    }

    void fire() {
        crons.getFirst().fire(Duration.ZERO);
    }

    @Override
    public Clock getClock() {
        return clock;
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        crons.add(new Cron(task, trigger));
        return never();
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant start) {
        return never();
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
        return scheduleAtFixedRate(task, period);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        periodic.add(task);
        return never();
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
        return scheduleAtFixedRate(task, delay);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return scheduleAtFixedRate(task, delay);
    }

    private ScheduledFuture<?> never() {
        return idle.schedule(() -> {}, Instant.now().plus(Duration.ofDays(1)));
    }

    @Override
    public void close() {
        idle.close();
    }
}
