package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static dev.holdfast.redis.LockSteps.enqueueWaiter;
import static dev.holdfast.redis.LockSteps.getLockKey;
import static dev.holdfast.redis.LockSteps.getResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.RedisClusterClient;

@Execution(ExecutionMode.CONCURRENT)
class ClusterTest {
    private static final LockOptions LONG_LEASE = LockOptions.defaults().withLease(Duration.ofMinutes(5));

    @AutoClose
    private final RedisCluster cluster = RedisCluster.start();

    @Test
    void namesWithBracesSpreadOverAllShards() {
        try (LockClient locks = Locks.connect(cluster.url(), LONG_LEASE.withNamespace("{app}"))) {
            List<Hold> holds = IntStream.range(0, 300)
                    .mapToObj(i -> acquire(locks, "{order}:" + i))
                    .toList();

            for (RedisServer primary : cluster.primaries()) {
                assertThat(sendCommand(primary, "KEYS *:lock:*")).hasSizeBetween(70, 130);
            }
            assertThat(locks.admin().list("{order}", 1000)).hasSize(300);
            holds.forEach(Hold::close);
        }
        RedisServer member = cluster.getReplica(cluster.primaries().get(0));
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> Locks.connect(member.url()))
                .withMessageContaining("redis-cluster://");
    }

    @Test
    void holdersAndWaitersSurvivePrimaryCrash() {
        String key = getLockKey("", "a");
        try (RedisClusterClient jedis = ClusterContractTest.newJedisClient(cluster);
                LockClient first = Locks.connect(cluster.url(), LONG_LEASE);
                LockClient second = Locks.connect(cluster.url(), LONG_LEASE);
                LockClient supplied = RedisLocks.connect(jedis, LONG_LEASE)) {
            Hold hold = acquire(first, "a");
            CompletableFuture<Hold> next = enqueueWaiter(second, "a");
            CompletableFuture<Hold> last = enqueueWaiter(supplied, "a");
            RedisServer primary = cluster.getSlotOwner(cluster.getSlot(key));
            RedisGroup.awaitReplication(primary, cluster.getReplica(primary));

            cluster.crashPrimary(primary);

            waitUntil(() -> cluster.primaries().stream()
                            .mapToInt(
                                    each -> sendCommand(each, "PUBSUB CHANNELS").size())
                            .sum()
                    == 3);
            assertThat(next).isNotDone();
            hold.close();
            getResult(next).close();
            getResult(last).close();
            assertThat(List.of(
                            hold.token(),
                            getResult(next).token(),
                            getResult(last).token()))
                    .isSorted()
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void contendedLockStaysExclusiveDuringSlotMigration() throws Exception {
        int slot = cluster.getSlot(getLockKey("", "a"));
        String user = "ACL SETUSER locks on >secret resetchannels &holdfast:* +cluster|slots +asking ";
        cluster.primaries().forEach(primary -> sendCommand(primary, user + AccessTest.MIN_PERMISSIONS));
        List<Long> tokens = new CopyOnWriteArrayList<>();
        AtomicInteger inside = new AtomicInteger();
        AtomicBoolean moving = new AtomicBoolean(true);
        Callable<Void> contend = () -> {
            try (LockClient locks = Locks.connect(cluster.url().replace("://", "://locks:secret@"), LONG_LEASE)) {
                while (moving.get()) {
                    try (Hold hold = acquire(locks, "a")) {
                        assertThat(inside.incrementAndGet()).isOne();
                        tokens.add(hold.token());
                        Thread.sleep(5);
                        inside.decrementAndGet();
                    }
                }
            }
            return null;
        };
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<Future<Void>> contenders =
                    Stream.generate(() -> threads.submit(contend)).limit(3).toList();
            for (int move = 0; move <= 3; move++) {
                int before = tokens.size();
                waitUntil(
                        () -> tokens.size() > before + 10 || contenders.stream().anyMatch(Future::isDone));
                if (move < 3) {
                    cluster.migrateSlot(
                            slot,
                            () -> LockSupport.parkNanos(Duration.ofMillis(100).toNanos()));
                }
            }
            moving.set(false);
            for (Future<Void> contender : contenders) {
                contender.get();
            }
        } finally {
            moving.set(false);
            threads.shutdownNow();
        }
        assertThat(tokens).isSorted().doesNotHaveDuplicates();
    }
}
