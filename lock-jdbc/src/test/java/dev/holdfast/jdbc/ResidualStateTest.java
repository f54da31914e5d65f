package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static dev.holdfast.jdbc.Sandbox.WAIT;
import static dev.holdfast.jdbc.Sandbox.tokenOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockAdmin;
import dev.holdfast.LockClient;
import dev.holdfast.LockMode;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.MySqlServer;
import dev.holdfast.jdbc.internal.MySqlProvider;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Transactions, tables and claims that someone has left behind. */
class ResidualStateTest {
    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private Connection deleteWithoutCommit(String name) throws SQLException {
        Connection operator = sandbox.own(sandbox.connection());
        operator.setAutoCommit(false);
        Sandbox.sql(operator, "DELETE FROM holdfast_lock WHERE namespace = '' AND name = ?", name);
        return operator;
    }

    @Test
    void cleanUpBehindBlockedClaimDoesNotBlockOtherNames() throws Exception {
        DataSource pool = sandbox.pool(config -> config.setTransactionIsolation("TRANSACTION_REPEATABLE_READ"));
        LockClient client = sandbox.connect("optimistic", pool);
        LockClient other = sandbox.connect("optimistic", pool, LONG_TIMEOUTS.withStoreTimeout(Duration.ofSeconds(5)));
        tokenOf(client, "idle");
        tokenOf(client, "x");
        Connection operator = deleteWithoutCommit("x");
        Future<Long> stuck = Sandbox.start(() -> tokenOf(client, "x"));
        sandbox.awaitStatement("INSERT INTO holdfast_lock");

        sandbox.connect("optimistic", "clean-up-after=200ms");
        sandbox.awaitStatement("UPDATE holdfast_namespace");

        assertThat(other.lock("other").tryAcquire()).hasValueSatisfying(Hold::close);
        operator.rollback();
        stuck.get();
    }

    @ParameterizedTest
    @ValueSource(strings = {"url", "hikari"})
    @Tag("slow")
    void callsOnLockedRowDoNotAccumulateOnServer(String way) throws Exception {
        LockClient client = sandbox.connect(
                "optimistic", way, sandbox.url(), 8, LONG_TIMEOUTS.withStoreTimeout(Duration.ofSeconds(2)));
        tokenOf(client, "x");
        Connection operator = deleteWithoutCommit("x");

        for (int attempt = 0; attempt < 3; attempt++) {
            assertThatThrownBy(() -> client.lock("x").tryAcquire()).isInstanceOf(LockUnavailableException.class);
        }

        assertThat(sandbox.sql(
                        "SELECT id FROM information_schema.processlist WHERE db = ? AND info REGEXP ?",
                        sandbox.database,
                        "^(INSERT INTO|UPDATE) holdfast_lock"))
                .hasSizeLessThan(3);
        operator.rollback();
        tokenOf(client, "x");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SET autocommit = 0", "START TRANSACTION"})
    void connectionIsNeverReturnedInsideTransaction(String statement) throws Exception {
        String url = sandbox.url() + "&useLocalSessionState=true";
        PlainPool pool = sandbox.own(new PlainPool(() -> DriverManager.getConnection(url)));
        // This lends its connections in turn, so that a second try gets another.
        DataSource inTurn = PlainPool.proxy(DataSource.class, (proxy, method, arguments) -> {
            if (method.getName().equals("getConnection") && pool.idle.size() > 1) {
                pool.idle.addLast(pool.idle.pop());
            }
            return PlainPool.forward(pool.dataSource(), method, arguments);
        });
        LockClient client = sandbox.connect("optimistic", inTurn);
        waitUntilAsserted(() -> assertThat(pool.lent).hasValue(0));
        Connection spoilt = sandbox.own(DriverManager.getConnection(url));
        Sandbox.sql(spoilt, statement);
        pool.idle.addLast(spoilt);

        try (Hold hold = client.lock("job").acquire(WAIT)) {
            // The server refuses this inside a transaction.
            Sandbox.sql(spoilt, "SET TRANSACTION READ WRITE");
            spoilt.close();
            assertThat(sandbox.connect("optimistic").lock("job").tryAcquire()).isEmpty();
        }
    }

    @Test
    void expiredClaimIsLostBeforeServerDropsIt() throws Exception {
        PlainPool pool = sandbox.own(new PlainPool(sandbox::connection));
        List<LockStore> stores = new ArrayList<>();
        sandbox.own(Locks.connect(
                context -> {
                    stores.add(MySqlProvider.newPessimisticFactory(pool.dataSource(), 4)
                            .open(context));
                    return stores.get(0);
                },
                LONG_TIMEOUTS));
        // The server rounds this lease up to a second.
        Claim claim = Claim.of("some-id", "job", LockMode.EXCLUSIVE, Duration.ofMillis(100), "test");
        assertThat(stores.get(0).claim(claim).state()).isEqualTo(ClaimStatus.State.HELD);

        Thread.sleep(150);

        assertThat(stores.get(0).release("job", claim.id())).isFalse();
    }

    @Test
    void similarlyNamedTablesDoNotFailValidation() throws Exception {
        sandbox.sql("CREATE TABLE holdfast_fence_backup (n INT) ENGINE = MyISAM");
        sandbox.sql("CREATE VIEW holdfast_rows AS SELECT 1");

        JdbcFence.on(sandbox.pool(config -> {}));
        assertThat(tokenOf(sandbox.connect("pessimistic"), "job")).isPositive();
    }

    @Test
    @Tag("slow")
    void adminOnlyClientInspectsOptimisticLocksOnReadOnlyServer() throws Exception {
        Sandbox alone = sandbox.own(new Sandbox(sandbox.own(MySqlServer.start())));
        try (Hold hold = alone.connect("optimistic", "lease=1h").lock("job").acquire(WAIT)) {
            alone.server.execute("SET GLOBAL read_only = ON");
            LockAdmin admin = alone.own(Locks.connect(alone.url(), LONG_TIMEOUTS.withAdminOnly()))
                    .admin();

            assertThat(admin.list("", 10)).hasSize(1);
            assertThat(admin.inspect("job").holders()).hasSize(1);
            assertThat(admin.inspect("other").holders()).isEmpty();
            alone.server.execute("SET GLOBAL read_only = OFF");
        }
    }
}
