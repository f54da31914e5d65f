package dev.holdfast.tck.internal.process;

import dev.holdfast.DistributedLock;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import jdk.management.VirtualThreadSchedulerMXBean;

/**
 * The check of rule 11.5. It occupies every carrier thread of its JVM, so it runs in a child JVM. Both clients run there,
 * which also covers a store that is local to one process. All assertions run on the calling platform thread.
 */
final class CarrierSaturation {
    private static final String RETAINED = "retained";
    private static final int WARM_UP_CYCLES = 40;

    private final TestClient owner;
    private final TestClient otherClient;
    private final AtomicInteger cycleCount = new AtomicInteger();
    private volatile boolean stopped;

    CarrierSaturation(TestClient owner, TestClient otherClient) {
        this.owner = owner;
        this.otherClient = otherClient;
    }

    /**
     * Throws {@link AssertionError} if the rule is broken.
     *
     * @param duration how long to occupy the carriers; longer than an unrenewed claim lives
     * @param lossTimeout how much longer to wait for {@code onLost}
     */
    void run(Duration duration, Duration lossTimeout) throws Exception {
        Duration timeout = CommandRunner.TIMEOUT;
        Hold retained = owner.lock(RETAINED).acquire(timeout);
        LossRecorder forcedLoss = LossRecorder.attachTo(owner.lock("forced").acquire(timeout));
        Election leader = owner.locks().elect("election", _ -> {});
        Expect.waitUntil(
                timeout,
                "The only candidate had not been elected",
                () -> leader.term().isPresent());
        Hold term = leader.term().orElseThrow();
        AtomicBoolean secondLeaderElected = new AtomicBoolean();
        otherClient.locks().elect("election", _ -> secondLeaderElected.set(true));

        List<Task> workers = Stream.of(RETAINED, "contended", "contended", "uncontended")
                .map(name -> new Task(Thread.ofVirtual().factory(), timeout, () -> lockUntilStopped(name)))
                .toList();
        try {
            Expect.waitUntil(
                    timeout,
                    "The virtual threads had made no progress",
                    () -> cycleCount.get() >= WARM_UP_CYCLES || workers.stream().anyMatch(Task::isDone));
            LossRecorder limitLoss = LossRecorder.attachTo(
                    owner.lock("limited").holdAtMost(duration.dividedBy(2)).acquire(timeout));
            occupyCarriers(timeout);
            Thread probe = Thread.startVirtualThread(() -> {});
            otherClient.forceReleaseHolder("forced");
            Stopwatch.sleep(duration);

            Expect.that(retained.isValid(), "A hold was lost while every carrier was occupied");
            Expect.busy(otherClient.lock(RETAINED), "to another client while every carrier was occupied");
            Expect.that(term.isValid(), "The leader's term was lost while every carrier was occupied");
            Expect.that(!secondLeaderElected.get(), "A second leader was elected while every carrier was occupied");
            forcedLoss.awaitLoss(lossTimeout);
            limitLoss.awaitLoss(lossTimeout);
            Expect.that(probe.isAlive(), "The kit failed to occupy every carrier");
        } finally {
            stopped = true;
        }
        // A worker that was unmounted while it held a lock gets LockLostException here if that hold was not renewed.
        Task.awaitAll("A virtual thread that locks and unlocks", workers);
    }

    @SuppressWarnings("ThreadPriorityCheck") // The yield unmounts a thread while it holds the lock.
    private void lockUntilStopped(String name) throws InterruptedException {
        DistributedLock lock = owner.lock(name);
        while (!stopped) {
            if (lock.tryLock(1, TimeUnit.MILLISECONDS)) {
                try {
                    Expect.that(!name.equals(RETAINED), "A virtual thread acquired a lock that was held");
                    Thread.yield();
                } finally {
                    lock.unlock();
                }
            }
            cycleCount.incrementAndGet();
        }
    }

    private void occupyCarriers(Duration timeout) throws Exception {
        int carrierCount = ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class)
                .getParallelism();
        AtomicInteger mountedCount = new AtomicInteger();
        for (int i = 0; i < carrierCount; i++) {
            Thread.startVirtualThread(() -> {
                mountedCount.incrementAndGet();
                while (!stopped) {
                    Thread.onSpinWait();
                }
            });
        }
        Expect.waitUntil(
                timeout, "The spinning threads had not been mounted", () -> mountedCount.get() == carrierCount);
    }
}
