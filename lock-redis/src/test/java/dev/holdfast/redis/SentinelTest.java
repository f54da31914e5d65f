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
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisSentinels;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.RedisSentinelClient;

@Execution(ExecutionMode.CONCURRENT)
class SentinelTest {
    @AutoClose
    private final RedisSentinels group = RedisSentinels.start();

    @Test
    void holdersAndWaitersSurvivePrimaryCrash() {
        try (RedisSentinelClient jedis = SentinelContractTest.newJedisClient(group);
                LockClient first = Locks.connect(group.url() + "?lease=5m");
                LockClient second = Locks.connect(group.url() + "?lease=5m");
                LockClient supplied =
                        RedisLocks.connect(jedis, LockOptions.defaults().withLease(Duration.ofMinutes(5)))) {
            Hold hold = acquire(first, "a");
            CompletableFuture<Hold> next = enqueueWaiter(second, "a");
            CompletableFuture<Hold> last = enqueueWaiter(supplied, "a");
            RedisGroup.awaitReplication(group.primary(), group.replica());

            group.crashPrimary();

            waitUntil(() ->
                    sendCommand(group.primary(), "PUBSUB CHANNELS holdfast:*").size() == 3);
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
    void clientLeavesReplacedPrimaryThatStillReplies() {
        try (LockClient locks = Locks.connect(group.url() + "?lease=5m")) {
            Hold hold = acquire(locks, "a");
            CompletableFuture<Hold> waiter = enqueueWaiter(locks, "a");
            RedisGroup.awaitReplication(group.primary(), group.replica());

            group.switchPrimary();

            waitUntil(() ->
                    sendCommand(group.primary(), "PUBSUB CHANNELS holdfast:*").size() == 1);
            hold.close();
            try (Hold next = getResult(waiter)) {
                assertThat(next.token()).isGreaterThan(hold.token());
                assertThat(group.primary().send("EXISTS " + getLockKey("", "a")))
                        .isEqualTo(":1");
            }
        }
    }

    @Test
    @Tag("slow")
    void renewFailsWithoutSentinelMajorityOrReplicaAcks() {
        RedisServer primary = group.primary();
        RedisServer replica = group.replica();
        try (StoreHarness harness = new StoreHarness(group.url(), Duration.ofSeconds(3))) {
            Claim hold = harness.claim("a", State.HELD);
            RedisGroup.freezeReplica(primary, replica);
            assertThat(harness.renew(hold).state())
                    .as("with only the sentinels")
                    .isEqualTo(State.HELD);

            group.sentinels().get(0).freeze();
            group.sentinels().get(1).freeze();
            waitUntil(() -> harness.renew(hold).state() == State.FAILED);
            assertThatExceptionOfType(StoreException.class)
                    .isThrownBy(() -> harness.claim("b", State.HELD))
                    .withMessageContaining("sentinels");

            replica.resume();
            RedisGroup.awaitReplication(primary, replica);
            assertThat(harness.renew(hold).state()).as("with only the replica").isEqualTo(State.HELD);
        }
    }

    @Test
    void connectNeedsOneSentinelAndUsesSentinelCredentials() {
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> Locks.connect(group.url() + "-other"))
                .withMessageContaining("No such master");

        group.sentinels().get(0).kill();
        group.sentinels().get(1).freeze();
        sendCommand(group.sentinels().get(2), "ACL SETUSER watcher on >secret +sentinel");
        String login = "/1?sentinel-user=watcher&sentinel-password=";
        try (LockClient locks = Locks.connect(group.url() + login + "secret")) {
            acquire(locks, "a").close();
        }
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> Locks.connect(group.url() + login + "wrong&connect-timeout=5s"))
                .withMessageContainingAll("Redis Sentinel at", "WRONGPASS");
    }
}
