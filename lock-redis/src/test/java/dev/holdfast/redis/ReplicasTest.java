package dev.holdfast.redis;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static dev.holdfast.redis.LockSteps.getResult;
import static dev.holdfast.redis.LockSteps.observeLoss;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.holdfast.ClaimInfo;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisSentinels;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus.State;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class ReplicasTest {
    private static final String ONE_REPLICA = "?replicas=1";

    @Test
    void failoverWithoutReplicasOptionReportsLostHold() {
        try (RedisSentinels group = RedisSentinels.start();
                LockClient first = Locks.connect(group.url());
                LockClient second = Locks.connect(group.url())) {
            RedisGroup.freezeReplica(group.primary(), group.replica());
            Hold hold = acquire(first, "a");

            promoteFrozenReplica(group);

            try (Hold secondHold = acquire(second, "a")) {
                assertThat(secondHold.token()).isGreaterThan(hold.token());
                getResult(observeLoss(hold));
            }
        }
    }

    @Test
    void failoverWithReplicasOptionAllowsNoSecondHolder() {
        try (RedisSentinels group = RedisSentinels.start();
                LockClient first = Locks.connect(group.url() + ONE_REPLICA + "&lease=5m");
                LockClient second = Locks.connect(group.url())) {
            Hold confirmed = acquire(first, "before");
            RedisGroup.freezeReplica(group.primary(), group.replica());
            assertThatExceptionOfType(LockUnavailableException.class)
                    .isThrownBy(() -> first.lock("after").tryAcquire())
                    .withMessageContaining("0 of the 1 required replicas");
            // The engine tries twice, and the caller may leave while the second claim awaits the replica.
            waitUntil(() -> first.admin().inspect("after").holders().isEmpty());

            promoteFrozenReplica(group);

            acquire(second, "after").close();
            assertThat(second.lock("before").tryAcquire()).isEmpty();
            assertThat(confirmed.isValid()).isTrue();
            confirmed.close();
            acquire(second, "before").close();
        }
    }

    @Test
    void grantToWaiterRequiresReplicaAck() {
        try (RedisServer primary = RedisServer.startOnHostNetwork("--repl-diskless-sync-delay", "0");
                RedisServer replica =
                        RedisServer.startOnHostNetwork("--replicaof", Ports.HOST, Integer.toString(primary.port()));
                StoreHarness harness = new StoreHarness(primary.url() + ONE_REPLICA, Duration.ofSeconds(4))) {
            RedisGroup.awaitReplication(primary, replica);
            Claim first = harness.claim("a", State.HELD);
            Claim second = harness.claim("a", State.WAITING);
            Claim third = harness.claim("a", State.WAITING);

            harness.release(first);
            waitUntil(() -> harness.getRenewalRequests().contains(second.id()));
            assertThat(harness.renew(second).state()).isEqualTo(State.HELD);

            RedisGroup.freezeReplica(primary, replica);
            assertThat(harness.renew(second).state())
                    .as("a renewal that the replica lacks")
                    .isEqualTo(State.FAILED);
            assertThat(harness.getStore().inspect("a").holders())
                    .extracting(ClaimInfo::id)
                    .containsExactly(second.id());

            harness.release(second);
            assertThat(harness.renew(third).state())
                    .as("a grant that the replica lacks")
                    .isEqualTo(State.FAILED);
            assertThat(harness.renew(third).state()).isEqualTo(State.GONE);
            assertThat(harness.getGrants()).isEmpty();
        }
    }

    private static void promoteFrozenReplica(RedisSentinels group) {
        group.primary().kill();
        group.replica().resume();
        group.crashPrimary();
    }
}
