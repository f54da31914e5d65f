package dev.holdfast.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.FormatMethod;
import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.PostgresServer;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Measures resource use with many holds, waiters and lock names, each at several sizes. */
final class ScaleBenchmark {
    private static final Duration LEASE = Duration.ofSeconds(6);
    private static final Duration ACQUIRE_TIMEOUT = Duration.ofHours(1);
    private static final int THREAD_COUNT = 8;
    private static final int LARGE_THREAD_COUNT = 128;
    private static final int SAMPLE_SIZE = 20_000;
    private static final int HAND_OFF_COUNT = 10_000;

    private ScaleBenchmark() {}

    static void run(Predicate<String> filter) throws Exception {
        System.out.printf("%n| Scale | Size | Result |%n|---|--:|---|%n");
        try (RedisBackend redis = new RedisBackend()) {
            String url = redis.getServer().url();
            measure(filter, "Holds, Redis", size -> measureHolds(url, size), 10_000, 100_000);
            measure(filter, "Async waiters, Redis", size -> measureWaiters(redis, url, size), 100, 1000, 10_000);
            measure(filter, "Queued claims, Redis", size -> measureHandOff(url, size), 10, 100, 1000);
            measure(
                    filter,
                    "Names used once, Redis",
                    size -> measureUniqueNames(redis.getServer(), size),
                    100_000,
                    1_000_000);
        }
        try (ZooKeeperBackend zooKeeper = new ZooKeeperBackend()) {
            measure(
                    filter,
                    "Holds, ZooKeeper",
                    size -> measureHolds(zooKeeper.getServer().url(), size),
                    1000,
                    10_000);
        }
        try (MySqlBackend mySql = new MySqlBackend()) {
            String url = mySql.buildUrl(mySql.getServer().address(), "optimistic");
            measure(filter, "Holds, optimistic", size -> measureHolds(url, size), 1000, 10_000);
        }
        try (PostgresBackend postgres = new PostgresBackend()) {
            String url = postgres.getServer().url() + "&pool-size=4";
            measure(filter, "Holds, PostgreSQL", size -> measureHolds(url, size), 1000, 10_000);
            measure(
                    filter,
                    "Names used once, PostgreSQL",
                    size -> measureUniqueNames(postgres.getServer(), size),
                    100_000,
                    1_000_000);
        }
    }

    private interface Experiment {
        String run(int size) throws Exception;
    }

    private static void measure(Predicate<String> filter, String title, Experiment experiment, int... sizes)
            throws Exception {
        if (filter.test(title)) {
            for (int size : sizes) {
                System.out.println(format("| %s | %,d | %s |", title, size, experiment.run(size)));
            }
        }
    }

    private static String measureHolds(String url, int count) throws Exception {
        try (LockClient locks = Locks.connect(url, LockOptions.defaults().withLease(LEASE))) {
            Hold[] holds = new Hold[count];
            long heapBytesBefore = measureHeapBytes();
            double seconds = runInParallel(
                    count, i -> holds[i] = locks.lock("held-" + i).tryAcquire().orElseThrow());
            long cpuMillisBefore = getCpuMillis();
            Thread.sleep(LEASE.multipliedBy(5));
            double cpuPercent = 100.0
                    * (getCpuMillis() - cpuMillisBefore)
                    / LEASE.multipliedBy(5).toMillis();
            long lostCount = Stream.of(holds).filter(hold -> !hold.isValid()).count();
            long bytesPerHold = (measureHeapBytes() - heapBytesBefore) / count;
            if (lostCount == 0) {
                runInParallel(count, i -> holds[i].close());
            }
            return format(
                    "taken in %.1f s; %d lost in five leases; %,d bytes each; renewal takes %.0f%% of a core",
                    seconds, lostCount, bytesPerHold, cpuPercent);
        }
    }

