package dev.holdfast.postgresql;

import static dev.holdfast.postgresql.Sandbox.await;
import static dev.holdfast.postgresql.Sandbox.tokenOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FenceTest {
    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private final PostgresFence fence = PostgresFence.on(sandbox.pool(pool -> {}));

    @Test
    void checkRejectsLowerTokenAndAcceptsSameToken() throws Exception {
        LockClient memory = sandbox.own(Locks.connect("memory:"));
        long earlier = tokenOf(memory, sandbox.database);
        long later = tokenOf(memory, sandbox.database);
        Connection connection = sandbox.transaction();
        Sandbox.sql(connection, "SET search_path = ''");
        for (long token : List.of(earlier, later, later)) {
            fence.checkStrictly(connection, "report\u0000", token);
            connection.commit();
        }

        assertThatThrownBy(() -> fence.check(connection, "report\u0000", earlier))
                .isInstanceOf(LockLostException.class);
        connection.rollback();
        fence.check(connection, "report", earlier);
    }

    @Test
    void staleCheckBlocksUntilSuccessorCommitsAndThenFails() throws Exception {
        Connection successor = sandbox.transaction();
        Connection stale = sandbox.transaction();
        fence.check(successor, "report", 2);

        Sandbox.together(2, i -> () -> {
            if (i == 0) {
                assertThatThrownBy(() -> fence.check(stale, "report", 1)).isInstanceOf(LockLostException.class);
            } else {
                await().until(() -> sandbox.sessions("wait_event_type = 'Lock'") == 1);
                successor.commit();
            }
            return null;
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {Connection.TRANSACTION_REPEATABLE_READ, Connection.TRANSACTION_SERIALIZABLE})
    void checkRejectsSnapshotOlderThanAnyCommitOfLastHolder(int isolation) throws SQLException {
        Connection holder = sandbox.transaction();
        Connection next = sandbox.transaction();
        next.setTransactionIsolation(isolation);
        // The first commit makes the row, and the second leaves its token as it was.
        for (int commit = 0; commit < 2; commit++) {
            Sandbox.sql(next, "SELECT 1");
            fence.checkStrictly(holder, "report", 1);
            holder.commit();

            assertThatThrownBy(() -> fence.checkStrictly(next, "report", 2))
                    .isInstanceOf(SQLTransactionRollbackException.class)
                    .hasMessageContaining("snapshot is older");
            next.rollback();
        }
        fence.checkStrictly(next, "report", 2);
    }

    @Test
    void roleWithoutCreatePrivilegeGetsScriptNameAndItsGrantsSuffice() throws Exception {
        sandbox.sql("DROP SCHEMA holdfast CASCADE");
        String url = sandbox.urlOfPlainRole();
        DataSource plain = sandbox.pool(pool -> pool.setJdbcUrl(url));
        String path = "dev/holdfast/jdbc/common/postgresql/fence-schema.sql";
        assertThatThrownBy(() -> PostgresFence.on(plain))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining(path);

        String file = Files.readString(Path.of("../lock-jdbc-common/src/main/resources", path));
        sandbox.sql(file);
        for (String line :
                file.lines().filter(each -> each.startsWith("--   GRANT")).toList()) {
            sandbox.sql(line.substring(2).replace("TO app", "TO " + sandbox.database));
        }
        try (Connection connection = plain.getConnection()) {
            connection.setAutoCommit(false);
            PostgresFence.on(plain).checkStrictly(connection, "report", 5);
            connection.commit();
        }
        assertThat(sandbox.sql("SELECT token FROM holdfast.fence")).containsExactly("5");
    }
}
