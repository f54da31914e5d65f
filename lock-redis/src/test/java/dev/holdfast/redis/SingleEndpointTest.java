package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static dev.holdfast.redis.LockSteps.getLockKey;
import static dev.holdfast.redis.LockSteps.getResult;
import static dev.holdfast.redis.LockSteps.observeLoss;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisReplicas;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Waits;
import dev.holdfast.tck.TcpRelay;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Failovers behind one address, as on a hosted service. A relay acts as that address. */
@Tag("slow")
@Execution(ExecutionMode.CONCURRENT)
class SingleEndpointTest {
    private static final Duration LEASE = Duration.ofSeconds(10);

    /** A third of each default. */
    private static final LockOptions OPTIONS =
            LockOptions.defaults().withLease(LEASE).withStoreTimeout(Duration.ofSeconds(1));

    @ParameterizedTest
    @CsvSource({"URL, yes, 0", "URL, no, 1", "SUPPLIED, yes, 1", "SUPPLIED, no, 0"})
    void switchoverLosesNoHold(ClientType clientType, String replicaReadOnly, int replicas) {
        try (RedisReplicas group = RedisReplicas.start(1, "--replica-read-only", replicaReadOnly);
                TcpRelay address = TcpRelay.to(group.primary().address());
                ClientType.Client client = clientType.connect(address.address(), OPTIONS, replicas)) {
            Hold hold = acquire(client.locks(), "a");

            group.switchPrimary(address::redirect);

            for (int i = 0; i < 20; i++) {
                try (Hold other = client.locks().lock("b").tryAcquire().orElseThrow()) {
                    assertThat(group.primary().send("EXISTS " + getLockKey("", "b")))
                            .isEqualTo(":1");
                }
            }
            assertValidBeyondLease(hold, group.primary());
            waitUntil(() -> sendCommand(group.primary(), "PUBSUB CHANNELS").size() == 1);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED"})
    void crashFailoverKeepsAcknowledgedHolds(ClientType clientType) {
        try (RedisReplicas group = RedisReplicas.start(1);
                TcpRelay address = TcpRelay.to(group.primary().address());
                ClientType.Client client = clientType.connect(address.address(), OPTIONS, 1)) {
            Hold hold = acquire(client.locks(), "a");

            group.crashPrimary(address::redirect);
            group.rejoin();

            assertValidBeyondLease(hold, group.primary());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED"})
    void clientReconnectsWhenAddressLeadsToNewPrimary(ClientType clientType) {
        try (RedisReplicas group = RedisReplicas.start(1);
                TcpRelay address = TcpRelay.to(group.primary().address());
                ClientType.Client client = clientType.connect(address.address(), OPTIONS, 0)) {
            Hold hold = acquire(client.locks(), "a");
            group.awaitReplication();

            RedisServer successor = group.replicas().get(0);
            sendCommand(successor, "REPLICAOF NO ONE");
            address.redirect(successor.address());

            assertValidBeyondLease(hold, successor);
        }
    }

    @ParameterizedTest
    @CsvSource({"URL, yes", "URL, no", "SUPPLIED, no"})
    void demotedPrimaryNeitherRenewsNorGrants(ClientType clientType, String replicaReadOnly) {
        try (RedisReplicas group = RedisReplicas.start(1, "--replica-read-only", replicaReadOnly);
                ClientType.Client client = clientType.connect(group.primary().address(), OPTIONS, 0)) {
            Hold hold = acquire(client.locks(), "a");

            group.switchPrimary(_ -> {});

            assertThatExceptionOfType(LockUnavailableException.class)
                    .isThrownBy(() -> client.locks().lock("b").tryAcquire())
                    .withMessageContaining("READONLY");
            assertLostBeforeNextGrant(hold, group.primary());
        }
    }

    @ParameterizedTest
    @CsvSource({"URL, 1, 0", "SUPPLIED, 1, 0", "URL, 0, 1"})
    void primaryWithoutRequiredReplicasDoesNotRenew(ClientType clientType, int replicas, int minReplicasToWrite) {
        try (RedisReplicas group = RedisReplicas.start(1, "--min-replicas-to-write", "" + minReplicasToWrite);
                ClientType.Client client = clientType.connect(group.primary().address(), OPTIONS, replicas)) {
            Hold hold = acquire(client.locks(), "a");
            group.awaitReplication();

            RedisServer successor = group.replicas().get(0);
            sendCommand(successor, "CONFIG SET min-replicas-to-write 0");
            sendCommand(successor, "REPLICAOF NO ONE");

            assertLostBeforeNextGrant(hold, successor);
        }
    }

    @ParameterizedTest
    @EnumSource
    void silentConnectionsAreReplacedBeforeLeaseExpires(ClientType clientType) {
        try (RedisServer server = RedisServer.start();
                TcpRelay address = TcpRelay.to(server.address());
                ClientType.Client client = clientType.connect(address.address(), OPTIONS, 0)) {
            Hold hold = acquire(client.locks(), "a");
            List<String> before = listSubscribers(server);

            address.silenceOpenConnections();

            assertValidBeyondLease(hold, server);
            assertThat(listSubscribers(server)).anyMatch(id -> !before.contains(id));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED"})
    void checkCountsReplicaWithPriorityZero(ClientType clientType) {
        try (RedisReplicas group = RedisReplicas.start(2);
                ClientType.Client one = clientType.connect(group.primary().address(), OPTIONS, 1);
                ClientType.Client both = clientType.connect(group.primary().address(), OPTIONS, 2)) {
            sendCommand(group.replicas().get(0), "CONFIG SET replica-priority 0");
            assertThat(one.locks().admin().check().warnings())
                    .singleElement()
                    .asString()
                    .contains("second holder", "replicas to 2");
            assertThat(both.locks().admin().check().warnings()).isEmpty();

            RedisGroup.freezeReplica(group.primary(), group.replicas().get(1));

            acquire(one.locks(), "unsafe").close();
            assertThatExceptionOfType(LockUnavailableException.class)
                    .isThrownBy(() -> both.locks().lock("safe").tryAcquire())
                    .withMessageContaining("of the 2 required replicas");
        }
    }

    private static List<String> listSubscribers(RedisServer server) {
        return sendCommand(server, "CLIENT LIST TYPE pubsub").stream()
                .filter(line -> line.startsWith("id="))
                .map(line -> line.substring(0, line.indexOf(' ')))
                .toList();
    }

    private static void assertValidBeyondLease(Hold hold, RedisServer primary) {
        Awaitility.await()
                .during(LEASE.plusSeconds(1))
                .atMost(Waits.TIMEOUT)
                .failFast("The hold was lost", () -> !hold.isValid())
                .until(hold::isValid);
        try (LockClient otherClient = Locks.connect(primary.url())) {
            assertThat(otherClient.lock(hold.name()).tryAcquire()).isEmpty();
        }
        hold.close();
    }

    private static void assertLostBeforeNextGrant(Hold hold, RedisServer primary) {
        try (LockClient otherClient = Locks.connect(primary.url());
                Hold next = acquire(otherClient, hold.name())) {
            assertThat(hold.isValid()).isFalse();
            getResult(observeLoss(hold));
        }
    }
}
