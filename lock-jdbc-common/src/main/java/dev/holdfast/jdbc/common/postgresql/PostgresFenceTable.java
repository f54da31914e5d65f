package dev.holdfast.jdbc.common.postgresql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.jdbc.common.DatabaseSetup;
import dev.holdfast.jdbc.common.Fence;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * The fence's table on PostgreSQL. Every check writes the resource's row, and the server refuses to write a row that is
 * newer than the transaction's snapshot. So every check is strict.
 */
public final class PostgresFenceTable implements Fence.Table {
    private static final String FILE = "dev/holdfast/jdbc/common/postgresql/fence-schema.sql";

    private PostgresFenceTable() {}

    /** Creates the table if it is missing, and throws {@link IllegalArgumentException} on another product. */
    public static Fence.Table open(DatabaseSetup setup) {
        String script = SqlTemplates.read(PostgresFenceTable.class.getResourceAsStream("/" + FILE));
        return setup.initialize(PostgresErrors.INSTANCE, PostgresSetup::identify, (connection, _) -> {
            PostgresSetup.install(
                    connection, PostgresSetup.SQL.bind("hasFence"), script, FILE + " from the lock-jdbc-common jar");
            return new PostgresFenceTable();
        });
    }

    @Override
    public long raise(Connection connection, byte[] resource, long token) throws SQLException {
        Query query = PostgresSetup.SQL.bind("raiseFence", resource, token);
        try (PreparedStatement statement = connection.prepareStatement(query.text());
                ResultSet row = query.bindTo(statement).executeQuery()) {
            row.next();
            return row.getLong(1);
        } catch (SQLException e) {
            // The driver has one class for all its exceptions.
            throw Fence.SERIALIZATION_FAILURE.equals(e.getSQLState())
                    ? Fence.newStaleSnapshotException(new String(resource, UTF_8), e)
                    : e;
        }
    }

    @Override
    public Fence.StrictCheckResult raiseStrictly(Connection connection, byte[] resource, long token)
            throws SQLException {
        return new Fence.StrictCheckResult(raise(connection, resource, token), true);
    }
}
