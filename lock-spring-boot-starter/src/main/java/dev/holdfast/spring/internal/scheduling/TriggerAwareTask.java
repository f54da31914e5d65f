package dev.holdfast.spring.internal.scheduling;

import dev.holdfast.spring.internal.metadata.JobMethod;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.SchedulingAwareRunnable;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/**
 * A scheduled task that binds its {@link TriggerInfo} while it runs, for {@link JobInterceptor} to find.
 *
 * @param triggerInfoSupplier returns null for a task that is not a job
 */
record TriggerAwareTask(Runnable task, Supplier<@Nullable TriggerInfo> triggerInfoSupplier)
        implements SchedulingAwareRunnable {
    private record RunningTask(String task, @Nullable TriggerInfo triggerInfo) {}

    private static final ScopedValue<RunningTask> CURRENT = ScopedValue.newInstance();

    @Override
    public void run() {
        ScopedValue.where(CURRENT, new RunningTask(task.toString(), triggerInfoSupplier.get()))
                .run(task);
    }

    /** Returns empty if the application's own code is calling the job, even from another scheduled method. */
    static Optional<TriggerInfo> findTriggerInfo(JobMethod job) {
        RunningTask current = CURRENT.isBound() ? CURRENT.get() : null;
        boolean isJobTask = current != null && job.taskNames().contains(current.task());
        TriggerInfo triggerInfo = current != null && isJobTask ? current.triggerInfo() : null;
        if (triggerInfo == null && (isJobTask || (current == null && isInScheduledMethod()))) {
            // Treating this as the application's own call would run the job on every instance.
            throw new IllegalStateException("The @RunOnce job \"" + job.name() + "\" was called by a scheduler that"
                    + " Holdfast could not watch, so its slot is unknown. Declare its bean, with its class as the type,"
                    + " in the context that has the starter and @EnableScheduling");
        }
        return Optional.ofNullable(triggerInfo);
    }

    private static boolean isInScheduledMethod() {
        String caller = ScheduledMethodRunnable.class.getName();
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(caller)));
    }

    @Override
    public boolean isLongLived() {
        return task instanceof SchedulingAwareRunnable aware && aware.isLongLived();
    }

    /** Spring picks the scheduler that {@code @Scheduled} names by this. */
    @Override
    public @Nullable String getQualifier() {
        return task instanceof SchedulingAwareRunnable aware ? aware.getQualifier() : null;
    }

    @Override
    public String toString() {
        return task.toString();
    }
}
