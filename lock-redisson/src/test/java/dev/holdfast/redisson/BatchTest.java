package dev.holdfast.redisson;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.LockMode;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redisson.internal.RedissonProvider;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.tck.TcpRelay;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Batched calls on the store, as the engine sends them under load. */
class BatchTest {
    @AutoClose
    private final RedisServer server = RedisServer.start();

    @AutoClose
    private final TcpRelay relay = TcpRelay.to(server.address());

    private final List<LockStore> stores = new ArrayList<>();

    private LockClient connect(String url) {
        return Locks.connect(
                context -> {
                    stores.add(new RedissonProvider().open(url, context));
                    return stores.get(0);
                },
                LockOptions.defaults());
    }

    private String getRelayUrl() {
        return "redisson://127.0.0.1:" + relay.address().getPort();
    }

    private static Claim newClaim(String id, String name) {
        return Claim.of(id, name, LockMode.EXCLUSIVE, Duration.ofMinutes(1), "test");
    }

    @Test
    void batchPreservesOrderOnNewConnectionWithoutCachedScripts() {
        server.send("SET text 1");
        try (LockClient locks = connect(getRelayUrl())) {
            LockStore store = stores.get(0);
            relay.refuse();
            // Until the client has seen the reset, a call goes to the old connection.
            waitUntil(
                    TIMEOUT,
                    () -> store.claimAll(List.of(newClaim("x", "unsent"), newClaim("y", "unsent"))).stream()
                            .noneMatch(status -> status.failure().orElseThrow().mayHaveTakenEffect()));
            relay.heal();
            server.send("SCRIPT FLUSH");
            relay.delay(Duration.ofMillis(50));
            List<Claim> claims = List.of(
                    newClaim("a", "stock"),
                    newClaim("b", "text"),
                    newClaim("c", "stock"),
                    newClaim("d", "stock").withoutWaiting(),
                    newClaim("e", "other"));

            assertThat(store.claimAll(claims))
                    .extracting(ClaimStatus::state)
                    .containsExactly(State.HELD, State.FAILED, State.WAITING, State.BUSY, State.HELD);
            assertThat(store.releaseAll(claims))
                    .extracting(ReleaseStatus::wasAbsent)
                    .containsExactly(false, true, false, true, false);
            assertThat(locks.admin().list("", 10)).isEmpty();
        }
    }

    @Test
    void claimAllIsInDoubtWhenRepliesAreLost() {
        try (LockClient locks = connect(getRelayUrl())) {
            LockStore store = stores.get(0);
            assertThat(store.claim(newClaim("a", "loads-the-script")).state()).isEqualTo(State.HELD);
            relay.dropReplies();

            assertThat(store.claimAll(List.of(newClaim("b", "stock"), newClaim("c", "other"))))
                    .allMatch(status -> status.failure().orElseThrow().mayHaveTakenEffect());
            assertThat(server.send("EXISTS stock other")).isEqualTo(":2");
            relay.heal();
        }
    }

    @Test
    void claimAllIsNotSentWhenConnectionIsRefused() {
        try (LockClient locks = connect(RedissonFixtures.toRedissonUrl(server.url()))) {
            server.kill();
            // The first may still have gone to the old connection.
            waitUntil(
                    TIMEOUT,
                    () -> stores.get(0).claimAll(List.of(newClaim("a", "stock"), newClaim("b", "other"))).stream()
                            .noneMatch(status -> status.failure().orElseThrow().mayHaveTakenEffect()));
        }
    }
}
