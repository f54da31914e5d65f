package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static dev.holdfast.jdbc.Sandbox.WAIT;
import static dev.holdfast.jdbc.Sandbox.awaitWaiters;
import static dev.holdfast.jdbc.Sandbox.exercise;
import static dev.holdfast.jdbc.Sandbox.tokenOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the application, the operator and the server's settings may do to either variant. */
class EnvironmentTest {
    private static final String SETTINGS =
            "SHOW SESSION VARIABLES WHERE Variable_name IN ('autocommit', 'wait_timeout',"
                    + " 'innodb_lock_wait_timeout', 'transaction_isolation', 'tx_isolation', 'max_execution_time',"
                    + " 'max_statement_time')";

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    @ParameterizedTest
    @CsvSource({"optimistic, true", "optimistic, false", "pessimistic, true", "pessimistic, false"})
    void connectionsAreReturnedWithOriginalSettings(String locking, boolean autoCommit) throws Exception {
        Callable<Connection> factory = () -> {
            Connection connection = sandbox.connection();
            Sandbox.sql(connection, "SET wait_timeout = 777, innodb_lock_wait_timeout = 66");
            connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            connection.setNetworkTimeout(Runnable::run, 55_000);
            connection.setAutoCommit(autoCommit);
            return connection;
        };
        List<String> originalSettings = settingsOf(sandbox.own(factory.call()));
        PlainPool pool = sandbox.own(new PlainPool(factory));

        try (LockClient client = sandbox.connect(locking, pool.dataSource())) {
            exercise(client, sandbox.connect(locking));
        }

        waitUntilAsserted(() -> assertThat(pool.lent).hasValue(0));
        assertThat(pool.idle).isNotEmpty().allSatisfy(connection -> {
            assertThat(settingsOf(connection)).isEqualTo(originalSettings);
            assertThat(Sandbox.sql(connection, "SELECT RELEASE_ALL_LOCKS()")).containsExactly("0");
            // The server refuses this inside a transaction.
            Sandbox.sql(connection, "SET TRANSACTION READ WRITE");
        });
    }

    private static List<String> settingsOf(Connection connection) throws SQLException {
        List<String> settings =
                new ArrayList<>(List.of(connection.getAutoCommit() + " " + connection.getNetworkTimeout()));
        for (var rows = connection.createStatement().executeQuery(SETTINGS); rows.next(); ) {
            settings.add(rows.getString(1) + "=" + rows.getString(2));
        }
        return settings;
    }

    @OnBothVariants
    void lockStatementsNeverJoinCallerTransaction(String locking) throws Exception {
        sandbox.sql("CREATE TABLE work (n INT)");
        Connection transaction = sandbox.own(sandbox.connection());
        transaction.setAutoCommit(false);
        Sandbox.sql(transaction, "INSERT INTO work VALUES (1)");
        // As a transaction manager's data source does, this gives a thread the connection of its transaction.
        Thread caller = Thread.currentThread();
        PlainPool others = sandbox.own(new PlainPool(sandbox::connection));
        DataSource bound = PlainPool.proxy(
                DataSource.class,
                (proxy, method, arguments) -> method.getName().equals("getConnection")
                                && Thread.currentThread().equals(caller)
                        ? transaction
                        : PlainPool.forward(others.dataSource(), method, arguments));

        JdbcFence.on(bound);
        try (Hold hold = sandbox.connect(locking, bound).lock("job").acquire(WAIT)) {
            transaction.rollback();
            assertThat(sandbox.connect(locking).lock("job").tryAcquire()).isEmpty();
        }
        assertThat(sandbox.sql("SELECT n FROM work")).isEmpty();
    }

    @OnBothVariants
    void timeZoneCollationAndDriverOptionsDoNotAffectLocks(String locking) throws Exception {
        sandbox.sql("ALTER DATABASE " + sandbox.database + " CHARACTER SET latin1 COLLATE latin1_swedish_ci");
        LockClient east = sandbox.connect(
                locking,
                "useAffectedRows=true&characterEncoding=ISO8859_1",
                "sessionVariables=time_zone='%2B13:00',sql_mode='ANSI,NO_BACKSLASH_ESCAPES',sql_safe_updates=1");
        LockClient west = sandbox.connect(
                locking, "useServerPrepStmts=false", "sessionVariables=time_zone='-12:00',sql_mode='TRADITIONAL'");

        exercise(east, west);
        exercise(west, east);
        List<Hold> holds = new ArrayList<>();
        for (String name : List.of("a", "A", "a ", "á", "锁", "鎖", "\\'")) {
            holds.add(east.lock(name).tryAcquire().orElseThrow());
            assertThat(west.lock(name).tryAcquire()).isEmpty();
            assertThat(west.admin().inspect(name).holders().get(0).age()).isLessThan(WAIT);
        }
        holds.forEach(Hold::close);
    }

