package dev.holdfast.postgresql;

import static dev.holdfast.postgresql.Sandbox.WAIT;
import static dev.holdfast.postgresql.Sandbox.await;
import static dev.holdfast.postgresql.Sandbox.tokenOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.fixtures.PostgresServer;
import dev.holdfast.spi.LockStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No default of the server, the role or the pool changes what a lock does. */
class SettingsTest {
    private static final String ODD_NAME = "\u0000'\u9501\ud83d\udd12\\x00";

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "default_transaction_isolation = 'repeatable read'",
                "default_transaction_isolation = 'serializable'",
                "search_path = ''",
                "search_path = frozen, pg_catalog",
                "timezone = 'Pacific/Kiritimati'",
                "bytea_output = escape",
                "standard_conforming_strings = off",
                "lock_timeout = 1",
                "plpgsql.variable_conflict = use_column"
            })
    void databaseDefaultDoesNotAffectLocks(String setting) throws Exception {
        // As tools that freeze time for tests do.
        sandbox.sql("CREATE SCHEMA frozen; CREATE FUNCTION frozen.clock_timestamp() RETURNS timestamptz LANGUAGE sql"
                + " AS $$ SELECT timestamptz '2001-01-01 UTC' $$");
        LockClient defaultClient = sandbox.connect(sandbox.url());
        sandbox.sql("ALTER DATABASE " + sandbox.database + " SET " + setting);

        assertExclusion(defaultClient, sandbox.connect(sandbox.url()), sandbox.connect(sandbox.url()));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "preferQueryMode=simple",
                "binaryTransfer=false&prepareThreshold=1",
                "autosave=always&readOnly=true"
            })
    void driverOptionDoesNotAffectLocks(String options) throws Exception {
        assertExclusion(sandbox.connect(sandbox.url()), sandbox.connect(sandbox.url() + "&" + options));
    }

    @Test
    void databaseEncodingDoesNotAffectLocks() throws Exception {
        try (Sandbox latin = new Sandbox("ENCODING LATIN1 TEMPLATE template0")) {
            LockClient locks = latin.connect(latin.url());
            assertExclusion(locks, latin.connect(latin.url()));
            assertThat(locks.admin().forceRelease(ODD_NAME, ODD_NAME)).isFalse();
        }
    }

    @Test
    void pooledConnectionsWorkWithAnyDefaultsAndAreRestored() throws Exception {
        HikariDataSource pool = sandbox.pool(settings -> {
            settings.setMaximumPoolSize(1);
            settings.setAutoCommit(false);
            settings.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
            settings.addDataSourceProperty("options", "-c synchronous_commit=off -c search_path=shop");
        });
        assertExclusion(sandbox.connect(sandbox.url()), sandbox.connect(pool));

        try (Connection connection = pool.getConnection()) {
            assertThat(Sandbox.sql(
                            connection,
                            "SELECT current_setting(name) FROM unnest(ARRAY['transaction_isolation', 'synchronous_commit',"
                                    + " 'search_path', 'lock_timeout', 'enable_seqscan']) AS name"))
                    .containsExactly("serializable", "off", "shop", "0", "on");
        }
    }

    @Test
    void connectionInsideTransactionKeepsNoLockAndReadsNoStaleSnapshot() throws Exception {
        HikariDataSource pool = sandbox.pool(settings -> settings.setMaximumPoolSize(1));
        LockClient locks = sandbox.connect(pool);
        LockClient other = sandbox.connect(sandbox.url());

        leaveInTransaction(pool);
        assertThat(other.lock("theirs").tryAcquire().map(sandbox::own)).isPresent();
        assertThat(locks.admin().inspect("theirs").holders()).hasSize(1);

        leaveInTransaction(pool);
        assertThat(locks.lock("ours").tryAcquire().map(sandbox::own)).isPresent();
        assertThat(other.admin().inspect("ours").holders()).hasSize(1);
    }

    private static void leaveInTransaction(DataSource pool) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            Sandbox.sql(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
        }
    }

    @Test
    void readOnlyDatabaseIsRejected() throws SQLException {
        LockStore store = sandbox.store(sandbox.url(), new TestContext("a").withTimeout(Duration.ofSeconds(1)));
        sandbox.sql("ALTER DATABASE " + sandbox.database + " SET default_transaction_read_only = on");
        sandbox.sessions(
                "CASE WHEN datname = current_database() AND pid <> pg_backend_pid() THEN pg_terminate_backend(pid) END");

        await().untilAsserted(() -> assertThatThrownBy(() -> store.inspect("a")).hasMessageContaining("Wrong server"));
        assertThatThrownBy(() -> sandbox.connect(sandbox.url())).hasMessageContaining("Wrong server");
    }

    @Test
    @Tag("slow")
    void holdSurvivesCrashWhenSynchronousCommitIsOff() throws Exception {
        try (PostgresServer server = PostgresServer.start("synchronous_commit=off", "wal_writer_delay=10s");
                Sandbox crashing = new Sandbox(server, "")) {
            LockClient locks = crashing.connect(crashing.url());
            Hold hold = locks.lock("held").acquire(WAIT);
            long released = tokenOf(locks, "released");
            server.restart();

            LockClient other = crashing.connect(crashing.url());
            assertThat(other.lock("held").tryAcquire()).isEmpty();
            try (Hold next = other.lock("released").tryAcquire().orElseThrow()) {
                assertThat(next.token()).isGreaterThan(released);
            }
            hold.close();
        }
    }

    /** The clients take turns at one name. Tokens must rise, and ages keep to the server's real time. */
    private static void assertExclusion(LockClient... clients) throws Exception {
        AtomicInteger inside = new AtomicInteger();
        AtomicLong latest = new AtomicLong();
        Sandbox.together(2 * clients.length, i -> () -> {
            for (int turn = 0; turn < 10; turn++) {
                try (Hold hold = clients[i / 2].fairLock(ODD_NAME).acquire(WAIT)) {
                    assertThat(inside.incrementAndGet()).isOne();
                    assertThat(latest.getAndSet(hold.token())).isLessThan(hold.token());
                    assertThat(clients[i / 2].admin().inspect(ODD_NAME).holders())
                            .singleElement()
                            .satisfies(holder -> assertThat(holder.age()).isLessThan(WAIT));
                    inside.decrementAndGet();
                }
            }
            return null;
        });
    }
}
