package dev.holdfast.postgresql.internal;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.ConnectionSource;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlExecutor;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.common.postgresql.PostgresErrors;
import dev.holdfast.jdbc.common.postgresql.PostgresSetup;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.postgresql.PGConnection;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;
import org.postgresql.util.PSQLWarning;
import org.postgresql.util.ServerErrorMessage;

/** Runs work on the primary, and recreates the schema if it was dropped. */
final class PostgresExecutor extends SqlExecutor {
    static final SqlTemplates SQL =
            SqlTemplates.parse(SqlTemplates.read(PostgresExecutor.class.getResourceAsStream("statements.sql")));

    /** The server's function that warns when a commit's wait for the standby is cancelled. Its text is translated. */
    private static final String STANDBY_WAIT = "SyncRepWaitForLSN";

    private final StoreContext context;
    private final Map<BorrowedConnection, Deadline> batchDeadlines = new ConcurrentHashMap<>();

    /** Until this deadline, a call that timed out may still be waiting for the synchronous standby. */
    private volatile Deadline cancelAbandonedUntil = Deadline.in(Duration.ZERO);

    PostgresExecutor(ConnectionSource source, StoreContext context) {
        super(source, PostgresErrors.INSTANCE, context);
        this.context = context;
    }

    /**
     * Throws on a standby, and returns true if no pooler is in between. A pooler reports a synthetic process id at
     * login.
     */
    static boolean isDirect(BorrowedConnection connection) throws SQLException {
        int session = connection
                .queryRows(
                        SQL.bind("session"),
                        row -> PostgresSetup.requirePrimary(row).getInt("pid"))
                .getFirst();
        return connection
                .unwrap(PGConnection.class)
                .filter(driverObject -> driverObject.getBackendPID() == session)
                .isPresent();
    }

    /**
     * Calls a procedure. A cancel or {@code statement_timeout} ends a commit's wait for the standby with success and a mere
     * warning, though a failover would lose that commit.
     */
    static <T> T call(BorrowedConnection connection, Query call, BorrowedConnection.RowReader<T> reader)
            throws SQLException {
        return connection
                .queryRows(call, row -> {
                    for (SQLWarning each = row.getStatement().getWarnings();
                            each != null;
                            each = each.getNextWarning()) {
                        if (isUnreplicated(each)) {
                            throw new SQLException(
                                    "The synchronous standby has not confirmed the commit", "57014", each);
                        }
                    }
                    return reader.read(row);
                })
                .getFirst();
    }

    /**
     * Calls a procedure whose arguments may not fit the socket's buffer. A socket's timeout does not end a write, so {@link
     * #endAbandonedCalls} does.
     */
    <T> T callWithBatch(BorrowedConnection connection, Query call, BorrowedConnection.RowReader<T> reader)
            throws SQLException {
        batchDeadlines.put(connection, context.deadline());
        try {
            return call(connection, call, reader);
        } finally {
            batchDeadlines.remove(connection);
        }
    }

    private static boolean isUnreplicated(SQLWarning warning) {
        ServerErrorMessage message =
                warning instanceof PSQLWarning driverObject ? driverObject.getServerErrorMessage() : null;
        return message == null || STANDBY_WAIT.equals(message.getRoutine());
    }

    int getLockTimeoutMillis() {
        return getLockTimeoutMillis(context.lease());
    }

    /**
     * Returns how long the server may wait for a locked row. No wait may outlast its caller by much, and the rows that it has
     * locked meanwhile must be free in time to renew such a lease.
     */
    int getLockTimeoutMillis(Duration lease) {
        return (int) Math.max(Math.min(context.timeout().toMillis() / 8, lease.toMillis() / 16), 1);
    }

    /**
     * Aborts overdue batches, and cancels this role's timed-out calls. While the synchronous standby is down, each such
     * call leaves a waiting session, and those would exhaust the server's connections.
     */
    void endAbandonedCalls() {
        for (BorrowedConnection each : batchDeadlines.keySet()) {
            // Inside the map's lock, so that the connection cannot go back to its pool meanwhile.
            batchDeadlines.computeIfPresent(each, (connection, deadline) -> {
                if (deadline.hasPassed()) {
                    connection.discard();
                }
                return deadline;
            });
        }
        if (!cancelAbandonedUntil.hasPassed()) {
            try {
                Query millis = Query.of(Long.toString(context.timeout().toMillis()));
                run(connection -> connection.update(SQL.bind("cancelAbandoned", millis)));
            } catch (StoreException unreachable) {
                // Foreground calls report the outage.
            }
        }
    }

    @Override
    public FailureKind recordFailure(BorrowedConnection connection, SQLException e) {
        FailureKind failure = super.recordFailure(connection, e);
        if (failure == FailureKind.DISCONNECTED) {
            cancelAbandonedUntil = Deadline.in(context.timeout().plusSeconds(3));
        }
        return failure;
    }

    /** The procedures apply the other settings themselves. A read inside a transaction could use a stale snapshot. */
    @Override
    protected void prepareConnection(BorrowedConnection connection, FailureKind last) throws SQLException {
        connection.enableAutoCommit();
        connection.expectNoTransaction(PostgresExecutor::isInTransaction);
        if (last == FailureKind.MISSING_TABLE && !context.adminOnly()) {
            PostgresSchema.prepare(connection);
        }
    }

    /** The only use of pgjdbc's internal {@code core} package. JDBC has no equivalent; {@code SettingsTest} pins it. */
    private static boolean isInTransaction(Connection connection) {
        try {
            return connection.isWrapperFor(BaseConnection.class)
                    && connection.unwrap(BaseConnection.class).getTransactionState() != TransactionState.IDLE;
        } catch (SQLException hidden) {
            return false;
        }
    }

    @Override
    protected Query getValidationQuery() {
        return SQL.bind("ping");
    }
}
