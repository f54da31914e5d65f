package dev.holdfast.jdbc.internal.mysql;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.SharedLogger;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.lang.System.Logger.Level;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The marks of one namespace and variant; see {@code marks.sql}. The first raise creates the table, so a client that
 * only locks needs no privilege on it.
 */
final class MySqlMarks implements Marks {
    private static final String TABLE = "holdfast_mark";

    /** A mark's row, which is all zeros if there is none, and the time of the read. Times are in microseconds. */
    private record Row(long value, long expiryMicros, long nowMicros) {
        static Row read(ResultSet row) throws SQLException {
            return new Row(
                    BorrowedConnection.requirePrimaryAndAutoCommit(row).getLong(1), row.getLong(2), row.getLong(3));
        }

        Mark mark() {
            return Mark.of(expiryMicros > nowMicros ? value : 0, Instant.EPOCH.plus(nowMicros, ChronoUnit.MICROS));
        }
    }

    private final MySqlExecutor database;
    private final SqlTemplates sql;
    private final StoreContext context;
    private final byte[] namespace;
    private final String locking;

    private final AtomicBoolean hasRaised = new AtomicBoolean();

    MySqlMarks(MySqlExecutor database, LockingVariant variant, StoreContext context) {
        this.database = database;
        this.context = context;
        sql = SqlFiles.load("marks");
        namespace = SqlTemplates.toBytes(context.namespace());
        locking = variant.label();
    }

    @Override
    public Mark read(String key) {
        return database.run(connection -> {
            Optional<Row> row = readIfTableExists(connection, key);
            return (row.isPresent() ? row.get() : readServerTime(connection)).mark();
        });
    }

    /**
     * Not retried after a lost response: the retry would return its own value, which looks like another client's raise.
     */
    @Override
    public Mark raise(String key, long value, Duration retention) {
        Deadline deadline = context.deadline();
        Mark before = database.runUnlessInDoubt(deadline, connection -> {
            while (true) {
                Optional<Row> row = readIfTableExists(connection, key);
                if (row.isEmpty()) {
                    // A privileged user could create the table on a replica, which would then differ from its primary.
                    database.requireUsable(connection);
                    MySqlSchema.requireTable(connection, TABLE);
                } else if (tryRaise(connection, key, row.get(), value, retention)) {
                    return row.get().mark();
                }
            }
        });
        if (!hasRaised.getAndSet(true)) {
            sweepOneBatch(deadline.halfway());
        }
        return before;
    }

    /** A short-lived client, such as a cron job, exits before the first periodic clean-up. */
    private void sweepOneBatch(Deadline deadline) {
        try {
            database.runOrElse(deadline, List.of(), connection -> deleteAfter(connection, ""));
        } catch (StoreException e) {
            SharedLogger.LOGGER.log(Level.DEBUG, "Could not sweep the marks", e);
        }
    }

    /**
     * Returns false if the row changed since it was read, or the server is not writable. The next read reports which.
     */
    private boolean tryRaise(
            BorrowedConnection connection, String key, Row row, long requestedValue, Duration retention)
            throws SQLException {
        long value = Math.max(row.mark().value(), requestedValue);
        long expiryMicros = Math.max(row.expiryMicros(), row.nowMicros() + TimeUnit.MICROSECONDS.convert(retention));
        if (value == row.value() && expiryMicros == row.expiryMicros()) {
            // Drivers differ on whether they count a row that an update left as it was.
            return true;
        }
        byte[] name = SqlTemplates.toBytes(key);
        boolean wasLive = row.expiryMicros() > row.nowMicros();
        Query write = row.expiryMicros() == 0 && row.value() == 0
                ? sql.bind("insert", namespace, locking, name, value, expiryMicros)
                : sql.bind(
                        "replace",
                        namespace,
                        locking,
                        name,
                        value,
                        expiryMicros,
                        row.value(),
                        row.expiryMicros(),
                        wasLive);
        return connection.update(write) > 0;
    }

    private Optional<Row> readIfTableExists(BorrowedConnection connection, String key) throws SQLException {
        try {
            return connection.queryFirst(sql.bind("read", namespace, locking, SqlTemplates.toBytes(key)), Row::read);
        } catch (SQLException e) {
            if (MySqlErrors.INSTANCE.classify(e) != FailureKind.MISSING_TABLE) {
                throw e;
            }
            return Optional.empty();
        } catch (RuntimeException e) {
            if (!MySqlSchema.isUnknownToShardingSphere(e)) {
                throw e;
            }
            // Another client may have created the table since, so this is no proof that there is no mark.
            throw StoreException.permanentFailure(
                    "The data source does not know the table %s. Run %s/schema.sql from the lock-jdbc jar, and then restart it"
                            .formatted(TABLE, SqlFiles.MYSQL_DIRECTORY),
                    e);
        }
    }

    /** Reads the time from the primary, since only the primary can confirm that the table is missing. */
    private Row readServerTime(BorrowedConnection connection) throws SQLException {
        Query time =
                connection.usesLockingReads() ? sql.bind("timeAtTable", MySqlSchema.NO_NAMESPACE) : sql.bind("time");
        return connection.queryRows(time, Row::read).getFirst();
    }

    /** Deletes expired marks, but only after a successful raise has shown that the user has privileges on the table. */
    void sweep() {
        if (hasRaised.get()) {
            MySqlSweeper.forEachBatch(
                    after -> database.runOrElse(List.of(), connection -> deleteAfter(connection, after)));
        }
    }

    private List<String> deleteAfter(BorrowedConnection connection, String after) throws SQLException {
        database.requireUsable(connection);
        List<String> names = connection.queryRows(
                sql.bind("expired", namespace, locking, SqlTemplates.toBytes(after), MySqlSweeper.BATCH_SIZE),
                row -> BorrowedConnection.getUtf8(row, 1));
        if (!names.isEmpty()) {
            connection.update(sql.bind("deleteExpired", namespace, locking, SqlTemplates.toBytes(names)));
        }
        return names;
    }
}
