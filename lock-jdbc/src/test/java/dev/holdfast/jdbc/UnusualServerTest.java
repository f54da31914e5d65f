package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static dev.holdfast.jdbc.Sandbox.WAIT;
import static dev.holdfast.jdbc.Sandbox.exercise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.fixtures.MySqlServer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A server, a driver and a pool whose settings are all unusual at once. */
@Tag("slow")
class UnusualServerTest {
    private static final String DRIVER = "&useLocalSessionState=true&useLocalTransactionState=true&useAffectedRows=true"
            + "&compensateOnDuplicateKeyUpdateCounts=true&characterEncoding=GBK&maxRows=1&tinyInt1isBit=false"
            + "&autoReconnect=true&useCursorFetch=true&defaultFetchSize=1&jdbcCompliantTruncation=false"
            + "&connectionTimeZone=GMT-11&rewriteBatchedStatements=true&emptyStringsConvertToZero=false";

    @AutoClose
    private static MySqlServer server;

    @AutoClose
    private final Sandbox sandbox = new Sandbox(server);

    @BeforeAll
    static void startServer() throws SQLException {
        server = MySqlServer.start(
                "--log-bin=binlog",
                "--binlog-format=MIXED",
                "--autocommit=0",
                "--completion-type=CHAIN",
                "--transaction-isolation=READ-UNCOMMITTED",
                "--innodb-rollback-on-timeout",
                "--innodb-lock-wait-timeout=1",
                "--default-time-zone=+13:00",
                "--character-set-server=latin1",
                "--default-storage-engine=MyISAM",
                "--max-allowed-packet=1M",
                "--max-prepared-stmt-count=0",
                "--wait-timeout=20",
                "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE,PAD_CHAR_TO_FULL_LENGTH,NO_UNSIGNED_SUBTRACTION");
        server.execute(
                "SET GLOBAL sql_select_limit = 1",
                "SET GLOBAL sql_safe_updates = 1",
                "SET GLOBAL sql_auto_is_null = 1");
    }

    @ParameterizedTest
    @CsvSource({"optimistic, url", "optimistic, hikari", "pessimistic, url", "pessimistic, hikari"})
    void locksWorkWithUnusualServerSettings(String locking, String way) throws Exception {
        LockOptions options = LONG_TIMEOUTS.withLease(Duration.ofSeconds(4));
        LockClient client = sandbox.connect(locking, way, sandbox.url() + DRIVER, 12, options);
        LockClient otherClient = sandbox.connect(locking, "clean-up-after=500ms");

        exercise(client, otherClient);
        exercise(otherClient, client);
        Sandbox.runJob(client, otherClient, "nightly");
        if (locking.equals("optimistic")) {
            Sandbox.runContendedWorkload(sandbox.connect(locking, way, sandbox.url() + DRIVER, 12, LONG_TIMEOUTS));
        }
        try (var all = client.acquireAll(List.of("a", "A", "锁\\"), WAIT);
                Hold reader = client.readWriteLock("read").readLock().acquire(WAIT)) {
            assertThat(otherClient.lock("read").tryAcquire(options.lease())).isEmpty();
            assertThat(otherClient.admin().list("", 10)).hasSize(4);
        }
        waitUntilAsserted(
                () -> assertThat(sandbox.sql("SELECT name FROM holdfast_lock")).isEmpty());
    }

    @Test
    void fenceWorksWithUnusualServerSettings() throws Exception {
        DataSource pool = sandbox.pool(config -> config.setJdbcUrl(sandbox.url() + DRIVER));
        sandbox.sql("CREATE TABLE report (author VARCHAR(40)) ENGINE = InnoDB");

        JdbcFenceTest.write(pool, 2, "a");
        assertThatThrownBy(() -> JdbcFenceTest.write(pool, 1, "b")).isInstanceOf(LockLostException.class);
        assertThat(sandbox.sql("SELECT author FROM report")).containsExactly("a");
    }

    @ParameterizedTest
    @CsvSource({"binlog_format, STATEMENT", "sql_log_bin, 0"})
    void connectRejectsSettingsThatBreakReplication(String name, String value) {
        assertThatThrownBy(() -> sandbox.connect("optimistic", "sessionVariables=" + name + "=" + value))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining(name + " is");
    }

    @Test
    void connectRejectsSmallMaxAllowedPacket() throws Exception {
        server.execute("SET GLOBAL max_allowed_packet = 65536");
        try {
            assertThatThrownBy(() -> sandbox.connect("optimistic")).hasMessageContaining("max_allowed_packet");
        } finally {
            server.execute("SET GLOBAL max_allowed_packet = 1048576");
        }
    }
}
