package dev.holdfast.internal.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** A program that fills its heap while threads lock and unlock, frees it, and exits with 1 unless the client recovers. */
final class FullHeapProgram {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final int NAME_COUNT = 3;

    private static final AtomicBoolean STOPPED = new AtomicBoolean();
    private static volatile Object[] heapFiller;

    private FullHeapProgram() {}

    public static void main(String[] arguments) throws InterruptedException {
        SimulationTestBase.disableLogging();
        LockClient locks = Locks.connect("memory:heap?lease=2s");
        // A class whose first use meets a full heap stays broken for the JVM's life, whoever owns it.
        Hold warmUpHold = locks.lock("warm-up").holdAtMost(Duration.ofMillis(1)).acquire(TIMEOUT);
        CountDownLatch warmUpLost = new CountDownLatch(1);
        warmUpHold.onLost(cause -> warmUpLost.countDown());
        warmUpLost.await();

        Hold kept = locks.lock("kept").acquire(TIMEOUT);
        CountDownLatch lost = new CountDownLatch(1);
        kept.onLost(cause -> lost.countDown());
        List<Thread> users = IntStream.range(0, 6)
                .mapToObj(user -> new Thread(() -> lockRepeatedly(
                        user % 2 == 0
                                ? locks.lock("name " + user % NAME_COUNT)
                                : locks.fairLock("name " + user % NAME_COUNT))))
                .toList();
        users.forEach(Thread::start);
        Thread.sleep(500);
        fillHeapForThreeSeconds();
        Thread.sleep(500);
        STOPPED.set(true);

        for (Thread user : users) {
            user.join(TIMEOUT.toMillis());
            require(!user.isAlive(), "A call hangs");
        }
        for (int name = 0; name < NAME_COUNT; name++) {
            require(locks.lock("name " + name).tryAcquire(TIMEOUT).isPresent(), "A name stays locked");
        }
        // Asking the hold would itself declare the loss, so the store is asked.
        boolean stillHeld = !locks.admin().inspect("kept").holders().isEmpty();
        require(stillHeld || lost.await(TIMEOUT.toSeconds(), TimeUnit.SECONDS), "A hold ended without onLost");
        CountDownLatch timerRuns = new CountDownLatch(1);
        locks.lock("last").holdAtMost(Duration.ofMillis(100)).acquire(TIMEOUT).onLost(cause -> timerRuns.countDown());
        require(timerRuns.await(TIMEOUT.toSeconds(), TimeUnit.SECONDS), "The timer has stopped");
    }

    private static void lockRepeatedly(DistributedLock lock) {
        while (!STOPPED.get()) {
            try {
                lock.lock();
                try {
                    Thread.sleep(1);
                } finally {
                    lock.unlock();
                }
            } catch (Throwable e) {
                LockSupport.parkNanos(20_000_000);
            }
        }
    }

    private static void fillHeapForThreeSeconds() {
        long endNanos = Long.MAX_VALUE;
        for (int size = 1 << 16; System.nanoTime() < endNanos; ) {
            try {
                Object[] chunk = new Object[size];
                chunk[0] = heapFiller;
                heapFiller = chunk;
            } catch (OutOfMemoryError e) {
                size = Math.max(1, size / 4);
                endNanos = size == 1 ? Math.min(endNanos, System.nanoTime() + 3_000_000_000L) : endNanos;
            }
        }
        heapFiller = null;
    }

    private static void require(boolean condition, String failureMessage) {
        if (!condition) {
            System.out.println(failureMessage);
            Thread.getAllStackTraces().forEach((thread, frames) -> System.out.println(thread + " " + List.of(frames)));
            Runtime.getRuntime().halt(1);
        }
    }
}
