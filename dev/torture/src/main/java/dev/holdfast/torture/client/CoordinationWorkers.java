package dev.holdfast.torture.client;

import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.Outcome;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.model.Workload.JobMode;
import dev.holdfast.torture.util.Blocking;
import dev.holdfast.torture.util.DaemonThreads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A client's threads for the jobs, the election and the semaphore. They run independently of the episodes. */
final class CoordinationWorkers {
    private static final int PERMIT_THREAD_COUNT = 2;
    private static final int MAX_THINK_MILLIS = 8_000;
    private static final int MAX_HOLD_MILLIS = 3_000;
    private static final int MAX_WAIT_MILLIS = 300;
    private static final int PROBE_MILLIS = 200;

    private final LockClient locks;
    private final DriverChannel channel;
    private final Duration lease;
    private final Random random;
    private final CountDownLatch stopped = new CountDownLatch(1);

    /** A lower bound for the claim time of this client's next term. */
    private volatile long candidacyNanos;

    CoordinationWorkers(LockClient locks, DriverChannel channel, Duration lease, Random random) {
        this.locks = locks;
        this.channel = channel;
        this.lease = lease;
        this.random = random;
    }

    /** Returns the started threads, which release their claims and end after {@link #stop}. */
    List<Thread> start() {
        List<Thread> threads = new ArrayList<>();
        for (JobMode mode : JobMode.values()) {
            threads.add(DaemonThreads.start(mode.jobName, () -> runJobLoop(mode)));
        }
        for (int i = 0; i < PERMIT_THREAD_COUNT; i++) {
            threads.add(DaemonThreads.start("permits-" + i, this::runPermitLoop));
        }
        threads.add(DaemonThreads.start("candidate", this::runElection));
        return threads;
    }

    void stop() {
        stopped.countDown();
    }

    /**
     * Usually tries each slot when it is due, like the other clients. Sometimes it is late, or tries the previous slot.
     */
    private void runJobLoop(JobMode mode) {
        JobRunner runner = new JobRunner(locks, mode, channel, lease);
        long slot;
        while (true) {
            long nowMillis = System.currentTimeMillis();
            slot = nowMillis - nowMillis % Workload.SLOT_MILLIS + Workload.SLOT_MILLIS;
            if (!sleepUnlessStopped(slot - nowMillis + (isOneIn(4) ? random.nextLong(Workload.SLOT_MILLIS / 2) : 0))) {
                break;
            }
            runner.trySlot(isOneIn(6) ? slot - Workload.SLOT_MILLIS : slot, isOneIn(5));
        }
        // No later slot will supersede the last one, so it must be finished.
        while (mode == JobMode.UNTIL_DONE && !runner.trySlot(slot, false)) {
            Blocking.sleep(Duration.ofMillis(PROBE_MILLIS));
        }
    }

    private void runElection() {
        candidacyNanos = System.nanoTime();
        try (Election _ = locks.elect(Workload.ELECTION, this::onElected)) {
            sleepUnlessStopped(Long.MAX_VALUE);
        }
    }

    private void onElected(Hold term) {
        try (term) {
            holdAndProbe(term, channel.reportGrant(candidacyNanos, term, true));
            candidacyNanos = System.nanoTime();
        } catch (LockLostException e) {
            candidacyNanos = System.nanoTime();
            reportOutcome(Outcome.LOST);
        }
    }

    private void runPermitLoop() {
        DistributedSemaphore semaphore = locks.semaphore(Workload.SEMAPHORE, Workload.PERMITS);
        do {
            long requestNanos = System.nanoTime();
            try {
                Optional<Hold> granted = isOneIn(3)
                        ? semaphore.tryAcquire(Duration.ofMillis(random.nextInt(MAX_WAIT_MILLIS)))
                        : semaphore.tryAcquire();
                if (granted.isPresent()) {
                    try (Hold permit = granted.get()) {
                        holdAndProbe(permit, channel.reportGrant(requestNanos, permit, false));
                    }
                }
            } catch (LockUnavailableException e) {
                reportOutcome(Outcome.UNAVAILABLE);
            } catch (LockLostException e) {
                reportOutcome(Outcome.LOST);
            } catch (InterruptedException e) {
                throw new IllegalStateException("Unexpected interrupt", e);
            }
        } while (sleepUnlessStopped(random.nextInt(MAX_THINK_MILLIS)));
    }

    private void holdAndProbe(Hold hold, String id) {
        int probeCount = 1 + random.nextInt(MAX_HOLD_MILLIS / PROBE_MILLIS);
        for (int i = 0; i < probeCount && hold.isValid() && sleepUnlessStopped(PROBE_MILLIS); i++) {
            channel.reportIfValid(hold, id);
        }
    }

    /** Returns false if stopped or interrupted. Only a leader is interrupted, when its term ends. */
    private boolean sleepUnlessStopped(long millis) {
        try {
            return !stopped.await(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            return false;
        }
    }

    private boolean isOneIn(int denominator) {
        return random.nextInt(denominator) == 0;
    }

    private void reportOutcome(Outcome outcome) {
        channel.report(new Event.Ended(channel.client, outcome));
    }
}
