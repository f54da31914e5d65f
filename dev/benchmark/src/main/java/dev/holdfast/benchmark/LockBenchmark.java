package dev.holdfast.benchmark;

import dev.holdfast.benchmark.Implementation.Client;
import dev.holdfast.tck.TcpRelay;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Runs workloads on one backend. The implementations' rounds are interleaved, so that drift affects all equally. */
record LockBenchmark(Backend backend, List<Implementation> implementations, int roundCount, Duration roundDuration) {
    /** The first workload includes JIT compilation, which takes several seconds per library. */
    private static final int FIRST_WARM_UP_ROUNDS = 4;

    void run(List<Workload> workloads) throws Exception {
        try (TcpRelay relay = TcpRelay.to(backend.getServer().address())) {
            relay.delay(Workload.ROUND_TRIP_DELAY.dividedBy(2));
            int warmUpRounds = FIRST_WARM_UP_ROUNDS;
            for (Workload workload : workloads) {
                if (implementations.stream()
                        .noneMatch(each -> each.workloadFilter().test(workload))) {
                    continue;
                }
                InetSocketAddress address = workload.isDelayed()
                        ? relay.address()
                        : backend.getServer().address();
                if (workload == Workload.PERMITS) {
                    SemaphoreBenchmark.run(implementations, address, roundDuration.multipliedBy(2L * roundCount));
                    continue;
                }
                run(workload, address, warmUpRounds).print(System.out);
                warmUpRounds = 1;
            }
        }
    }

    private ResultTable run(Workload workload, InetSocketAddress address, int warmUpRounds) throws Exception {
        ResultTable results = new ResultTable(workload);
        List<Entry> entries = new ArrayList<>();
        try {
            for (Implementation implementation : implementations) {
                if (implementation.workloadFilter().test(workload)) {
                    List<Client> clients = Stream.generate(
                                    () -> implementation.connector().apply(address))
                            .limit(workload.clientCount)
                            .toList();
                    entries.add(new Entry(results.add(implementation), clients, workload + "-" + entries.size()));
                }
            }
            for (Entry entry : entries) {
                Round.run(workload, entry.clients, entry.lockName, roundDuration.multipliedBy(warmUpRounds));
                countRequests(workload, entry);
            }
            List<Entry> order = new ArrayList<>(entries);
            Random random = new Random(workload.name().hashCode());
            for (int round = 0; round < roundCount; round++) {
                Collections.shuffle(order, random);
                for (Entry entry : order) {
                    entry.row.add(Round.run(workload, entry.clients, entry.lockName, roundDuration));
                }
            }
            return results;
        } finally {
            for (Entry entry : entries) {
                for (Client client : entry.clients) {
                    client.close().run();
                }
            }
        }
    }

    /** Uses a separate round, because counting can slow the server. */
    private void countRequests(Workload workload, Entry entry) throws Exception {
        AtomicLong pairCount = new AtomicLong();
        long requestCount = backend.countRequestsDuring(
                () -> pairCount.set(Round.run(workload, entry.clients, entry.lockName, roundDuration.dividedBy(2))
                        .waitNanos()
                        .getTotalCount()));
        entry.row.setRequestsPerPair((double) requestCount / pairCount.get());
    }

    private record Entry(ResultTable.Row row, List<Client> clients, String lockName) {}
}
