package dev.holdfast.benchmark;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The numbers of clients and threads, whether they contend for one lock, and the work done while holding it. */
enum Workload {
    SOLO(1, 1, false, 0),
    SPREAD(1, 16, false, 0),
    CROWD(1, 128, false, 0),
    CROWD_1000(1, 1000, false, 0),

    CROWD_VIRTUAL(1, 10_000, false, 0),
    /** {@code threadsPerClient} is the number of concurrent asynchronous attempts. */
    ASYNC(1, 1000, false, 0),
    ACROSS(8, 1, true, 5),
    HOT(4, 8, true, 5),
    ACROSS_1MS(8, 1, true, 1000),
    HOT_1MS(4, 8, true, 1000),
    /** Nine reads per write. The work sleeps, so that readers can overlap on few cores. */
    READ_HEAVY(4, 4, true, 1000),
    SOLO_DELAYED(1, 1, false, 0),
    ACROSS_DELAYED(8, 1, true, 5),
    /** For semaphores, in a {@link SemaphoreBenchmark}. */
    PERMITS(4, 3, true, 100_000);

    static final Duration ROUND_TRIP_DELAY = Duration.ofMillis(1);

    final int clientCount;
    final int threadsPerClient;
    final boolean contended;
    final long workNanos;

    Workload(int clientCount, int threadsPerClient, boolean contended, long workMicros) {
        this.clientCount = clientCount;
        this.threadsPerClient = threadsPerClient;
        this.contended = contended;
        workNanos = TimeUnit.MICROSECONDS.toNanos(workMicros);
    }

    /** These workloads show how Holdfast's throughput scales. The other libraries do not run them. */
    boolean isHighConcurrency() {
        return this == CROWD_1000 || this == CROWD_VIRTUAL;
    }

    void startWorker(Runnable worker) {
        (this == CROWD_VIRTUAL ? Thread.ofVirtual() : Thread.ofPlatform())
                .name("worker")
                .start(worker);
    }

    boolean isDelayed() {
        return this == SOLO_DELAYED || this == ACROSS_DELAYED;
    }

    boolean isNextRead() {
        return this == READ_HEAVY && ThreadLocalRandom.current().nextInt(10) > 0;
    }

    void doWork() {
        if (workNanos == 0) {
            return;
        }
        long endNanos = System.nanoTime() + workNanos;
        for (long remainingNanos = workNanos; remainingNanos > 0; remainingNanos = endNanos - System.nanoTime()) {
            if (this == READ_HEAVY) {
                LockSupport.parkNanos(remainingNanos);
            }
        }
    }
}
