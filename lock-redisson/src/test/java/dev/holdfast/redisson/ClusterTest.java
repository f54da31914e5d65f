package dev.holdfast.redisson;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static dev.holdfast.redisson.RedissonFixtures.getResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redisson.RedissonFixtures.LockKind;
import dev.holdfast.spi.Deadline;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.StoreFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** The kit on three primaries with replicas, and what only a Cluster does. */
@Tag("slow")
class ClusterTest extends LockContract {
    private static RedisCluster cluster;

    @BeforeAll
    static void start() {
        cluster = RedisCluster.start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Override
    protected StoreFixture fixture() {
        return () -> RedissonFixtures.toRedissonUrl(cluster.url());
    }

    @Test
    void namesWithBracesSpreadOverAllShards() throws Exception {
        List<String> names = Stream.of("a", "b", "c", "{", "}", "{}", "{}{a}", "}{a}", "a}b", "{a", "x{a}y", "é")
                .map(name -> name + "-spread")
                .toList();
        try (LockClient locks = Locks.connect(RedissonFixtures.toRedissonUrl(cluster.url()))) {
            for (String name : names) {
                locks.readWriteLock(name).readLock().acquire(TIMEOUT).close();
            }
            try (HoldGroup all = locks.acquireAll(names, TIMEOUT)) {
                assertThat(cluster.primaries())
                        .allSatisfy(primary -> assertThat(RedisGroup.sendCommand(primary, "KEYS *-spread"))
                                .isNotEmpty());
                assertThat(locks.admin().list("", 100))
                        .extracting(LockInfo::name)
                        .containsExactlyInAnyOrderElementsOf(names);
            }
        }
    }

    @Test
    void releaseWakesNativeWaitersOnShardedChannels() throws Exception {

        Config config = new Config().setThreads(2).setNettyThreads(2);
        config.useClusterServers()
                .addNodeAddress("redis://" + cluster.primaries().get(0).hostAndPort())
                .setMasterConnectionMinimumIdleSize(1)
                .setSlaveConnectionMinimumIdleSize(1);
        RedissonClient redisson = Redisson.create(config);
        try (LockClient locks =
                RedissonLocks.connect(redisson, LockOptions.defaults().withLease(Duration.ofMinutes(10)))) {
            for (LockKind kind : LockKind.values()) {
                String name = RedissonFixtures.newName();
                RedisServer owner = cluster.getSlotOwner(cluster.getSlot(name));
                String channels = owner.send("PUBSUB SHARDCHANNELS").startsWith("-") ? "CHANNELS" : "SHARDCHANNELS";
                Hold hold = locks.lock(name).acquire(TIMEOUT);
                Future<Void> waiter = kind.getLock(redisson, name).lockAsync(1);
                waitUntil(
                        TIMEOUT,
                        () -> cluster.primaries().stream()
                                .anyMatch(primary -> !RedisGroup.sendCommand(
                                                primary, "PUBSUB " + channels + " *" + name + "*")
                                        .isEmpty()));
                hold.close();
                getResult(waiter);
                getResult(kind.getLock(redisson, name).unlockAsync(1));
            }
        } finally {
            redisson.shutdown();
        }
    }

    @Test
    @SuppressWarnings("LockNotBeforeTry") // Nothing happens under the lock.
    void frozenShardDoesNotFailAttemptsOnOtherShards() throws Exception {
        ExecutorService stuck = Executors.newCachedThreadPool();
        try (RedisCluster own = RedisCluster.start();
                LockClient locks = Locks.connect(RedissonFixtures.toRedissonUrl(own.url()));
                LockClient otherClient = Locks.connect(RedissonFixtures.toRedissonUrl(own.url()))) {
            RedisServer frozen = own.getSlotOwner(own.getSlot("a"));
            List<String> healthy = Stream.of("b", "c")
                    .filter(tag -> !own.getSlotOwner(own.getSlot(tag)).equals(frozen))
                    .map(tag -> "{" + tag + "}healthy")
                    .toList();
            assertThat(healthy).hasSize(2);
            frozen.freeze();
            List<Future<?>> threads = new ArrayList<>();
            for (int i = 0; i < 64; i++) {
                Lock lock = locks.lock("{a}" + i);
                threads.add(stuck.submit(() -> {
                    lock.lock();
                    lock.unlock();
                }));
            }

            // Several store timeouts, so that the stuck calls fail, are repeated and are cleaned up meanwhile.
            for (Deadline end = Deadline.in(Duration.ofSeconds(12)); end.pause(Duration.ofMillis(20)); ) {
                for (String name : healthy) {
                    locks.lock(name).tryAcquire().orElseThrow().close();
                    Hold ahead = otherClient.lock(name).tryAcquire().orElseThrow();
                    Future<Hold> waiter = locks.lock(name).acquireAsync(Duration.ofSeconds(5));
                    ahead.close();
                    getResult(waiter).close();
                }
            }

            assertThat(threads).noneMatch(Future::isDone);
            frozen.resume();
            for (Future<?> thread : threads) {
                getResult(thread);
            }
        } finally {
            stuck.shutdownNow();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "WRITE"})
    void neitherSideStarvesOnShardedChannels(LockKind kind) throws Exception {
        Config config = RedissonFixtures.newConfig().setSlavesSyncTimeout(1).setCheckLockSyncedSlaves(false);
        config.useClusterServers().addNodeAddress(cluster.primaries().get(0).url());
        try (TestClients clients = new TestClients()) {
            RedissonClient redisson = clients.newRedisson(config);
            LockClient locks = clients.connect(redisson, LockOptions.defaults());
            String name = RedissonFixtures.newName();
            StarvationTest.assertNeitherStarves(
                    StarvationTest.runContenders(locks.fairLock(name), 2, kind.getLock(redisson, name), 2));
        }
    }

    @Test
    void holdersAndWaitersSurviveSlotMigrationAndFailover() throws Exception {
        try (RedisCluster own = RedisCluster.start();
                LockClient holder = Locks.connect(RedissonFixtures.toRedissonUrl(own.url()));
                LockClient otherClient = Locks.connect(RedissonFixtures.toRedissonUrl(own.url()))) {
            Hold hold = holder.lock("stock").acquire(TIMEOUT);
            Future<Hold> waiter = otherClient.lock("stock").acquireAsync(Duration.ofMinutes(2));
            waitUntil(TIMEOUT, () -> holder.admin().inspect("stock").waiters().size() == 1);
            int slot = own.getSlot("stock");

            own.migrateSlot(slot, () -> assertThat(waiter).isNotDone());
            RedisServer primary = own.getSlotOwner(slot);
            RedisGroup.awaitReplication(primary, own.getReplica(primary));
            own.crashPrimary(primary);
            await().atMost(TIMEOUT)
                    .ignoreException(LockUnavailableException.class)
                    .until(() -> holder.admin().inspect("stock").holders().size() == 1);
            assertThat(hold.isValid()).isTrue();
            assertThat(waiter).isNotDone();

            hold.close();
            try (Hold next = getResult(waiter)) {
                assertThat(next.token()).isGreaterThan(hold.token());
            }
        }
    }
}
