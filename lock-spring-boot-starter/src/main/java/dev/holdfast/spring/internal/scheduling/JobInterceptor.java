package dev.holdfast.spring.internal.scheduling;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.DistributedJob;
import dev.holdfast.Hold;
import dev.holdfast.spring.RunOnce;
import dev.holdfast.spring.internal.aop.LockInterceptor;
import dev.holdfast.spring.internal.client.ClientLookup;
import dev.holdfast.spring.internal.hold.HoldContext;
import dev.holdfast.spring.internal.hold.InvocationHolds;
import dev.holdfast.spring.internal.hold.RefCountedHold;
import dev.holdfast.spring.internal.hold.ThreadHoldRegistry;
import dev.holdfast.spring.internal.lifecycle.ActiveCallTracker;
import dev.holdfast.spring.internal.metadata.JobMethod;
import dev.holdfast.spring.internal.metadata.LockedMethod;
import dev.holdfast.spring.internal.metadata.LockedMethodRegistry;
import dev.holdfast.spring.internal.metadata.LockingAnnotation;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Runs or skips a call of a {@link RunOnce} method. */
public final class JobInterceptor implements MethodInterceptor, SmartInitializingSingleton {
    /** Counts skipped runs. It keeps Micrometer, which may be absent, out of this class. */
    public interface SkipCounters {
        Runnable getSkipCounter(String job);
    }

    /** Carries whatever the method throws through a callback that may throw nothing checked. */
    @SuppressWarnings("serial") // It never leaves this class.
    private static final class WrappedThrowable extends RuntimeException {
        WrappedThrowable(Throwable cause) {
            super(null, cause, false, false);
        }
    }

    private final LockedMethodRegistry methods;
    private final ClientLookup client;
    private final ThreadHoldRegistry threadHolds;
    private final ActiveCallTracker activeCalls;
    private final StandbyThreadRegistry standbyThreads;
    private final ObjectProvider<SkipCounters> meters;
    /** For a call that does not come from the scheduler, which only takes the lock. */
    private final LockInterceptor lockInterceptor;

    private volatile SkipCounters skipCounters = _ -> () -> {};

    public JobInterceptor(
            LockInterceptor lockInterceptor,
            ThreadHoldRegistry threadHolds,
            ActiveCallTracker activeCalls,
            StandbyThreadRegistry standbyThreads,
            ObjectProvider<SkipCounters> meters) {
        this.lockInterceptor = lockInterceptor;
        methods = lockInterceptor.methods();
        client = lockInterceptor.client();
        this.threadHolds = threadHolds;
        this.activeCalls = activeCalls;
        this.standbyThreads = standbyThreads;
        this.meters = meters;
    }

