package dev.holdfast.redisson;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static dev.holdfast.redisson.RedissonFixtures.assertValidForLease;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockMode;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.RedisReplicas;
import dev.holdfast.fixtures.RedisSentinels;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redisson.TestClients.ClientType;
import dev.holdfast.redisson.internal.RedissonProvider;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.tck.TcpRelay;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One stable address, behind which the primary changes or the connections go silent. */
@Tag("slow")
class FailoverTest {
    private static final Duration LEASE = Duration.ofSeconds(9);
    private static final LockOptions OPTIONS = LockOptions.defaults().withLease(LEASE);

    @ParameterizedTest
    @EnumSource
    void switchoverLosesNoHoldAndFailsNoAttempt(ClientType clientType) throws Exception {
        try (RedisReplicas group = RedisReplicas.start(1);
                TcpRelay address = TcpRelay.to(group.primary().address());
                TestClients clients = new TestClients()) {
            LockClient locks = clients.connect(clientType, address.address(), OPTIONS);
            Hold hold = locks.lock("stock").acquire(TIMEOUT);

            group.switchPrimary(address::redirect);

            locks.lock("other").tryAcquire().orElseThrow().close();
            assertValidForLease(hold, LEASE);
            hold.close();
        }
    }

    @Test
    void claimLeavesReplicaEvenOnNewConnection() throws Exception {
        try (RedisReplicas group = RedisReplicas.start(1);
                TcpRelay address = TcpRelay.to(group.replicas().get(0).address());
                TestClients clients = new TestClients()) {
            group.awaitReplication();
            String url = "redisson://127.0.0.1:" + address.address().getPort();
            List<LockStore> stores = new ArrayList<>();
            clients.add(Locks.connect(
                    context -> {
                        stores.add(new RedissonProvider().open(url, context));
                        return stores.get(0);
                    },
                    OPTIONS));
            Claim claim = Claim.of("a", "stock", LockMode.EXCLUSIVE, LEASE, "test");
            for (int round = 0; round < 3; round++) {
                // A refusal makes the client connect anew, and reach the replica again.
                assertThatThrownBy(() -> stores.get(0).claim(claim)).hasMessageContaining("replica");
            }

            address.redirect(group.primary().address());

            assertThat(stores.get(0).claim(claim).state()).isEqualTo(ClaimStatus.State.HELD);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED_SINGLE"})
    void silentConnectionsAreReplacedBeforeLeaseExpires(ClientType clientType) throws Exception {
        try (RedisServer server = RedisServer.start();
                TcpRelay address = TcpRelay.to(server.address());
                TestClients clients = new TestClients()) {
            LockClient locks = clients.connect(clientType, address.address(), OPTIONS);
            Hold hold = locks.lock("stock").acquire(TIMEOUT);
            waitUntil(
                    TIMEOUT,
                    () -> sendCommand(server, "PUBSUB CHANNELS holdfast:*").size() == 1);
            String channel = sendCommand(server, "PUBSUB CHANNELS holdfast:*").get(0);

            address.silenceOpenConnections();

            assertValidForLease(hold, LEASE);
            hold.close();
            // The server still counts the silent subscriber.
            waitUntil(
                    TIMEOUT,
                    () -> !sendCommand(server, "PUBSUB NUMSUB " + channel).contains(":1"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED_SINGLE"})
    void writableDemotedPrimaryNeitherGrantsNorRenews(ClientType clientType) throws Exception {
        try (RedisReplicas group = RedisReplicas.start(1, "--replica-read-only", "no");
                TestClients clients = new TestClients()) {
            LockClient locks =
                    clients.connect(clientType, group.primary().address(), OPTIONS.withLease(Duration.ofSeconds(3)));
            Hold hold = locks.lock("stock").acquire(TIMEOUT);

            group.switchPrimary(nobodyIsTold -> {});

            assertThatThrownBy(locks.lock("other")::tryAcquire)
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("replica");
            waitUntil(TIMEOUT, () -> !hold.isValid());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED_SINGLE"})
    void clientReconnectsWhenAddressLeadsToNewPrimary(ClientType clientType) throws Exception {
        try (RedisReplicas group = RedisReplicas.start(1);
                TcpRelay address = TcpRelay.to(group.primary().address());
                TestClients clients = new TestClients()) {
            Hold hold = clients.connect(clientType, address.address(), OPTIONS)
                    .lock("stock")
                    .acquire(TIMEOUT);
            RedisServer successor = group.replicas().get(0);
            group.awaitReplication();

            sendCommand(successor, "REPLICAOF NO ONE");
            address.redirect(successor.address());

            assertValidForLease(hold, LEASE.plusSeconds(1));
            assertThat(successor.send("EXISTS stock")).isEqualTo(":1");
            hold.close();
        }
    }

    @Test
    void renewFailsImmediatelyAfterPartition() throws Exception {
        try (RedisSentinels group = RedisSentinels.start()) {
            List<LockStore> stores = new ArrayList<>();
            try (LockClient locks = Locks.connect(
                    context -> {
                        stores.add(new RedissonProvider().open(RedissonFixtures.toRedissonUrl(group.url()), context));
                        return stores.get(0);
                    },
                    LockOptions.defaults().withStoreTimeout(Duration.ofSeconds(4)))) {
                Claim claim = Claim.of("a", "stock", LockMode.EXCLUSIVE, LEASE, "test");
                assertThat(stores.get(0).claim(claim).state()).isEqualTo(ClaimStatus.State.HELD);
                assertThat(stores.get(0).renew(List.of(claim)).get(0).state()).isEqualTo(ClaimStatus.State.HELD);

                group.replica().freeze();
                group.sentinels().forEach(RedisServer::freeze);

                assertThat(stores.get(0).renew(List.of(claim)).get(0).failure().orElseThrow())
                        .hasMessageContaining("replica");
            }
        }
    }

    @Test
    void primaryPartitionedFromSentinelsAndReplicaDoesNotRenew() throws Exception {
        try (RedisSentinels group = RedisSentinels.start();
                TestClients clients = new TestClients()) {
            Hold hold = clients.connect(RedissonFixtures.toRedissonUrl(group.url()), OPTIONS)
                    .lock("stock")
                    .acquire(TIMEOUT);
            RedisServer replica = group.replica();

            group.sentinels().forEach(RedisServer::freeze);
            assertValidForLease(hold, LEASE);

            replica.freeze();
            waitUntil(TIMEOUT, () -> !hold.isValid());
        }
    }
}
