package dev.holdfast.postgresql.internal;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.SqlStore;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.common.postgresql.PostgresSetup;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.util.Optional;

/** Creates the schema {@code holdfast} if it is missing, and rejects an unsafe or unsupported one. */
final class PostgresSchema {
    private static final int LAYOUT = 1;
    private static final String FILE = "dev/holdfast/postgresql/schema.sql";

    private PostgresSchema() {}

    /** Safe for concurrent clients. Only reads if the schema is complete. */
    static void prepare(BorrowedConnection connection) throws SQLException {
        requireKnownLayout(connection);
        String script = SqlTemplates.read(PostgresSchema.class.getResourceAsStream("/" + FILE));
        PostgresSetup.install(
                connection, PostgresExecutor.SQL.bind("complete"), script, FILE + " from the lock-postgresql jar");
        Optional<String> unlogged =
                connection.queryFirst(PostgresExecutor.SQL.bind("unlogged"), row -> row.getString(1));
        if (unlogged.isPresent()) {
            throw StoreException.permanentFailure(
                    "A crash would forget locks that are held, since a table is UNLOGGED. Run: ALTER TABLE holdfast."
                            + unlogged.get() + " SET LOGGED",
                    null);
        }
    }

    static void requireKnownLayout(BorrowedConnection connection) throws SQLException {
        if (!connection.queryBoolean(PostgresExecutor.SQL.bind("hasState"))) {
            return;
        }
        int layout = connection
                .queryFirst(PostgresExecutor.SQL.bind("layout"), row -> row.getInt(1))
                .orElse(LAYOUT);
        SqlStore.requireLayout(layout, LAYOUT);
    }
}