    private static String measureWaiters(Backend backend, String url, int count) throws Exception {
        try (LockClient holder = Locks.connect(url)) {
            List<Hold> holds = IntStream.range(0, count)
                    .mapToObj(i -> holder.lock("awaited-" + i).tryAcquire().orElseThrow())
                    .toList();
            Set<Thread> before = Thread.getAllStackTraces().keySet();
            try (LockClient locks = Locks.connect(url)) {
                List<CompletableFuture<Hold>> waiters = holds.stream()
                        .map(hold -> locks.lock(hold.name()).acquireAsync(ACQUIRE_TIMEOUT))
                        .toList();
                for (Hold hold : holds) {
                    while (holder.admin().inspect(hold.name()).waiters().isEmpty()) {
                        Thread.sleep(1);
                    }
                }
                int seconds = 4;
                long calls = backend.countRequestsDuring(() -> Thread.sleep(SECONDS.toMillis(seconds))) / seconds;
                long threads = Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> thread.getName().startsWith("holdfast-") && !before.contains(thread))
                        .count();
                holds.forEach(Hold::close);
                waiters.forEach(waiter -> waiter.join().close());
                return format("%d threads; %,d store calls a second", threads, calls);
            }
        }
    }

    /** Each holder releases and enqueues again, so that the queue length is constant. */
    private static String measureHandOff(String url, int queueLength) throws Exception {
        try (LockClient locks = Locks.connect(url)) {
            DistributedLock lock = locks.fairLock("queue-" + queueLength);
            BlockingQueue<Hold> granted = new LinkedBlockingQueue<>();
            Runnable enqueue = () ->
                    Objects.requireNonNull(lock.acquireAsync(ACQUIRE_TIMEOUT).thenAccept(granted::add));
            IntStream.rangeClosed(0, queueLength).forEach(i -> enqueue.run());
            List<Double> micros = new ArrayList<>();
            for (int round = 0; round < 5; round++) {
                long startNanos = System.nanoTime();
                for (int i = 0; i < HAND_OFF_COUNT; i++) {
                    granted.take().close();
                    enqueue.run();
                }
                micros.add((System.nanoTime() - startNanos) / 1e3 / HAND_OFF_COUNT);
            }
            for (int i = 0; i <= queueLength; i++) {
                granted.take().close();
            }
            return format("%.0f µs a hand-off", ResultTable.computeMedian(micros));
        }
    }

    private static String measureUniqueNames(RedisServer server, int count) throws Exception {
        try (LockClient locks = Locks.connect(server.url() + "?namespace=once")) {
            IntConsumer use =
                    i -> locks.lock("once-" + i).tryAcquire().orElseThrow().close();
            runInParallel(1000, use);
            long heapBytesBefore = measureHeapBytes();
            double seconds = runInParallel(count, use);
            long heapGrowthBytes = measureHeapBytes() - heapBytesBefore;
            List<String> keys = RedisGroup.sendCommand(server, "KEYS holdfast:once:*");
            long locksLeft = keys.stream().filter(key -> key.contains("once-")).count();
            return format(
                    "%.1f s; heap %+,d KB; %d keys of locks left, and %d fixed ones",
                    seconds, heapGrowthBytes / 1024, locksLeft, keys.size() - locksLeft);
        }
    }

    /** Idle rows remain for {@code clean-up-after}, which is short here so that the run spans many sweeps. */
    private static String measureUniqueNames(PostgresServer server, int count) throws Exception {
        try (LockClient locks = Locks.connect(server.url() + "&namespace=once&clean-up-after=2s")) {
            IntConsumer use =
                    i -> locks.lock("once-" + i).tryAcquire().orElseThrow().close();
            long maxRowCount = 0;
            double seconds = 0;
            for (int done = 0; done < count; done += SAMPLE_SIZE) {
                int first = done;
                seconds += runInParallel(LARGE_THREAD_COUNT, SAMPLE_SIZE, i -> use.accept(first + i));
                maxRowCount = Math.max(maxRowCount, countRows(server));
            }
            long deadlineNanos = System.nanoTime() + SECONDS.toNanos(60);
            while (countRows(server) > 0 && System.nanoTime() - deadlineNanos < 0) {
                Thread.sleep(200);
            }
            return format("%.1f s; at most %,d rows, and %,d left", seconds, maxRowCount, countRows(server));
        }
    }

    private static long countRows(PostgresServer server) throws SQLException {
        return Long.parseLong(server.queryValue("SELECT count(*) FROM holdfast.lock"));
    }

    private static double runInParallel(int count, IntConsumer action) throws Exception {
        return runInParallel(THREAD_COUNT, count, action);
    }

    /** Returns the elapsed time in seconds. */
    private static double runInParallel(int threadCount, int count, IntConsumer action) throws Exception {
        long startNanos = System.nanoTime();
        try (ExecutorService threads = Executors.newFixedThreadPool(threadCount)) {
            CompletableFuture.allOf(IntStream.range(0, threadCount)
                            .mapToObj(first -> CompletableFuture.runAsync(
                                    () -> IntStream.iterate(first, i -> i < count, i -> i + threadCount)
                                            .forEach(action),
                                    threads))
                            .toArray(CompletableFuture<?>[]::new))
                    .get();
        }
        return (System.nanoTime() - startNanos) / 1e9;
    }

    /** Returns the heap usage right after a collection, which later allocation does not affect. */
    private static long measureHeapBytes() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    private static long getCpuMillis() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
    }

    @FormatMethod
    private static String format(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}
