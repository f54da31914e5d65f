package dev.holdfast.redisson;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static dev.holdfast.redisson.RedissonFixtures.assertValidForLease;
import static dev.holdfast.redisson.RedissonFixtures.getResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisReplicas;
import dev.holdfast.fixtures.RedisSentinels;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.tck.TcpRelay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Grants that count only once replicas have them, by the option or by Redisson's own setting. */
@Tag("slow")
class ReplicasTest {
    private static final LockOptions OPTIONS = LockOptions.defaults();

    private static Config newMasterReplicaConfig(RedisReplicas group) {
        Config config = RedissonFixtures.newConfig();
        config.useMasterSlaveServers()
                .setMasterAddress(group.url())
                .addSlaveAddress(group.replicas().get(0).url());
        return config;
    }

    private static void assertRefused(LockClient locks) {
        assertThatThrownBy(locks.lock("stock")::tryAcquire)
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("replica");
    }

    @Test
    void stalledReplicaBlocksGrantsAsForNativeLocks() throws Exception {

        try (RedisReplicas group = RedisReplicas.start(1, "--appendonly", "no");
                TestClients clients = new TestClients()) {
            RedissonClient replicated = clients.newRedisson(newMasterReplicaConfig(group));
            RedissonClient unsynced =
                    clients.newRedisson(newMasterReplicaConfig(group).setCheckLockSyncedSlaves(false));
            LockClient locks = clients.connect(replicated, OPTIONS);
            LockClient unsyncedLocks = clients.connect(unsynced, OPTIONS);
            locks.lock("stock").acquire(TIMEOUT).close();
            assertThat(replicated.getLock("before").tryLock()).isTrue();

            group.replicas().get(0).freeze();

            assertRefused(locks);
            assertThatThrownBy(replicated.getLock("theirs")::tryLock).hasStackTraceContaining("slaves were synced");
            unsyncedLocks.lock("stock").acquire(TIMEOUT).close();

            // An explicit number replaces Redisson's setting, either way.
            try (LockClient one = RedissonLocks.connect(unsynced, OPTIONS, 1);
                    LockClient none = RedissonLocks.connect(replicated, OPTIONS, 0)) {
                assertRefused(one);
                none.lock("stock").acquire(TIMEOUT).close();
            }

            group.replicas().get(0).kill();
            locks.lock("stock").acquire(TIMEOUT).close();
        }
    }

    @Test
    void grantRequiresAckFromOwnReplicaOnSentinelAndCluster() throws Exception {
        try (RedisSentinels group = RedisSentinels.start()) {
            Config config = RedissonFixtures.newConfig();
            config.useSentinelServers()
                    .setMasterName(RedisSentinels.PRIMARY_NAME)
                    .addSentinelAddress(group.sentinels().get(0).url());
            assertNeedsReplica(group, config, group.replica());
        }
        try (RedisCluster group = RedisCluster.start()) {
            Config config = RedissonFixtures.newConfig();
            config.useClusterServers().addNodeAddress(group.primaries().get(0).url());
            assertNeedsReplica(group, config, group.getReplica(group.getSlotOwner(group.getSlot("stock"))));
        }
    }

    private static void assertNeedsReplica(RedisGroup group, Config config, RedisServer replica) throws Exception {
        try (TestClients clients = new TestClients()) {
            List<LockClient> both = List.of(
                    clients.connect(RedissonFixtures.toRedissonUrl(group.url()) + "?replicas=1", OPTIONS),
                    clients.connect(clients.newRedisson(config), OPTIONS));
            replica.freeze();
            both.forEach(ReplicasTest::assertRefused);
            replica.resume();
            for (LockClient locks : both) {
                locks.lock("stock").acquire(TIMEOUT).close();
            }
        }
    }

    @Test
    void replacedPrimaryRenewsOnlyWithoutReplicasOption() throws Exception {
        try (RedisReplicas group = RedisReplicas.start(1);
                TestClients clients = new TestClients()) {
            Duration lease = Duration.ofSeconds(4);
            String url = RedissonFixtures.toRedissonUrl(group.url());
            Hold plain =
                    clients.connect(url, OPTIONS.withLease(lease)).lock("plain").acquire(TIMEOUT);
            Hold replicated = clients.connect(url + "?replicas=1", OPTIONS.withLease(lease))
                    .lock("careful")
                    .acquire(TIMEOUT);

            sendCommand(group.replicas().get(0), "REPLICAOF NO ONE");

            assertValidForLease(plain, lease);
            assertThat(replicated.isValid()).isFalse();
            plain.close();
        }
    }

    @Test
    void failoverAllowsNoSecondHolder() throws Exception {
        try (RedisReplicas group = RedisReplicas.start(1);
                TcpRelay address = TcpRelay.to(group.primary().address());
                TestClients clients = new TestClients()) {
            String url = "redisson://127.0.0.1:" + address.address().getPort() + "?replicas=1";
            LockClient locks = clients.connect(url, OPTIONS);
            LockClient otherClient = clients.connect(url, OPTIONS);
            Hold confirmed = locks.lock("early").acquire(TIMEOUT);
            RedisServer replica = group.replicas().get(0);
            RedisGroup.freezeReplica(group.primary(), replica);

            assertRefused(locks);

            group.primary().kill();
            replica.resume();
            group.crashPrimary(address::redirect);
            group.rejoin();
            otherClient.lock("stock").acquire(TIMEOUT).close();
            assertThat(otherClient.lock("early").tryAcquire()).isEmpty();
            confirmed.close();
        }
    }

    @Test
    void pushedGrantAndRenewalRequireReplicaAck() throws Exception {
        try (RedisReplicas group = RedisReplicas.start(1);
                TestClients clients = new TestClients()) {
            String url = RedissonFixtures.toRedissonUrl(group.url());
            LockClient replicated = clients.connect(url + "?replicas=1&lease=4s", OPTIONS);
            Hold ahead = clients.connect(url, OPTIONS).lock("stock").acquire(TIMEOUT);
            Hold renewed = replicated.lock("other").acquire(TIMEOUT);
            Future<Hold> waiter = replicated.lock("stock").acquireAsync(Duration.ofMinutes(1));
            waitUntil(
                    TIMEOUT, () -> replicated.admin().inspect("stock").waiters().size() == 1);

            group.replicas().get(0).freeze();
            ahead.close();

            waitUntil(TIMEOUT, () -> !renewed.isValid());
            assertThat(waiter).isNotDone();
            group.replicas().get(0).resume();
            getResult(waiter).close();
        }
    }

    @Test
    void checkCountsReplicaWithPriorityZero() {
        try (RedisReplicas group = RedisReplicas.start(2);
                TestClients clients = new TestClients()) {
            sendCommand(group.replicas().get(1), "CONFIG SET replica-priority 0");
            String url = RedissonFixtures.toRedissonUrl(group.url());

            for (LockClient tooFew : List.of(
                    clients.connect(url + "?replicas=1", OPTIONS),
                    clients.connect(clients.newRedisson(newMasterReplicaConfig(group)), OPTIONS))) {
                assertThat(tooFew.admin().check().warnings()).anyMatch(warning -> warning.contains("replicas to 2"));
            }
            assertThat(clients.connect(url + "?replicas=2", OPTIONS)
                            .admin()
                            .check()
                            .warnings())
                    .isEmpty();
        }
    }
}
