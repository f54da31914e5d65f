package dev.holdfast.torture.client;

import dev.holdfast.DistributedJob;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.JobStep;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.model.Workload.JobMode;
import dev.holdfast.torture.util.Blocking;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Tries the slots of one job, and reports each step. Not thread-safe. */
final class JobRunner {
    private static final Duration WORK_DURATION = Duration.ofMillis(10);

    /** Thrown by work that fails on purpose. */
    private static final class SimulatedFailure extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final DistributedJob job;
    private final JobMode mode;
    private final DriverChannel channel;
    private final Duration standbyTimeout;

    // The current attempt.
    private long requestNanos;
    private long slot;
    private long validUntilNanos;

    JobRunner(LockClient locks, JobMode mode, DriverChannel channel, Duration lease) {
        job = locks.job(mode.jobName);
        this.mode = mode;
        this.channel = channel;
        // Long enough to take over from a runner that was killed.
        standbyTimeout = lease.multipliedBy(2);
    }

    /**
     * Makes one attempt, and returns true if the slot is known to need no further run.
     *
     * @param shouldFail whether the work of an until-done job throws, so that another node must take over
     */
    boolean trySlot(long slot, boolean shouldFail) {
        this.slot = slot;
        requestNanos = System.nanoTime();
        JobStep lastStep;
        try {
            lastStep = switch (mode) {
                case AT_MOST_ONCE -> runIfStarted(job.tryStart(Instant.ofEpochMilli(slot)));
                case GAP -> runIfStarted(job.tryStartAfter(Duration.ofMillis(Workload.SLOT_MILLIS)));
                case UNTIL_DONE -> runUntilDone(shouldFail);
            };
        } catch (LockUnavailableException | LockLostException | SimulatedFailure e) {
            lastStep = JobStep.ENDED;
        } catch (InterruptedException e) {
            throw new IllegalStateException("Unexpected interrupt", e);
        }
        reportStep(lastStep, System.nanoTime());
        return lastStep != JobStep.ENDED;
    }

    private JobStep runIfStarted(Optional<Hold> started) {
        if (started.isEmpty()) {
            return JobStep.SKIPPED;
        }
        try (Hold hold = started.get()) {
            reportStep(JobStep.STARTED, System.nanoTime());
            doWork(hold);
        }
        return JobStep.ENDED;
    }

    private JobStep runUntilDone(boolean shouldFail) throws InterruptedException {
        boolean ran = job.runUntilDone(Instant.ofEpochMilli(slot), standbyTimeout, hold -> {
            reportIfValid(hold, JobStep.STARTED);
            doWork(hold);
            if (shouldFail) {
                throw new SimulatedFailure();
            }
            validUntilNanos = System.nanoTime() + hold.validFor().toNanos();
            reportIfValid(hold, JobStep.FINISHED);
        });
        if (ran) {
            return validUntilNanos - System.nanoTime() > 0 ? JobStep.RECORDED : JobStep.ENDED;
        }
        return System.nanoTime() - requestNanos < standbyTimeout.toNanos() ? JobStep.SKIPPED : JobStep.ENDED;
    }

    private void doWork(Hold hold) {
        String id = channel.reportGrant(requestNanos, hold, true);
        Blocking.sleep(WORK_DURATION);
        channel.reportIfValid(hold, id);
    }

    private void reportIfValid(Hold hold, JobStep step) {
        long nowNanos = System.nanoTime();
        if (hold.isValid()) {
            reportStep(step, nowNanos);
        }
    }

    private void reportStep(JobStep step, long timeNanos) {
        channel.report(new Event.Job(requestNanos, timeNanos, channel.client, mode, slot, step));
    }
}
