package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** Threads that repeatedly acquire one lock, and record overlaps and tokens in the critical section. */
final class ContendingThreads {
    private static final int MIN_ROUNDS = 2;
    private static final int MAX_ROUNDS = 20;

    private final AtomicInteger activeWriters = new AtomicInteger();
    private final AtomicInteger activeReaders = new AtomicInteger();
    private final AtomicInteger overlaps = new AtomicInteger();
    private final Queue<Long> tokens = new ConcurrentLinkedQueue<>();

    private ContendingThreads() {}

    /** Runs a thread for each lock object, for about two seconds at most. */
    static ContendingThreads run(CheckScope scope, List<DistributedLock> writers, List<DistributedLock> readers)
            throws Exception {
        ContendingThreads seen = new ContendingThreads();
        List<Task> threads = new ArrayList<>();
        writers.forEach(lock -> threads.add(scope.startTask(() -> seen.lockRepeatedly(lock, true))));
        readers.forEach(lock -> threads.add(scope.startTask(() -> seen.lockRepeatedly(lock, false))));
        Task.awaitAll("A contending thread", threads);
        return seen;
    }

    int overlapCount() {
        return overlaps.get();
    }

    /** Returns the tokens of the exclusive holds, in grant order. */
    List<Long> tokens() {
        return List.copyOf(tokens);
    }

    private void lockRepeatedly(DistributedLock lock, boolean exclusive) throws InterruptedException {
        Stopwatch stopwatch = Stopwatch.start();
        for (int round = 0;
                round < MIN_ROUNDS || (round < MAX_ROUNDS && !stopwatch.hasElapsed(Duration.ofSeconds(2)));
                round++) {
            lock.lockInterruptibly();
            try {
                runCriticalSection(lock.currentHold(), exclusive);
            } finally {
                lock.unlock();
            }
        }
    }

    private void runCriticalSection(Hold hold, boolean exclusive) throws InterruptedException {
        AtomicInteger activeCount = exclusive ? activeWriters : activeReaders;
        activeCount.incrementAndGet();
        if (exclusive ? activeWriters.get() > 1 || activeReaders.get() > 0 : activeWriters.get() > 0) {
            overlaps.incrementAndGet();
        }
        if (exclusive) {
            tokens.add(hold.token());
        }
        Thread.sleep(1);
        activeCount.decrementAndGet();
    }
}
