package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static dev.holdfast.redis.LockSteps.getLockKey;
import static dev.holdfast.redis.LockSteps.getResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Waits;
import dev.holdfast.spi.Deadline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.RedisClusterClient;

/** A fault must not affect other shards, or leave work behind after recovery. */
@Isolated
class FaultIsolationTest {
    private static final int STUCK_THREADS = 64;

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void frozenShardDoesNotFailAttemptsOnOtherShards(boolean supplied) throws InterruptedException {
        try (RedisCluster cluster = RedisCluster.start();
                RedisClusterClient jedis = ClusterContractTest.newJedisClient(cluster);
                LockClient locks = supplied ? RedisLocks.connect(jedis) : Locks.connect(cluster.url())) {
            RedisServer frozen = cluster.primaries().get(0);
            List<Hold> probes = IntStream.range(0, 300)
                    .mapToObj(i -> acquire(locks, "n" + i))
                    .toList();
            Set<String> frozenKeys = Set.copyOf(sendCommand(frozen, "KEYS *:lock:*"));
            Map<Boolean, List<String>> namesByFrozen = probes.stream()
                    .map(Hold::name)
                    .collect(Collectors.partitioningBy(name -> frozenKeys.contains(getLockKey("", name))));
            probes.forEach(Hold::close);
            List<String> healthy = namesByFrozen.getOrDefault(false, List.of());
            measureP99Latency(locks, healthy, Duration.ofSeconds(2));
            Duration baseline = measureP99Latency(locks, healthy, Duration.ofSeconds(3));

            frozen.freeze();
            List<Thread> stuck = namesByFrozen.getOrDefault(true, List.of()).stream()
                    .limit(STUCK_THREADS)
                    .map(locks::lock)
                    .map(lock -> new Thread(() -> lockAndUnlock(lock)))
                    .toList();
            stuck.forEach(Thread::start);
            Duration duringFreeze =
                    measureP99Latency(locks, healthy, Duration.ofSeconds(7)); // Over two store timeouts.
            assertThat(stuck).hasSize(STUCK_THREADS).allMatch(Thread::isAlive);
            System.out.printf(
                    "p99 on healthy shards, %s: %d us beside a frozen one, %d us as usual%n",
                    supplied ? "supplied" : "by URL", duringFreeze.toNanos() / 1000, baseline.toNanos() / 1000);

            frozen.resume();
            waitUntil(() -> stuck.stream().noneMatch(Thread::isAlive));
        }
    }

    private static void lockAndUnlock(DistributedLock lock) {
        lock.lock();
        try {
            assertThat(lock.isHeldByCurrentThread()).isTrue();
        } finally {
            lock.unlock();
        }
    }

    /** Acquires and releases {@code names} in turn, with the blocking, non-blocking and asynchronous methods. */
    private static Duration measureP99Latency(LockClient locks, List<String> names, Duration duration)
            throws InterruptedException {
        List<Long> latenciesNanos = new ArrayList<>();
        for (Deadline end = Deadline.in(duration); !end.hasPassed(); ) {
            DistributedLock lock = locks.lock(names.get(latenciesNanos.size() % names.size()));
            long startNanos = System.nanoTime();
            Hold hold = switch (latenciesNanos.size() % 3) {
                case 0 -> lock.acquire(Waits.TIMEOUT);
                case 1 -> lock.tryAcquire().orElseThrow();
                default -> getResult(lock.acquireAsync(Waits.TIMEOUT));
            };
            hold.close();
            latenciesNanos.add(System.nanoTime() - startNanos);
        }
        Collections.sort(latenciesNanos);
        return Duration.ofNanos(latenciesNanos.get(latenciesNanos.size() * 99 / 100));
    }

    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED"})
    void refusedConnectionsCauseNoBackgroundReleases(ClientType clientType) {
        try (RedisServer server = RedisServer.start();
                ClientType.Client client = clientType.connect(
                        server.address(), LockOptions.defaults().withLease(Duration.ofHours(1)), 0)) {
            Hold hold = acquire(client.locks(), "held");
            server.kill();
            for (int i = 0; i < 200; i++) {
                DistributedLock lock = client.locks().lock("n" + i);
                assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(lock::tryLock);
            }
            hold.close();

            server.restart();

            waitUntil(() -> server.send("EXISTS " + getLockKey("", "held")).equals(":0"));
            Awaitility.await()
                    .during(Duration.ofSeconds(2))
                    .atMost(Waits.TIMEOUT)
                    .until(() -> countScriptCalls(server) < 50);
        }
    }

    private static int countScriptCalls(RedisServer server) {
        return sendCommand(server, "INFO commandstats").stream()
                .filter(line -> line.startsWith("cmdstat_evalsha:"))
                .mapToInt(line -> Integer.parseInt(line.split("[=,]", -1)[1]))
                .sum();
    }
}
