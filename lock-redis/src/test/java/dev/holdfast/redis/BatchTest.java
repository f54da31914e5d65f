package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.getLockKey;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockMode;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisReplicas;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Waits;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.tck.TcpRelay;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BatchTest {
    @AutoClose
    private final RedisServer server = RedisServer.start();

    @Test
    void batchPreservesOrderAndIsolatesFailures() {
        sendCommand(server, "SET " + getLockKey("", "broken") + " text");
        try (StoreHarness harness = new StoreHarness(server.url())) {
            List<Claim> claims = newClaims(harness, Stream.of("a", "broken", "a", "b"));

            assertThat(harness.getStore().claimAll(claims))
                    .extracting(ClaimStatus::state)
                    .containsExactly(State.HELD, State.FAILED, State.WAITING, State.HELD);

            harness.release(claims.get(3));
            assertThat(harness.getStore().releaseAll(claims))
                    .extracting(status ->
                            status.failure().isPresent() ? "failed" : status.wasAbsent() ? "absent" : "released")
                    .containsExactly("released", "failed", "released", "absent");
        }
    }

    @Test
    void renewOfOverwrittenKeyDoesNotAffectItsBucket() {
        String neighbour = IntStream.range(0, 10_000)
                .mapToObj(i -> "n" + i)
                .filter(name -> getLockKey("", name).replace(name, "a").equals(getLockKey("", "a")))
                .findFirst()
                .orElseThrow();
        try (StoreHarness harness = new StoreHarness(server.url())) {
            List<Claim> claims = List.of(harness.claim("a", State.HELD), harness.claim(neighbour, State.HELD));
            sendCommand(server, "SET " + getLockKey("", "a") + " text");

            assertThat(harness.getStore().renew(claims))
                    .extracting(ClaimStatus::state)
                    .containsExactly(State.GONE, State.HELD);
        }
    }

    @Test
    void claimAllIsPipelinedAndInDoubtWhenRepliesAreLost() {
        try (TcpRelay relay = TcpRelay.to(server.address());
                StoreHarness harness = new StoreHarness(
                        "redis://" + Ports.HOST + ":" + relay.address().getPort(), Waits.TIMEOUT.multipliedBy(2))) {
            harness.release(harness.claim("warm", State.HELD));
            relay.dropReplies();

            List<Claim> claims = newClaims(harness, IntStream.range(0, 100).mapToObj(i -> "n" + i));
            var statuses = CompletableFuture.supplyAsync(
                    () -> harness.getStore().claimAll(claims), task -> new Thread(task).start());
            waitUntil(() -> sendCommand(server, "KEYS *:lock:*").size() == 100);
            relay.reset();

            assertThat(LockSteps.getResult(statuses))
                    .hasSize(100)
                    .allMatch(status -> status.failure().orElseThrow().mayHaveTakenEffect());
        }
    }

    @Test
    void claimAllFollowsSwitchover() {
        try (RedisReplicas group = RedisReplicas.start(1);
                TcpRelay relay = TcpRelay.to(group.primary().address());
                StoreHarness harness = new StoreHarness(
                        "redis://" + Ports.HOST + ":" + relay.address().getPort() + "?replicas=1")) {
            harness.claim("warm", State.HELD);
            group.switchPrimary(relay::redirect);

            assertThat(harness.getStore().claimAll(newClaims(harness, Stream.of("a", "b"))))
                    .extracting(ClaimStatus::state)
                    .containsExactly(State.HELD, State.HELD);
        }
    }

    private static List<Claim> newClaims(StoreHarness harness, Stream<String> names) {
        return names.map(name -> harness.newClaim(name, LockMode.EXCLUSIVE, "test"))
                .toList();
    }
}
