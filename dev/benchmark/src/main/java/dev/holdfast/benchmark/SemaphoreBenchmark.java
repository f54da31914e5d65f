package dev.holdfast.benchmark;

import static dev.holdfast.benchmark.Workload.PERMITS;

import dev.holdfast.benchmark.Implementation.Client;
import dev.holdfast.benchmark.Implementation.Mutex;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Measures the utilisation of a semaphore's permits, and how evenly threads acquire them. */
final class SemaphoreBenchmark {
    static final int PERMIT_COUNT = 3;
    private static final Duration WARM_UP = Duration.ofSeconds(1);

    private final AtomicInteger inUse = new AtomicInteger();
    private final AtomicLong usedNanos = new AtomicLong();
    private final long startNanos = System.nanoTime() + WARM_UP.toNanos();
    private final long endNanos;

    private SemaphoreBenchmark(Duration duration) {
        endNanos = startNanos + duration.toNanos();
    }

    static void run(List<Implementation> implementations, InetSocketAddress address, Duration duration)
            throws Exception {
        System.out.printf("%n| permits | In use | Fewest turns | Most turns |%n|---|--:|--:|--:|%n");
        for (Implementation implementation : implementations) {
            if (implementation.workloadFilter().test(PERMITS)) {
                List<Client> clients = Stream.generate(
                                () -> implementation.connector().apply(address))
                        .limit(PERMITS.clientCount)
                        .toList();
                try {
                    new SemaphoreBenchmark(duration).run(implementation.name(), clients);
                } finally {
                    for (Client client : clients) {
                        client.close().run();
                    }
                }
            }
        }
    }

    private void run(String implementation, List<Client> clients) throws Exception {
        List<FutureTask<Integer>> workers = new ArrayList<>();
        for (Client client : clients) {
            for (int thread = 0; thread < PERMITS.threadsPerClient; thread++) {
                Mutex permit = client.plain().apply("permits");
                workers.add(new FutureTask<>(() -> runWorker(permit)));
            }
        }
        workers.forEach(worker -> new Thread(worker, "worker").start());
        IntSummaryStatistics acquisitions = new IntSummaryStatistics();
        for (FutureTask<Integer> worker : workers) {
            acquisitions.accept(worker.get());
        }
        double utilisationPercent = 100.0 * usedNanos.get() / PERMIT_COUNT / (endNanos - startNanos);
        System.out.printf(
                Locale.ROOT,
                "| %s | %.0f%% | %d | %d |%n",
                implementation,
                utilisationPercent,
                acquisitions.getMin(),
                acquisitions.getMax());
    }

    private int runWorker(Mutex permit) throws Exception {
        int acquisitions = 0;
        while (System.nanoTime() - endNanos < 0) {
            permit.lock().run();
            long acquiredNanos = System.nanoTime();
            boolean limitExceeded = inUse.incrementAndGet() > PERMIT_COUNT;
            TimeUnit.NANOSECONDS.sleep(PERMITS.workNanos);
            inUse.decrementAndGet();
            long measuredNanos = Math.min(System.nanoTime() - startNanos, endNanos - startNanos)
                    - Math.max(acquiredNanos - startNanos, 0);
            permit.unlock().run();
            if (limitExceeded) {
                throw new IllegalStateException("More than " + PERMIT_COUNT + " permits were in use at once");
            } else if (measuredNanos > 0) {
                usedNanos.addAndGet(measuredNanos);
                acquisitions++;
            }
        }
        return acquisitions;
    }
}
