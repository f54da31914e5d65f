package dev.holdfast.jdbc;

import static dev.holdfast.jdbc.Sandbox.WAIT;
import static dev.holdfast.jdbc.Sandbox.tokenOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.Locks;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.List;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JdbcFenceTest {
    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private final DataSource pool = sandbox.pool(config -> {});

    JdbcFenceTest() throws SQLException {
        sandbox.sql("CREATE TABLE report (author VARCHAR(40))");
    }

    static void write(DataSource pool, long token, String author) throws SQLException {
        JdbcFence fence = JdbcFence.on(pool);
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            fence.check(connection, "report", token);
            Sandbox.sql(connection, "INSERT INTO report VALUES (?)", author);
            connection.commit();
        }
    }

    @OnBothVariants
    void checkRejectsWriteOfProcessFrozenPastLease(String locking) throws Exception {
        LockClient successor = sandbox.connect(locking);
        ChildProcess first = sandbox.own(new ChildProcess(sandbox.url() + "&lease=4s&locking=" + locking));
        long stale = first.awaitToken();
        first.signal("STOP");

        try (Hold hold = successor.lock("job").acquire(WAIT)) {
            write(pool, hold.token(), "the successor");
        }
        first.signal("CONT");

        assertThat(first.write()).contains("refused token " + stale);
        assertThat(sandbox.sql("SELECT author FROM report")).containsExactly("the successor");
    }

    @Test
    void checkAcceptsTokensOfAnotherBackend() throws Exception {
        LockClient memory = sandbox.own(Locks.connect("memory:"));
        long earlier = tokenOf(memory, sandbox.database);
        long later = tokenOf(memory, sandbox.database);

        write(pool, earlier, "a");
        write(pool, later, "b");
        write(pool, later, "c");

        assertThatThrownBy(() -> write(pool, earlier, "d")).isInstanceOf(LockLostException.class);
        assertThat(sandbox.sql("SELECT author FROM report")).containsExactly("a", "b", "c");
    }

    @Test
    void checkComparesAll64BitsAndExactNames() throws Exception {
        JdbcFence fence = JdbcFence.on(pool);
        Connection connection = transaction();
        fence.check(connection, "a", Long.MAX_VALUE);

        assertThatThrownBy(() -> fence.check(connection, "a", Long.MAX_VALUE - 1))
                .isInstanceOf(LockLostException.class);
        for (String other : List.of("A", "a ", "á", "'; --", "🔒".repeat(128))) {
            fence.check(connection, other, 1);
        }
        assertThat(Sandbox.sql(connection, "SELECT 1 FROM holdfast_fence")).hasSize(6);
    }

    @Test
    void rollbackDiscardsRecordedToken() throws Exception {
        Connection connection = transaction();
        JdbcFence.on(pool).check(connection, "report", 9);
        connection.rollback();

        write(pool, 1, "a");
        assertThat(sandbox.number("SELECT token FROM holdfast_fence")).isOne();
    }

    @Test
    void checkSeesSuccessorDespiteStaleSnapshot() throws Exception {
        write(pool, 1, "a");
        Connection slow = transaction();
        assertThat(Sandbox.sql(slow, "SELECT token FROM holdfast_fence")).containsExactly("1");
        write(pool, 2, "b");

        assertThatThrownBy(() -> JdbcFence.on(pool).check(slow, "report", 1)).isInstanceOf(LockLostException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyCheckStrictlyRejectsSnapshotOlderThanLastHolder(boolean rowIsInSnapshot) throws Exception {
        JdbcFence fence = JdbcFence.on(pool);
        if (rowIsInSnapshot) {
            write(pool, 1, "a");
        }
        Connection early = transaction();
        Sandbox.sql(early, "SELECT author FROM report");
        write(pool, 2, "b");

        // The second time shows that a refusal records nothing which would let the transaction in.
        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(() -> fence.checkStrictly(early, "report", 3))
                    .isInstanceOf(SQLTransactionRollbackException.class)
                    .hasMessageContaining("snapshot");
        }
        assertThatThrownBy(() -> fence.checkStrictly(early, "report", 1)).isInstanceOf(LockLostException.class);
        fence.check(early, "report", 3);
        early.rollback();

        fence.checkStrictly(early, "report", 3);
        fence.checkStrictly(early, "report", 3);
        assertThat(Sandbox.sql(early, "SELECT author FROM report")).contains("b");
        early.commit();
        assertThat(sandbox.number("SELECT token FROM holdfast_fence WHERE resource = 'report'"))
                .isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void checkStrictlyRejectsSnapshotBetweenCommitsOfOneHold(boolean firstIsStrict) throws Exception {
        JdbcFence fence = JdbcFence.on(pool);
        Connection holder = transaction();
        write(pool, 5, "a");
        if (firstIsStrict) {
            fence.checkStrictly(holder, "report", 5);
            holder.commit();
        }
        Connection next = transaction();
        Sandbox.sql(next, "SELECT author FROM report");
        fence.checkStrictly(holder, "report", 5);
        holder.commit();

        assertThatThrownBy(() -> fence.checkStrictly(next, "report", 6))
                .isInstanceOf(SQLTransactionRollbackException.class);
        next.rollback();
        fence.checkStrictly(next, "report", 6);
    }

    @Test
    void checkStrictlyReadsCommittedDataAfterRowLockWait() throws Exception {
        JdbcFence fence = JdbcFence.on(pool);
        Connection slow = transaction();
        fence.checkStrictly(slow, "report", 1);
        Connection next = transaction();
        Future<List<String>> successor = Sandbox.start(() -> {
            fence.checkStrictly(next, "report", 2);
            return Sandbox.sql(next, "SELECT author FROM report");
        });
        sandbox.awaitStatement("INSERT INTO holdfast_fence");

        Sandbox.sql(slow, "INSERT INTO report VALUES ('a')");
        slow.commit();
        assertThat(successor.get()).containsExactly("a");
    }

    @Test
    void schemaResourceCreatesIdenticalTable() throws Exception {
        String columns =
                "SELECT CONCAT(column_name, column_type, is_nullable, column_key) FROM information_schema.columns"
                        + " WHERE table_schema = DATABASE() AND table_name = 'holdfast_fence' ORDER BY 1";
        JdbcFence.on(pool);
        List<String> created = sandbox.sql(columns);
        sandbox.sql("DROP TABLE holdfast_fence");
        try (InputStream file = JdbcFence.class.getResourceAsStream("mysql/fence-schema.sql")) {
            sandbox.sql(new String(file.readAllBytes(), UTF_8));
        }
        assertThat(sandbox.sql(columns)).hasSize(2).isEqualTo(created);
    }

    @Test
    void successorBlocksUntilCheckedTransactionEnds() throws Exception {
        write(pool, 1, "a");
        Connection slow = transaction();
        JdbcFence.on(pool).check(slow, "report", 1);
        Future<Object> successor = Sandbox.start(() -> {
            write(pool, 2, "c");
            return null;
        });
        sandbox.awaitStatement("INSERT INTO holdfast_fence");

        Sandbox.sql(slow, "INSERT INTO report VALUES ('b')");
        slow.commit();
        successor.get();
        assertThat(sandbox.sql("SELECT author FROM report")).containsExactly("a", "b", "c");
    }

    @Test
    void checkRejectsInvalidArgumentsAndAutoCommit() throws Exception {
        JdbcFence fence = JdbcFence.on(pool);
        Connection connection = transaction();

        for (String resource : List.of("", "x".repeat(513))) {
            assertThatThrownBy(() -> fence.check(connection, resource, 1)).hasMessageContaining("1 to 512 bytes");
        }
        assertThatThrownBy(() -> fence.check(connection, "\ud800", 1)).hasMessageContaining("well-formed Unicode");
        assertThatThrownBy(() -> fence.check(connection, "a", 0)).hasMessageContaining("positive");
        connection.setAutoCommit(true);
        assertThatThrownBy(() -> fence.check(connection, "a", 1)).hasMessageContaining("autocommit");
    }

    private Connection transaction() throws SQLException {
        Connection connection = sandbox.own(sandbox.connection());
        connection.setAutoCommit(false);
        return connection;
    }
}
