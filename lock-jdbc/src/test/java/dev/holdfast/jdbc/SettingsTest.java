package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static dev.holdfast.jdbc.Sandbox.WAIT;
import static dev.holdfast.jdbc.Sandbox.exercise;
import static dev.holdfast.jdbc.Sandbox.tokenOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.wall.WallConfig;
import com.alibaba.druid.wall.WallFilter;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Settings of a session, a driver or a pool either change nothing, or are refused by name. */
class SettingsTest {
    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private DataSource poolThatRuns(String statement) {
        return sandbox.pool(config -> config.setConnectionInitSql(statement));
    }

    @OnBothVariants
    void statementsCommitWhenServerAutoCommitIsOff(String locking) throws Exception {
        PlainPool pool = sandbox.own(new PlainPool(() -> {
            Connection connection = DriverManager.getConnection(sandbox.url() + "&useLocalSessionState=true");
            Sandbox.sql(connection, "SET autocommit = 0");
            return connection;
        }));
        LockClient otherClient = sandbox.connect(locking);
        LockClient client = sandbox.connect(locking, pool.dataSource());
        waitUntilAsserted(() -> assertThat(pool.lent).hasValue(0));
        pool.idle.pop().close();

        try (Hold hold = client.lock("job").acquire(WAIT)) {
            waitUntilAsserted(() -> assertThat(pool.lent).hasValue(locking.equals("optimistic") ? 0 : 1));
            pool.close();
            pool.idle.clear();
            assertThat(otherClient.lock("job").tryAcquire()).isEmpty();
        }
        exercise(client, otherClient);
    }

    @OnBothVariants
    void rowLimitsHideNoClaim(String locking) throws Exception {
        LockOptions options = LONG_TIMEOUTS.withLease(Duration.ofSeconds(5));
        LockClient limited = sandbox.connect(locking, poolThatRuns("SET sql_select_limit = 0"), options);
        LockClient capped = sandbox.connect(locking, "maxRows=1");

        exercise(limited, capped);
        Sandbox.runJob(limited, capped, "nightly");
        try (var both = limited.acquireAll(List.of("a", "b"), WAIT)) {
            assertThat(limited.admin().list("", 10)).hasSize(2);
            assertThat(capped.admin().list("", 10)).hasSize(2);
        }
    }

    @Test
    void readUncommittedPoolSeesNoDirtyRowsAndKeepsIsolationLevel() throws Exception {
        DataSource pool = sandbox.pool(config -> {
            config.setTransactionIsolation("TRANSACTION_READ_UNCOMMITTED");
            config.setMaximumPoolSize(1);
        });
        LockClient client = sandbox.connect("optimistic", pool);
        try (Hold hold = client.lock("job").acquire(WAIT);
                Connection operator = sandbox.connection()) {
            operator.setAutoCommit(false);
            Sandbox.sql(operator, "DELETE FROM holdfast_lock");

            assertThat(client.admin().inspect("job").holders()).hasSize(1);
        }
        try (Connection connection = pool.getConnection()) {
            assertThat(connection.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_READ_UNCOMMITTED);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "SET timestamp = 2000000000, timestamp",
        "SET SESSION TRANSACTION READ ONLY, transaction_read_only",
        "SET character_set_connection = utf16, character_set_connection"
    })
    void connectRejectsUnsafeSettingByName(String statement, String name) {
        for (String locking : List.of("optimistic", "pessimistic")) {
            assertThatThrownBy(() -> sandbox.connect(locking, poolThatRuns(statement)))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining(name);
        }
    }

    @Test
    void nonInnoDbTableIsRejectedWhereRowLocksAreRequired() throws Exception {
        DataSource pool = sandbox.pool(config -> {});
        sandbox.connect("pessimistic");
        JdbcFence.on(pool);
        sandbox.sql("ALTER TABLE holdfast_row ENGINE = MyISAM");
        sandbox.sql("ALTER TABLE holdfast_fence ENGINE = MyISAM");

        assertThatThrownBy(() -> sandbox.connect("pessimistic")).hasMessageContaining("holdfast_row uses MyISAM");
        assertThatThrownBy(() -> JdbcFence.on(pool)).hasMessageContaining("holdfast_fence uses MyISAM");
    }

    @OnBothVariants
    void locksWorkWithMariaDbDriver(String locking) throws Exception {
        String url = sandbox.url().replace("jdbc:mysql:", "jdbc:mariadb:").replace("DISABLED", "disable");
        LockClient client = sandbox.connect(locking, "hikari", url, 5, LONG_TIMEOUTS);

        exercise(client, sandbox.connect(locking));
        exercise(sandbox.connect(locking), client);
        Sandbox.runJob(client, sandbox.connect(locking), "nightly");
    }

    @Test
    void optimisticLocksAndFencePassDruidWallFilter() throws Exception {
        DataSource pool = wall();
        LockClient client = sandbox.connect("optimistic", pool, LONG_TIMEOUTS.withLease(Duration.ofSeconds(4)));
        LockClient otherClient = sandbox.connect("optimistic");

        exercise(client, otherClient);
        Sandbox.runContendedWorkload(sandbox.connect("optimistic", pool));
        Sandbox.runJob(client, otherClient, "nightly");
        try (var both = client.acquireAll(List.of("a", "b"), WAIT)) {
            assertThat(otherClient.lock("a").tryAcquire(Duration.ofSeconds(4))).isEmpty();
            assertThat(client.admin().list("", 10)).hasSize(2);
        }
        assertThat(client.admin().check().warnings()).hasSize(1);
        sandbox.sql("CREATE TABLE report (author VARCHAR(40))");
        JdbcFenceTest.write(pool, 2, "a");
        assertThatThrownBy(() -> JdbcFenceTest.write(pool, 1, "b")).isInstanceOf(LockLostException.class);
    }

    @Test
    void druidWallFilterRejectsPessimisticLocksBeforeRegistration() throws Exception {
        DataSource pool = wall();

        assertThatThrownBy(() -> sandbox.connect("pessimistic", pool))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContainingAll("wall filter", "optimistic");
        assertThat(tokenOf(sandbox.connect("optimistic", pool), "job")).isPositive();
    }

    @Test
    void wallFilterRejectionIsPermanentFailure() throws Exception {
        DruidDataSource pool = sandbox.druid(sandbox.url(), 4);
        WallFilter wall = new WallFilter();
        wall.setConfig(new WallConfig());
        wall.getConfig().setInsertAllow(false);
        pool.setProxyFilters(List.of(wall));
        sandbox.connect("optimistic");
        LockClient client = sandbox.connect("optimistic", pool);

        assertThatThrownBy(client.lock("job")::lock)
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("wall filter");
    }

    private DataSource wall() throws SQLException {
        DruidDataSource pool = sandbox.druid(sandbox.url(), 8);
        pool.setFilters("wall");
        return pool;
    }
}
