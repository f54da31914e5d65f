package dev.holdfast.postgresql;

import static dev.holdfast.postgresql.Sandbox.WAIT;
import static dev.holdfast.postgresql.Sandbox.await;
import static dev.holdfast.postgresql.Sandbox.claim;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.fixtures.PgBouncer;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.ReleaseStatus;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.postgresql.ds.PGSimpleDataSource;

/** How waiters hear of their grants, and what calls cost. */
class PushTest {
    private static final String LISTENING = "query LIKE 'LISTEN%'";

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private final LockStore holder = sandbox.store(sandbox.url(), new TestContext("holder"));
    private final TestContext context = new TestContext("waiter");
    private final Claim waiting = claim("waiter-1", "job");

    PushTest() {
        holder.claim(claim("holder-1", "job"));
    }

    private boolean reliesOnPushes(LockStore store) {
        Duration askAgain = store.renew(List.of(waiting)).get(0).askAgainIn().orElseThrow();
        return askAgain.compareTo(Duration.ofSeconds(1)) > 0;
    }

    @Test
    void grantIsPushedToOwnClientAndNamespaceAfterListenerReconnects() throws SQLException {
        TestContext elsewhere = context.withNamespace("other");
        LockStore twin = sandbox.store(sandbox.url(), elsewhere);
        twin.claimAll(List.of(claim("waiter-0", "job"), waiting));
        LockStore store = sandbox.store(sandbox.url(), context);
        store.claim(waiting);
        await().until(() -> reliesOnPushes(store) && reliesOnPushes(twin));

        String listeners = " FROM pg_stat_activity WHERE datname = current_database() AND " + LISTENING;
        List<String> cutOff = sandbox.sql("SELECT pid, pg_terminate_backend(pid)" + listeners);
        await().untilAsserted(() ->
                assertThat(sandbox.sql("SELECT pid" + listeners)).hasSize(2).doesNotContainAnyElementsOf(cutOff));
        holder.release("job", "holder-1");

        await().until(() -> !context.grants.isEmpty());
        assertThat(context.grants)
                .containsExactly(Map.entry(
                        "waiter-1", store.renew(List.of(waiting)).get(0).token()));
        assertThat(elsewhere.grants).isEmpty();
    }

    @Test
    void missingNotificationsCausePollingAndWarning() throws IOException {
        WireProxy proxy = sandbox.own(new WireProxy(sandbox.server));
        LockStore store = sandbox.store(sandbox.urlVia(proxy.address()), context);
        store.claim(waiting);
        await().until(() -> reliesOnPushes(store));
        proxy.dropNotifications();

        await().until(() -> !reliesOnPushes(store)
                && store.warnings().stream().anyMatch(warning -> warning.contains("Notifications do not arrive")));
    }

    @Test
    void listenerReturnsConnectionWhenNoWaitersRemain() throws Exception {
        HikariDataSource pool = sandbox.pool(settings -> settings.setMaximumPoolSize(3));
        CompletableFuture<Hold> next = sandbox.connect(pool).lock("job").acquireAsync(WAIT);
        await().until(() -> sandbox.sessions(LISTENING) == 1);
        holder.release("job", "holder-1");
        next.get().close();

        await().until(() -> pool.getHikariPoolMXBean().getActiveConnections() == 0);
        for (int i = 0; i < 3; i++) {
            assertThat(Sandbox.sql(sandbox.own(pool.getConnection()), "SELECT pg_listening_channels()"))
                    .isEmpty();
        }
    }

    @Test
    @Tag("slow")
    void pgBouncerDisablesListenerAndErrorNamesPrepareThreshold() throws SQLException {
        PgBouncer pooler = sandbox.own(PgBouncer.start(sandbox.server));
        String url = sandbox.urlVia(pooler.address());
        LockStore store = sandbox.store(url, context);
        store.claim(waiting);
        for (int i = 0; i < 50; i++) {
            assertThat(reliesOnPushes(store)).isFalse();
        }
        assertThat(store.server()).endsWith("behind a pooler");
        assertThat(sandbox.sql(
                        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND " + LISTENING))
                .containsExactly("0");

        // Two clients prepare a statement of the same name in the one session that PgBouncer has used so far.
        PGSimpleDataSource preparing = new PGSimpleDataSource();
        preparing.setUrl(url + "&prepareThreshold=1");
        assertThatThrownBy(() -> {
                    for (int i = 0; i < 50; i++) {
                        PostgresLocks.connect(preparing).close();
                    }
                })
                .hasMessageContaining("prepareThreshold=0");
    }

    @Test
    void uncontendedLockAndBatchEachUseTwoRoundTrips() throws IOException {
        WireProxy proxy = sandbox.own(new WireProxy(sandbox.server));
        LockStore store = sandbox.store(sandbox.urlVia(proxy.address()) + "&clean-up-after=24h", context);
        for (int size : List.of(1, 500)) {
            List<Claim> claims = IntStream.range(0, size)
                    .mapToObj(i -> claim("waiter-" + i, "free " + i))
                    .toList();
            // The pool tests a connection that has been idle for half a second, which on a busy machine any may be.
            await().until(() -> {
                int before = proxy.roundTrips();
                assertThat(store.claimAll(claims)).allMatch(status -> status.token() > 0);
                assertThat(store.releaseAll(claims)).noneMatch(ReleaseStatus::wasAbsent);
                return proxy.roundTrips() - before == 2;
            });
        }
    }
}
