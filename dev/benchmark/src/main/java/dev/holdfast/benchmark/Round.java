package dev.holdfast.benchmark;

import dev.holdfast.benchmark.Implementation.AsyncMutex;
import dev.holdfast.benchmark.Implementation.Client;
import dev.holdfast.benchmark.Implementation.Mutex;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.HdrHistogram.Histogram;

/** One timed run of one workload, which also verifies mutual exclusion. */
final class Round {
    private static final int WRITER_WEIGHT = 1 << 16;
    private static final long DRAIN_TIMEOUT_MINUTES = 5;

    private final Workload workload;
    private final Phaser startBarrier = new Phaser(1);
    /** The sum of 1 per reader and {@link #WRITER_WEIGHT} per writer in the critical section. */
    private final AtomicInteger holderWeight = new AtomicInteger();

    /** Set when timing starts. With many threads, that can be well after the first workers start. */
    private volatile boolean measuring;

    private volatile boolean finished;

    /**
     * The result of a round.
     *
     * @param pairsPerSecond the rate of lock and unlock pairs that completed within the round
     * @param waitNanos all acquisition times, including those that ended after the round, so that starvation is visible
     */
    record Measurement(double pairsPerSecond, Histogram waitNanos) {}

    private record WorkerResult(long pairCount, Histogram waitNanos) {}

    private Round(Workload workload) {
        this.workload = workload;
    }

    static Measurement run(Workload workload, List<Client> clients, String name, Duration duration) throws Exception {
        Round round = new Round(workload);
        return workload == Workload.ASYNC
                ? round.runAsync(clients.getFirst(), name, duration)
                : round.run(clients, name, duration);
    }

    private Measurement run(List<Client> clients, String name, Duration duration) throws Exception {
        List<FutureTask<WorkerResult>> workers = new ArrayList<>();
        for (Client client : clients.subList(0, workload.clientCount)) {
            for (int thread = 0; thread < workload.threadsPerClient; thread++) {
                String lockName = workload.contended ? name : name + "-" + thread;
                Mutex exclusive = (workload == Workload.READ_HEAVY ? client.write() : client.plain()).apply(lockName);
                Mutex shared = workload == Workload.READ_HEAVY ? client.read().apply(lockName) : exclusive;
                workers.add(new FutureTask<>(() -> runWorker(exclusive, shared)));
            }
        }
        startBarrier.bulkRegister(workers.size());
        for (Runnable worker : workers) {
            workload.startWorker(worker);
        }
        startBarrier.arriveAndAwaitAdvance();
        return measure(workers, duration);
    }

    private Measurement runAsync(Client client, String name, Duration duration) throws Exception {
        List<CompletableFuture<WorkerResult>> chains = new ArrayList<>();
        for (int i = 0; i < workload.threadsPerClient; i++) {
            CompletableFuture<WorkerResult> result = new CompletableFuture<>();
            runAsyncChain(Objects.requireNonNull(client.async()).apply(name + "-" + i), 0, new Histogram(2), result);
            chains.add(result);
        }
        return measure(chains, duration);
    }

    private Measurement measure(List<? extends Future<WorkerResult>> workers, Duration duration) throws Exception {
        long startNanos = System.nanoTime();
        measuring = true;
        Thread.sleep(duration);
        finished = true;
        double seconds = (System.nanoTime() - startNanos) / 1e9;

        long pairCount = 0;
        Histogram waitNanos = new Histogram(2);
        for (Future<WorkerResult> worker : workers) {
            WorkerResult result = worker.get(DRAIN_TIMEOUT_MINUTES, TimeUnit.MINUTES);
            pairCount += result.pairCount;
            waitNanos.add(result.waitNanos);
        }
        return new Measurement(pairCount / seconds, waitNanos);
    }

    private WorkerResult runWorker(Mutex exclusive, Mutex shared) throws Exception {
        Histogram waitNanos = new Histogram(2);
        long pairCount = 0;
        startBarrier.arriveAndAwaitAdvance();
        while (!finished) {
            boolean read = workload.isNextRead();
            Mutex mutex = read ? shared : exclusive;
            long requestNanos = System.nanoTime();
            mutex.lock().run();
            long waitedNanos = System.nanoTime() - requestNanos;
            try {
                if (workload.contended) {
                    runCriticalSection(read ? 1 : WRITER_WEIGHT);
                }
            } finally {
                mutex.unlock().run();
            }
            waitNanos.recordValue(waitedNanos);
            pairCount += measuring && !finished ? 1 : 0;
        }
        return new WorkerResult(pairCount, waitNanos);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The last stage completes result.
    private void runAsyncChain(
            AsyncMutex mutex, long pairCount, Histogram waitNanos, CompletableFuture<WorkerResult> result) {
        long requestNanos = System.nanoTime();
        mutex.lock()
                .thenCompose(unlock -> {
                    waitNanos.recordValue(System.nanoTime() - requestNanos);
                    return unlock.get();
                })
                .whenComplete((unlocked, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(failure);
                    } else if (finished) {
                        result.complete(new WorkerResult(pairCount, waitNanos));
                    } else {
                        runAsyncChain(mutex, pairCount + (measuring ? 1 : 0), waitNanos, result);
                    }
                });
    }

    private void runCriticalSection(int weight) {
        int otherWeight = holderWeight.getAndAdd(weight);
        workload.doWork();
        holderWeight.getAndAdd(-weight);
        if (otherWeight >= WRITER_WEIGHT || (weight == WRITER_WEIGHT && otherWeight > 0)) {
            throw new IllegalStateException("Two holders were inside the lock at once");
        }
    }
}
