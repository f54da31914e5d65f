package dev.holdfast.postgresql.internal;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.common.postgresql.PostgresSetup;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreContext;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/** Marks as rows, each read or raised in one round trip. */
final class PostgresMarks implements Marks {
    private final PostgresExecutor database;
    private final StoreContext context;
    private final byte[] namespace;

    PostgresMarks(PostgresExecutor database, StoreContext context) {
        this.database = database;
        this.context = context;
        namespace = SqlTemplates.toBytes(context.namespace());
    }

    @Override
    public Mark read(String key) {
        Deadline deadline = context.deadline();
        Query query = PostgresExecutor.SQL.bind("readMark", namespace, SqlTemplates.toBytes(key));
        return database.runOrElse(
                        deadline, Optional.<Mark>empty(), connection -> Optional.of(select(connection, query)))
                .orElseGet(() -> database.run(
                        deadline, connection -> select(connection, PostgresExecutor.SQL.bind("readNoMark"))));
    }

    private static Mark select(BorrowedConnection connection, Query query) throws SQLException {
        return connection
                .queryRows(query, row -> readMark(PostgresSetup.requirePrimary(row)))
                .getFirst();
    }

    /** Not retried in doubt: the retry would return its own value, which looks like another client's raise. */
    @Override
    public Mark raise(String key, long value, Duration retention) {
        Query call = PostgresExecutor.SQL.bind(
                "raiseMark",
                namespace,
                SqlTemplates.toBytes(key),
                value,
                retention.toMillis(),
                database.getLockTimeoutMillis());
        return database.runUnlessInDoubt(
                context.deadline(), connection -> PostgresExecutor.call(connection, call, PostgresMarks::readMark));
    }

    private static Mark readMark(ResultSet row) throws SQLException {
        return Mark.of(row.getLong(1), Instant.EPOCH.plus(row.getLong(2), ChronoUnit.MICROS));
    }
}
