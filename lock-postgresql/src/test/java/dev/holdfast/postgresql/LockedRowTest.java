package dev.holdfast.postgresql;

import static dev.holdfast.postgresql.Sandbox.await;
import static dev.holdfast.postgresql.Sandbox.claim;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients that stall, and transactions that keep a row locked. */
class LockedRowTest {
    private static final Duration SHORT = Duration.ofSeconds(2);

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private final LockStore other = sandbox.store(sandbox.url(), new TestContext("other"));

    @Test
    void stallBetweenExecuteAndSyncBlocksNameForAtMostOneLease() throws Exception {
        WireProxy proxy = sandbox.own(new WireProxy(sandbox.server));
        LockStore stalling = sandbox.store(sandbox.urlVia(proxy.address()), new TestContext("a").withTimeout(SHORT));
        // Used just now, the pool's connection is lent without a test, which would be what stalls.
        await().ignoreExceptions().until(() -> stalling.inspect("job").holders().isEmpty());
        proxy.stallBeforeSync();
        assertThatThrownBy(() -> stalling.claim(Claim.of("a-1", "job", LockMode.EXCLUSIVE, SHORT, "stalling")))
                .isInstanceOf(StoreException.class);
        await().untilAsserted(() ->
                assertThat(sandbox.sql("SELECT id FROM holdfast.claim")).containsExactly("a-1"));

        Claim next = claim("other-1", "job");
        other.claim(next);
        await().until(() -> other.renew(List.of(next)).get(0).state() == ClaimStatus.State.HELD);
        assertThat(sandbox.sessions("query LIKE 'CALL holdfast.run%' AND xact_start < now() - interval '1 s'"))
                .as("sessions that still wait for their Sync")
                .isOne();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 1 FROM holdfast.lock WHERE name = 'stuck' FOR UPDATE",
                "DELETE FROM holdfast.lock WHERE name = 'stuck'",
                "DELETE FROM holdfast.queue WHERE name = 'stuck'"
            })
    void lockedRowFailsOnlyItsOwnNameInBatch(String lock) throws SQLException {
        LockStore store = sandbox.store(sandbox.url(), new TestContext("a").withTimeout(Duration.ofSeconds(4)));
        List<Claim> claims = List.of(claim("a-1", "before"), claim("a-2", "stuck"), claim("a-3", "then"));
        store.claimAll(claims);
        other.claim(claim("other-1", "stuck"));
        Connection operator = sandbox.transaction();
        Sandbox.sql(operator, lock);

        assertThat(store.renew(claims))
                .extracting(ClaimStatus::state)
                .containsExactly(ClaimStatus.State.HELD, ClaimStatus.State.FAILED, ClaimStatus.State.HELD);
        assertThat(store.releaseAll(claims))
                .extracting(status -> status.failure().isPresent())
                .containsExactly(false, true, false);
        assertThat(store.list("", 10)).extracting(LockInfo::name).containsExactly("stuck");

        operator.rollback();
        assertThat(store.release("stuck", "a-2")).isTrue();
    }

    @Test
    void uncommittedInsertFailsOnlyItsNameAndLeavesNoWaitingSession() throws SQLException {
        LockStore store = sandbox.store(sandbox.url(), new TestContext("a").withTimeout(Duration.ofSeconds(4)));
        Sandbox.sql(
                sandbox.transaction(),
                "INSERT INTO holdfast.lock VALUES ('', 'stuck', 1, false, NULL, false, '', now(), now())");

        assertThat(store.claimAll(List.of(claim("a-1", "stuck"), claim("a-2", "free"), claim("a-3", "free"))))
                .extracting(ClaimStatus::state)
                .containsExactly(ClaimStatus.State.FAILED, ClaimStatus.State.HELD, ClaimStatus.State.WAITING);
        assertThatThrownBy(() -> store.claim(claim("a-4", "stuck"))).isInstanceOf(StoreException.class);
        await().until(() -> sandbox.sessions("wait_event_type = 'Lock'") == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&options=-c%20statement_timeout=1000"})
    void rowLockWaitIsShorterThanLeaseAndStatementTimeout(String option) throws SQLException {
        LockStore store =
                sandbox.store(sandbox.url() + option, new TestContext("a").withTimeout(Duration.ofMinutes(2)));
        Duration lease = option.isEmpty() ? Duration.ofSeconds(10) : Duration.ofMinutes(5);
        List<Claim> claims = List.of(
                Claim.of("a-1", "before", LockMode.EXCLUSIVE, lease, "a"),
                Claim.of("a-2", "stuck", LockMode.EXCLUSIVE, lease, "a"));
        store.claimAll(claims);
        Sandbox.sql(sandbox.transaction(), "SELECT 1 FROM holdfast.lock WHERE name = 'stuck' FOR UPDATE");

        assertThat(store.renew(claims))
                .extracting(ClaimStatus::state)
                .containsExactly(ClaimStatus.State.HELD, ClaimStatus.State.FAILED);
    }

    /** The engine keeps a name out of shared batches for as long as its release fails. */
    @Test
    void releaseFailsWhileRowLockBlocksClaimInsert() throws SQLException {
        LockStore store = sandbox.store(sandbox.url(), new TestContext("a").withTimeout(Duration.ofSeconds(4)));
        other.claim(claim("other-1", "stuck"));
        Sandbox.sql(sandbox.transaction(), "SELECT 1 FROM holdfast.lock WHERE name = 'stuck' FOR UPDATE");

        assertThatThrownBy(() -> store.release("stuck", "a-1")).isInstanceOf(StoreException.class);
    }

    @Test
    void statementTimeoutOnLockedRowDoesNotHideAbsentClaim() throws SQLException {
        String url = sandbox.url() + "&options=-c%20statement_timeout=2000";
        LockStore store = sandbox.store(url, new TestContext("a").withTimeout(Duration.ofMinutes(2)));
        List<Claim> claims = List.of(claim("a-1", "lost"), claim("a-2", "stuck"));
        store.claimAll(claims);
        other.release("lost", "a-1");
        Sandbox.sql(sandbox.transaction(), "SELECT 1 FROM holdfast.lock WHERE name = 'stuck' FOR UPDATE");

        assertThat(store.releaseAll(claims).get(0).wasAbsent()).isTrue();
    }

    @Test
    void batchesInOppositeNameOrderDoNotDeadlock() throws Exception {
        Sandbox.together(4, thread -> () -> {
            for (int round = 0; round < 10; round++) {
                String ids = "other-" + thread + "-" + round + "-";
                List<Claim> claims = IntStream.range(0, 20)
                        .mapToObj(i -> claim(ids + i, "name " + (thread % 2 == 0 ? i : 19 - i)))
                        .toList();
                assertThat(other.claimAll(claims))
                        .allMatch(status -> status.failure().isEmpty());
                assertThat(other.renew(claims))
                        .allMatch(status -> status.failure().isEmpty());
                assertThat(other.releaseAll(claims))
                        .allMatch(status -> status.failure().isEmpty() && !status.wasAbsent());
            }
            return null;
        });
        assertThat(sandbox.server.readLog()).doesNotContain("deadlock detected");
    }
}