    /** Validates each job's name, and the store's support for marks, at startup instead of at the first trigger. */
    @Override
    public void afterSingletonsInstantiated() {
        for (JobMethod job : methods.getJobs()) {
            try {
                job.resolveJob(client.get());
            } catch (IllegalArgumentException | UnsupportedOperationException e) {
                throw new IllegalStateException(
                        "The @RunOnce job \"" + job.name() + "\" cannot run: " + e.getMessage(), e);
            }
            skipCounters = meters.getIfAvailable(() -> skipCounters);
            // A counter that is registered at its first increment hides that increment from a rate query.
            skipCounters.getSkipCounter(job.name());
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Class<?> type = AopProxyUtils.ultimateTargetClass(Objects.requireNonNull(call.getThis()));
        JobMethod job = methods.getJob(call.getMethod(), type);
        Optional<TriggerInfo> trigger =
                threadHolds.holdsLock(job.name()) ? Optional.empty() : TriggerAwareTask.findTriggerInfo(job);
        if (trigger.isEmpty()) {
            return lockInterceptor.invoke(call);
        }
        ScheduledRun run =
                new ScheduledRun(call, job.name(), methods.get(LockingAnnotation.RUN_ONCE, call.getMethod(), type));
        activeCalls.onCallStarted();
        try {
            if (!run.runIfDue(job, trigger.get())) {
                LOGGER.log(Level.DEBUG, "Job \"" + job.name() + "\" skips " + describe(trigger.get()));
                skipCounters.getSkipCounter(job.name()).run();
            }
            return null;
        } finally {
            activeCalls.onCallEnded();
        }
    }

    private static String describe(TriggerInfo trigger) {
        return switch (trigger) {
            case TriggerInfo.AtSlot atSlot ->
                "its slot " + atSlot.slot() + ", which has started elsewhere, or another run is in progress";
            case TriggerInfo.Periodic _ -> "this trigger, because another run is in progress or was too recent";
        };
    }

    /** One call by the scheduler. Each {@code run} method returns whether the method was invoked. */
    private final class ScheduledRun {
        private final MethodInvocation call;
        private final String name;
        private final LockedMethod lockedMethod;
        private boolean hasStarted;

        ScheduledRun(MethodInvocation call, String name, LockedMethod lockedMethod) {
            this.call = call;
            this.name = name;
            this.lockedMethod = lockedMethod;
        }

        boolean runIfDue(JobMethod method, TriggerInfo trigger) throws Throwable {
            DistributedJob job = method.resolveJob(client.get());
            return switch (trigger) {
                case TriggerInfo.AtSlot atSlot when method.untilDone() -> runUntilDone(job, atSlot);
                case TriggerInfo.AtSlot atSlot -> runIfStarted(job.tryStart(atSlot.slot()));
                case TriggerInfo.Periodic periodic -> runAfterGap(job, periodic);
            };
        }

        private boolean runIfStarted(Optional<Hold> started) throws Throwable {
            if (started.isPresent()) {
                lockInterceptor
                        .executor()
                        .invokeAndRelease(
                                call,
                                lockedMethod,
                                InvocationHolds.of(threadHolds.add(name, started.get(), false, false)));
            }
            return started.isPresent();
        }

        private boolean runAfterGap(DistributedJob job, TriggerInfo.Periodic trigger) throws Throwable {
            Optional<Hold> started = job.tryStartAfter(trigger.getGap());
            trigger.setRanLast(started.isPresent());
            long startNanos = System.nanoTime();
            try {
                return runIfStarted(started);
            } finally {
                if (started.isPresent() && trigger.mustRecordEnd(Duration.ofNanos(System.nanoTime() - startNanos))) {
                    recordEnd(job);
                }
            }
        }

        /** The store records only starts, so an empty run makes the other instances count their delay from now. */
        private void recordEnd(DistributedJob job) {
            try {
                job.tryStartAfter(TriggerInfo.Periodic.MIN_GAP).ifPresent(Hold::close);
            } catch (RuntimeException e) {
                LOGGER.log(
                        Level.DEBUG,
                        "Job \"" + name + "\" could not record its end, so its next run may come early: " + e);
            }
        }

        private boolean runUntilDone(DistributedJob job, TriggerInfo.AtSlot atSlot) throws Throwable {
            try {
                return job.runUntilDone(
                        atSlot.slot(),
                        standbyThreads.tryRegister() ? atSlot.untilNext() : Duration.ZERO,
                        this::invokeMethod);
            } catch (WrappedThrowable thrown) {
                throw Objects.requireNonNull(thrown.getCause());
            } catch (InterruptedException e) {
                if (!standbyThreads.isClosing()) {
                    Thread.currentThread().interrupt();
                }
                return false;
            } catch (IllegalStateException e) {
                // The client may close before this thread has woken from the interrupt.
                if (hasStarted || !standbyThreads.isClosing()) {
                    throw e;
                }
                return false;
            } finally {
                standbyThreads.unregister();
            }
        }

        private void invokeMethod(Hold hold) {
            standbyThreads.unregister();
            hasStarted = true;
            RefCountedHold refCounted = threadHolds.add(name, hold, false, false);
            try {
                HoldContext.invoke(InvocationHolds.of(refCounted), call, MethodInvocation::proceed);
            } catch (Throwable failure) {
                throw new WrappedThrowable(failure);
            } finally {
                // runUntilDone closes the hold, after it has recorded the slot as done.
                refCounted.unregister();
            }
        }
    }
}
