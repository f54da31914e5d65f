package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static dev.holdfast.redis.LockSteps.enqueueWaiter;
import static dev.holdfast.redis.LockSteps.getResult;
import static dev.holdfast.redis.LockSteps.observeLoss;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockMode;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Waits;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.TcpRelay;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class RecoveryTest {
    @AutoClose
    private final RedisServer server = RedisServer.start();

    @Test
    void holdersAndWaitersSurviveRestart() {
        try (LockClient first = Locks.connect(server.url());
                LockClient second = Locks.connect(server.url())) {
            Hold hold = acquire(first, "a");
            CompletableFuture<Hold> waiter = enqueueWaiter(second, "a");

            server.restart();

            acquire(first, "b").close();
            assertThat(waiter).isNotDone();
            hold.close();
            try (Hold next = getResult(waiter)) {
                assertThat(next.token()).isGreaterThan(hold.token());
            }
        }
    }

    @Test
    void emptyRestartReportsLossAndKeepsTokensIncreasing() {
        // No renewal is due within the test, so only reconnecting can reveal the loss.
        try (LockClient locks = Locks.connect(server.url() + "?lease=1h")) {
            Hold hold = acquire(locks, "a");

            server.restartEmpty();

            getResult(observeLoss(hold));
            try (Hold next = acquire(locks, "a")) {
                assertThat(next.token()).isGreaterThan(hold.token());
            }
            waitUntil(() -> sendCommand(server, "GET holdfast::layout").equals(List.of("1")));
        }
    }

    @Test
    void killedSubscriptionReconnects() {
        try (StoreHarness harness = new StoreHarness(server.url())) {
            assertThat(server.send("CLIENT KILL TYPE pubsub")).isEqualTo(":1");
            waitUntil(() -> harness.getReconnectCount() > 0);
            assertGrantsArePushed(harness);
        }
    }

    @Test
    void silentSubscriptionIsReplaced() {
        try (TcpRelay relay = TcpRelay.to(server.address());
                StoreHarness harness = new StoreHarness(urlOf(relay), Duration.ofSeconds(2))) {
            relay.dropReplies();
            waitUntil(() -> sendCommand(server, "PUBSUB CHANNELS").isEmpty());
            relay.heal();
            waitUntil(() -> harness.getReconnectCount() > 0);
            assertGrantsArePushed(harness);
        }
    }

    @Test
    void callsToFrozenServerTimeOutWhenPoolIsExhausted() throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try (StoreHarness harness = new StoreHarness(server.url(), Duration.ofSeconds(2))) {
            server.freeze();
            Callable<ClaimStatus> claim =
                    () -> harness.getStore().claim(harness.newClaim("a", LockMode.SHARED, "test"));
            for (Future<ClaimStatus> call :
                    threads.invokeAll(Collections.nCopies(50, claim), Waits.TIMEOUT.toSeconds(), SECONDS)) {
                assertThatThrownBy(call::get).cause().hasMessageEndingWith("in time");
            }
            server.resume();

            harness.claim("b", State.HELD);
        } finally {
            threads.shutdownNow();
        }
    }

    @Test
    void fullServerRejectsClaimsButRenewsReleasesAndGrants() {
        try (StoreHarness harness = new StoreHarness(server.url())) {
            Claim alone = harness.claim("alone", State.HELD);
            Claim holder = harness.claim("a", State.HELD);
            Claim next = harness.claim("a", State.WAITING);
            sendCommand(server, "SCRIPT FLUSH");
            sendCommand(server, "CONFIG SET maxmemory 1");

            assertThatExceptionOfType(StoreException.class)
                    .isThrownBy(() -> harness.claim("b", State.HELD))
                    .withMessageContaining("OOM")
                    .matches(StoreException::isTransient);
            assertThat(harness.getStore().renew(List.of(alone, holder, next)))
                    .extracting(ClaimStatus::state)
                    .containsExactly(State.HELD, State.HELD, State.WAITING);
            harness.release(alone);
            harness.release(holder);
            assertThat(harness.renew(next).state()).isEqualTo(State.HELD);
            harness.release(next);
            assertThat(sendCommand(server, "KEYS *:lock:*")).isEmpty();
        }
    }

    private static void assertGrantsArePushed(StoreHarness harness) {
        Claim holder = harness.claim("a", State.HELD);
        Claim next = harness.claim("a", State.WAITING);
        harness.release(holder);
        waitUntil(() -> harness.getGrants().containsKey(next.id()));
    }

    private static String urlOf(TcpRelay relay) {
        return "redis://" + Ports.HOST + ":" + relay.address().getPort();
    }
}
