package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.jdbc.internal.mysql.MySqlSession;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Fails if an upgrade changes Connector/J's internal session classes, which would silently disable the check. */
class MySqlSessionTest {
    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    @Test
    void isInTransactionDetectsTransactionStartedBySql() throws SQLException {
        try (Connection connection = sandbox.connection()) {
            assertThat(MySqlSession.isInTransaction(connection)).isFalse();
            Sandbox.sql(connection, "START TRANSACTION");
            assertThat(MySqlSession.isInTransaction(connection)).isTrue();
            Sandbox.sql(connection, "ROLLBACK");
            assertThat(MySqlSession.isInTransaction(connection)).isFalse();
        }
    }
}
