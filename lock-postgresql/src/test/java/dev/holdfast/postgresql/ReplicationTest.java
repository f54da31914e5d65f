package dev.holdfast.postgresql;

import static dev.holdfast.postgresql.Sandbox.WAIT;
import static dev.holdfast.postgresql.Sandbox.await;
import static dev.holdfast.postgresql.Sandbox.tokenOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.ClaimInfo;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.PostgresPair;
import dev.holdfast.fixtures.PostgresServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ReplicationTest {
    private static final String WAITING_SINCE =
            "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query_start < '%s'";
    private static final String WAITING_AFTER = WAITING_SINCE.replace('<', '>');
    private static final String LISTENERS = "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'";
    private static final LockOptions OPTIONS = LockOptions.defaults().withLease(Duration.ofMinutes(2));

    @Test
    void holdAndQueuePositionSurviveSwitchoverAndSynchronousFailover() throws Exception {
        try (PostgresPair pair = PostgresPair.startSynchronous("synchronous_commit=local");
                LockClient first = Locks.connect(pair.multiHostUrl(), OPTIONS);
                LockClient second = Locks.connect(pair.multiHostUrl(), OPTIONS)) {
            Hold hold = first.lock("job").acquire(WAIT);
            CompletableFuture<Hold> next = second.fairLock("job").acquireAsync(Duration.ofMinutes(5));
            await().until(() -> first.admin().inspect("job").waiters().size() == 1);
            List<String> claims = claimsOf(first);

            pair.switchOver();
            await().ignoreExceptions()
                    .untilAsserted(() -> assertThat(claimsOf(first)).isEqualTo(claims));
            pair.failOver();
            await().ignoreExceptions()
                    .untilAsserted(() -> assertThat(claimsOf(first)).isEqualTo(claims));

            assertThat(next).isNotDone();
            hold.close();
            try (Hold successor = next.get()) {
                assertThat(successor.token()).isGreaterThan(hold.token());
            }
        }
    }

    private static List<String> claimsOf(LockClient locks) {
        LockInfo lock = locks.admin().inspect("job");
        return Stream.concat(lock.holders().stream(), lock.waiters().stream())
                .map(ClaimInfo::id)
                .toList();
    }

    @Test
    void standbyIsRejectedAndTokensIncreaseAfterDataLoss() throws Exception {
        try (PostgresPair pair = PostgresPair.startAsynchronous();
                LockClient locks = Locks.connect(pair.multiHostUrl(), OPTIONS)) {
            long token = tokenOf(locks, "job");
            assertThat(locks.admin().check().warnings())
                    .anyMatch(warning -> warning.contains("No standby is synchronous"));
            pair.stallStandby();
            for (LockOptions options : List.of(OPTIONS, OPTIONS.withAdminOnly())) {
                assertThatThrownBy(() -> Locks.connect(pair.standby().url(), options))
                        .isInstanceOf(LockUnavailableException.class)
                        .hasMessageContaining("Wrong server");
            }
            for (int i = 0; i < 100; i++) {
                token = tokenOf(locks, "job");
            }

            pair.failOver();
            long afterFailover = tokenOf(locks, "job");
            assertThat(afterFailover).isGreaterThan(token);

            try (LockClient afresh = connectAfterEmptyRestart(pair.standby())) {
                assertThat(tokenOf(afresh, "job")).isGreaterThan(afterFailover);
            }
        }
    }

    private static LockClient connectAfterEmptyRestart(PostgresServer server) {
        server.restartEmpty();
        return Locks.connect(server.url(), OPTIONS);
    }

    @Test
    void unreplicatedReleaseIsRetriedAfterFailover() throws Exception {
        try (PostgresPair pair = PostgresPair.startSynchronous();
                LockClient holder =
                        Locks.connect(pair.multiHostUrl() + "&options=-c%20statement_timeout=1000", OPTIONS)) {
            Hold hold = holder.lock("job").acquire(WAIT);
            pair.stallStandby();
            hold.close();
            String now = pair.primary().queryValue("SELECT now()");
            await().until(() ->
                    !pair.primary().queryValue(WAITING_AFTER.formatted(now)).equals("0"));

            pair.failOver();

            try (LockClient other = Locks.connect(pair.multiHostUrl(), OPTIONS)) {
                assertThat(tokenOf(other, "job")).isGreaterThan(hold.token());
            }
        }
    }

    @Test
    void synchronousStandbyOutageGrantsNothingAndLeaksNoSession() throws Exception {
        LockOptions shortTimeoutOptions = OPTIONS.withStoreTimeout(Duration.ofSeconds(2));
        try (PostgresPair pair =
                        PostgresPair.startSynchronous("synchronous_commit=local", "client_min_messages=error");
                LockClient locks = Locks.connect(pair.url(), shortTimeoutOptions);
                LockClient limited = Locks.connect(pair.url() + "&options=-c%20statement_timeout=1000", OPTIONS)) {
            Hold hold = limited.lock("passed on").acquire(WAIT);
            CompletableFuture<Hold> next = locks.lock("passed on").acquireAsync(Duration.ofMinutes(5));
            await().until(() -> pair.primary().queryValue(LISTENERS).equals("1"));
            pair.stallStandby();

            hold.close();
            Sandbox.together(
                    4,
                    i -> () -> assertThatThrownBy(() -> locks.lock("name " + i).tryAcquire())
                            .isInstanceOf(LockUnavailableException.class));
            // The server reports success when its own timeout ends the wait.
            assertThatThrownBy(() -> limited.lock("cancelled").tryAcquire())
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("standby has not confirmed");
            // The clients go on trying to release, so some session always waits. Each must go in its turn.
            String now = pair.primary().queryValue("SELECT now()");
            await().until(() ->
                    pair.primary().queryValue(WAITING_SINCE.formatted(now)).equals("0"));

            assertThat(next).isNotDone();

            pair.awaitStandby();
            next.get().close();
            assertThat(tokenOf(locks, "cancelled")).isPositive();
            assertThat(tokenOf(limited, "name 0")).isPositive();
        }
    }
}
