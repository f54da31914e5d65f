package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.getLockKey;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockMode;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ScriptsTest {
    @AutoClose
    private final RedisServer server = RedisServer.start();

    @Test
    void uncontendedClaimAndReleaseEachRunOneScript() {
        try (LockClient locks = Locks.connect(server.url() + "?lease=1h")) {
            DistributedLock lock = locks.lock("a");
            lock.tryAcquire().orElseThrow().close();
            sendCommand(server, "CONFIG RESETSTAT");

            Hold hold = lock.tryAcquire().orElseThrow();
            assertThat(countCommands())
                    .containsOnly(
                            Map.entry("evalsha", 1),
                            Map.entry("time", 1),
                            Map.entry("set", 1),
                            Map.entry("hsetnx", 1),
                            Map.entry("pexpire", 1));
            sendCommand(server, "CONFIG RESETSTAT");

            hold.close();
            assertThat(countCommands())
                    .containsOnly(Map.entry("evalsha", 1), Map.entry("hget", 1), Map.entry("del", 1));
        }
    }

    @Test
    void releasePublishesGrantOnlyToNextClient() {
        try (StoreHarness first = new StoreHarness(server.url());
                StoreHarness second = new StoreHarness(server.url());
                StoreHarness third = new StoreHarness(server.url())) {
            Claim holder = first.claim("a", State.HELD);
            Claim next = second.claim("a", State.WAITING);
            Claim last = third.claim("a", State.WAITING);

            first.release(holder);

            assertThat(countCommands()).containsEntry("publish", 1);
            waitUntil(() -> !second.getGrants().isEmpty());
            assertThat(second.getGrants())
                    .isEqualTo(Map.of(next.id(), second.renew(next).token()));
            assertThat(third.renew(last).state()).isEqualTo(State.WAITING);
            assertThat(first.getGrants()).isEmpty();
            assertThat(third.getGrants()).isEmpty();
        }
    }

    @Test
    void handoffCommandCountIsIndependentOfQueueLength() {
        try (StoreHarness harness = new StoreHarness(server.url())) {
            harness.release(harness.claim("loads the script", State.HELD));
            assertThat(countHandoffCommands(harness, 1000)).isEqualTo(countHandoffCommands(harness, 10));
        }
    }

    @Test
    void releaseGrantsMoreReadersThanLuaUnpackLimit() {
        try (StoreHarness harness = new StoreHarness(server.url())) {
            Claim writer = harness.claim("a", State.HELD);
            int readers = 4100;
            for (int i = 0; i < readers; i++) {
                harness.getStore().claim(harness.newClaim("a", LockMode.SHARED, "reader"));
            }
            harness.release(writer);
            assertThat(harness.getStore().inspect("a").holders()).hasSize(readers);
            waitUntil(() -> harness.getGrants().size() == readers);
        }
    }

    @Test
    void renewPreservesOrderAcrossBuckets() {
        try (StoreHarness harness = new StoreHarness(server.url())) {
            List<Claim> claims = new ArrayList<>();
            List<State> expected = new ArrayList<>();
            for (int i = 0; i < 160; i++) {
                claims.add(harness.claim("name" + i, State.HELD));
                claims.add(harness.newClaim("name" + i, LockMode.EXCLUSIVE, "never sent"));
                claims.add(harness.claim("name" + i, State.WAITING));
                expected.addAll(List.of(State.HELD, State.GONE, State.WAITING));
            }
            assertThat(harness.getStore().renew(claims))
                    .extracting(ClaimStatus::state)
                    .isEqualTo(expected);
        }
    }

    @Test
    void everyOperationSurvivesScriptFlush() {
        try (StoreHarness harness = new StoreHarness(server.url())) {
            harness.release(harness.claim("a", State.HELD));
            sendCommand(server, "SCRIPT FLUSH");

            Claim claim = harness.claim("a", State.HELD);
            assertThat(harness.renew(claim).state()).isEqualTo(State.HELD);
            harness.getStore().downgrade(claim);
            assertThat(harness.getStore().inspect("a").holders())
                    .extracting(ClaimInfo::mode)
                    .containsExactly(LockMode.SHARED);
            harness.release(claim);
        }
    }

    @Test
    void tokensIncreaseWhenClockIsBehindCounter() {
        try (StoreHarness harness = new StoreHarness(server.url())) {
            long future = 9_000_000_000_000_001L;
            sendCommand(server, "SET " + getLockKey("", "a").replace("lock:a", "token") + " " + future);
            Claim holder = harness.claim("a", State.HELD);
            Claim next = harness.claim("a", State.WAITING);
            long token = harness.renew(holder).token();
            harness.release(holder);

            assertThat(token).isEqualTo(future + 1);
            assertThat(harness.renew(next).token()).isGreaterThan(token);
        }
    }

    private Map<String, Integer> countHandoffCommands(StoreHarness harness, int waiters) {
        Claim holder = harness.claim("queue" + waiters, State.HELD);
        for (int i = 0; i < waiters; i++) {
            harness.claim(holder.name(), State.WAITING);
        }
        sendCommand(server, "CONFIG RESETSTAT");
        harness.release(holder);
        return countCommands();
    }

    /** Counts commands, those of scripts too, without the test's own, the heartbeat and the check for a replica. */
    private Map<String, Integer> countCommands() {
        return sendCommand(server, "INFO commandstats").stream()
                .filter(line -> line.matches("cmdstat_(?!config|info|wait|subscribe).*"))
                .map(line -> line.split("[_:=,]", -1))
                .collect(Collectors.toMap(parts -> parts[1], parts -> Integer.valueOf(parts[3])));
    }
}