    /** Some of these names' bytes are not text in GBK, and the server must not take them for it. */
    @OnBothVariants
    void multiByteEncodingPreservesNames(String locking) throws Exception {
        LockClient plain = sandbox.connect(locking);
        LockClient chinese = sandbox.connect(locking, "characterEncoding=GBK");

        for (String name : List.of("锁", "锁'", "锁\\", "🔒")) {
            Hold blocker = plain.lock(name).acquire(WAIT);
            CompletableFuture<Hold> waiter =
                    chinese.readWriteLock(name).readLock().acquireAsync(WAIT);
            awaitWaiters(plain, name, 1);
            blocker.close();
            waiter.get().close();

            var both = chinese.readWriteLock(name);
            assertThat(both.writeLock().tryLock() && both.readLock().tryLock()).isTrue();
            both.writeLock().unlock();
            plain.readWriteLock(name).readLock().acquire(WAIT).close();
            assertThat(plain.lock(name).tryAcquire()).isEmpty();
            assertThat(chinese.admin().inspect(name).holders()).hasSize(1);
            both.readLock().unlock();
        }
    }

    @OnBothVariants
    void droppedConnectionsAreReplacedWithinSingleAttempt(String locking) throws Exception {
        LockClient client = sandbox.connect(locking);
        for (int round = 0; round < 3; round++) {
            client.acquireAll(List.of("a", "b", "c"), WAIT).close();
            sandbox.killConnections();
            assertThat(client.lock("job").tryAcquire()).hasValueSatisfying(Hold::close);
        }
    }

    @OnBothVariants
    void rowLockTimeoutOnExternalTransactionIsRetried(String locking) throws Exception {
        LockClient client = sandbox.connect(locking, "lease=5s", "sessionVariables=innodb_lock_wait_timeout=1");
        long token = tokenOf(client, "job");
        Connection operator = sandbox.own(sandbox.connection());
        operator.setAutoCommit(false);
        Sandbox.sql(operator, "SELECT name FROM holdfast_lock FOR UPDATE");

        Future<Long> next = Sandbox.start(() -> {
            try (Hold hold = client.lock("job").tryAcquire().orElseThrow()) {
                return hold.token();
            }
        });
        sandbox.awaitStatement("INSERT INTO holdfast_lock");
        Sandbox.sql(operator, "DO SLEEP(3.5)");
        operator.rollback();

        assertThat(next.get()).isGreaterThan(token);
    }

    @OnBothVariants
    void deletedRowsAndTablesAreRecreated(String locking) throws Exception {
        LockClient client = sandbox.connect(locking);
        long token = tokenOf(client, "job");

        List<String> tables = sandbox.sql("SHOW TABLES");
        for (String table : tables) {
            for (String command : List.of("DELETE FROM ", "DROP TABLE ")) {
                sandbox.sql(command + table);
                long next = tokenOf(client, "job");
                assertThat(next).as(command + table).isGreaterThan(token);
                token = next;
            }
        }
        assertThat(sandbox.sql("SELECT locking FROM holdfast_namespace")).containsExactly(locking);
        assertThat(sandbox.sql("SHOW TABLES")).isEqualTo(tables);
    }

    @OnBothVariants
    void cleanUpKeepsHeldLocksAndTokensIncreaseAfterClockStepsBack(String locking) throws Exception {
        LockClient client = sandbox.connect(locking, "clean-up-after=200ms");
        long token = 0;
        try (Hold held = client.lock("held").acquire(WAIT)) {
            for (int i = 0; i < 600; i++) {
                token = tokenOf(client, "name" + i);
            }
            String table = locking.equals("optimistic") ? "holdfast_lock" : "holdfast_row";
            waitUntilAsserted(
                    () -> assertThat(sandbox.sql("SELECT name FROM " + table)).containsExactly("held"));
            assertThat(sandbox.connect(locking).lock("held").tryAcquire()).isEmpty();
        }

        PlainPool pool = sandbox.own(new PlainPool(sandbox::connection));
        LockClient inThePast = sandbox.connect(locking, pool.dataSource());
        waitUntilAsserted(() -> assertThat(pool.lent).hasValue(0));
        Sandbox.sql(pool.idle.getFirst(), "SET timestamp = 1000000000");
        assertThat(tokenOf(inThePast, "name599")).isGreaterThan(token);
    }
}
