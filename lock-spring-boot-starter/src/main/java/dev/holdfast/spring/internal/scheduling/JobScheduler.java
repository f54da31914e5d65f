package dev.holdfast.spring.internal.scheduling;

import dev.holdfast.spring.internal.metadata.JobMethod;
import dev.holdfast.spring.internal.metadata.LockedMethodRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/**
 * Decorates the application's scheduler, and gives each run of a job its {@link TriggerInfo}. Spring has
 * by then resolved placeholders, zones, units and macros, so none of that is read a second time.
 */
public record JobScheduler(TaskScheduler scheduler, List<JobMethod> jobs) implements TaskScheduler {

    /** Comes after the application's configurers, which may choose the scheduler. With no jobs it changes nothing. */
    public record JobSchedulerInstaller(LockedMethodRegistry methods) implements SchedulingConfigurer {
        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            List<JobMethod> jobs = methods.getJobs();
            if (!jobs.isEmpty()) {
                TaskScheduler scheduler = registrar.getScheduler();
                if (scheduler == null) {
                    throw new IllegalStateException(
                            "@RunOnce needs a scheduler, but a SchedulingConfigurer has set it to null");
                }
                registrar.setTaskScheduler(new JobScheduler(scheduler, jobs));
            }
        }
    }

    /** A task's name also matches the jobs that override its method. Catching up harms none of them, so that job is chosen. */
    private Optional<JobMethod> findJob(Runnable task) {
        return jobs.stream()
                .filter(job -> job.taskNames().contains(task.toString()))
                .max(Comparator.comparing(JobMethod::untilDone));
    }

    private Runnable wrapPeriodic(Runnable task, Duration period, boolean countsFromEnd) {
        TriggerInfo triggerInfo = findJob(task)
                .map(job -> new TriggerInfo.Periodic(job.name(), period, countsFromEnd))
                .orElse(null);
        return new TriggerAwareTask(task, () -> triggerInfo);
    }

    @Override
    public Clock getClock() {
        return scheduler.getClock();
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        Optional<JobMethod> job = findJob(task);
        if (job.isEmpty()) {
            return scheduler.schedule(new TriggerAwareTask(task, () -> null), trigger);
        }
        SlotTrigger slotTrigger = new SlotTrigger(trigger, job.get().untilDone());
        return scheduler.schedule(new TriggerAwareTask(task, slotTrigger::takeSlot), slotTrigger);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant start) {
        findJob(task).ifPresent(job -> {
            throw new IllegalStateException("The @RunOnce job \"" + job.name() + "\" is scheduled for one time only,"
                    + " which differs between instances. Give it a cron, a fixed rate or a fixed delay");
        });
        return scheduler.schedule(new TriggerAwareTask(task, () -> null), start);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
        return scheduler.scheduleAtFixedRate(wrapPeriodic(task, period, false), start, period);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        return scheduler.scheduleAtFixedRate(wrapPeriodic(task, period, false), period);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
        return scheduler.scheduleWithFixedDelay(wrapPeriodic(task, delay, true), start, delay);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return scheduler.scheduleWithFixedDelay(wrapPeriodic(task, delay, true), delay);
    }
}
