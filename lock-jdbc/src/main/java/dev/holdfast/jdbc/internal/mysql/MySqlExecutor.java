package dev.holdfast.jdbc.internal.mysql;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.ConnectionSource;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlExecutor;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;

/** Runs work on MySQL, and recreates the lock tables if they were dropped. */
public final class MySqlExecutor extends SqlExecutor {
    private final MySqlSchema schema;
    private final ServerInfo server;
    private final boolean splitsReads;

    MySqlExecutor(
            ConnectionSource source, MySqlSchema schema, ServerInfo server, boolean splitsReads, StoreContext context) {
        super(source, MySqlErrors.INSTANCE, context);
        this.schema = schema;
        this.server = server;
        this.splitsReads = splitsReads;
    }

    /** Throws unless the server is the primary and autocommit is on. For work whose statements do not check that. */
    public void requireUsable(BorrowedConnection connection) throws SQLException {
        connection.queryRows(
                MySqlSchema.getServerStateQuery(connection), BorrowedConnection::requirePrimaryAndAutoCommit);
    }

    /** Translates a failure from outside {@link #run}. If a table is missing, recreates it first. */
    public StoreException recreateTablesAndTranslate(SQLException failure, Deadline deadline) {
        if (MySqlErrors.INSTANCE.classify(failure) != FailureKind.MISSING_TABLE) {
            return MySqlErrors.INSTANCE.translate(failure);
        }
        run(deadline, connection -> {
            connection.forceAutoCommit();
            schema.prepare(connection);
            return connection;
        });
        return StoreException.transientFailure("A lock table was missing, and has been recreated", failure);
    }

    @Override
    protected void prepareConnection(BorrowedConnection connection, FailureKind previousFailure) throws SQLException {
        if (previousFailure == FailureKind.MANUAL_COMMIT || previousFailure == FailureKind.MISSING_TABLE) {
            connection.forceAutoCommit();
        } else {
            connection.expectNoTransaction(MySqlSession::isInTransaction);
        }
        connection.enableAutoCommit();
        if (server.readsUncommitted()) {
            SqlTemplates sql = MySqlProbes.SQL;
            connection.overrideSetting(sql.bind("readCommitted"), sql.bind("readUncommitted"));
        }
        if (previousFailure == FailureKind.MISSING_TABLE) {
            schema.prepare(connection);
        }
    }

    @Override
    protected Query getValidationQuery() {
        return MySqlProbes.SQL.bind("ping");
    }

    @Override
    public BorrowedConnection borrow(Deadline deadline, boolean nothingSent) {
        BorrowedConnection connection = super.borrow(deadline, nothingSent);
        connection.setLockingReads(splitsReads);
        return connection;
    }
}
