package dev.holdfast.jdbc.internal.pessimistic;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.SqlExecutor;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.internal.mysql.MySqlExecutor;
import dev.holdfast.jdbc.internal.mysql.MySqlSweeper;
import dev.holdfast.spi.Deadline;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

/** Inspection, forced release and clean-up of the pessimistic tables, on connections that belong to no claim. */
final class PessimisticTables {
    private static final SqlTemplates SQL = RowLock.SQL;

    private record ClaimRow(String name, boolean holding, boolean revoked, ClaimInfo claim) {}

    private record Inspection(List<ClaimRow> claimRows, boolean inDoubt) {}

    private final MySqlExecutor database;
    private final byte[] namespace;
    private final Duration idleTimeout;

    /** @param idleTimeout after which the server aborts a transaction of a frozen client */
    PessimisticTables(MySqlExecutor database, byte[] namespace, Duration idleTimeout) {
        this.database = database;
        this.namespace = namespace;
        this.idleTimeout = idleTimeout;
    }

    /**
     * Returns the locks in use in the range [{@code from}, {@code to}). It needs no paging, since each claim is a
     * connection.
     */
    List<LockInfo> listRange(byte[] from, byte[] to) {
        return toLockInfos(
                database.runOrElse(List.of(), inTransaction(connection -> readClaimRows(connection, from, to))));
    }

    /**
     * Returns one lock. During a downgrade the holder briefly has no claim row, but still holds the queue lock. So a
     * lock is reported free only if its queue lock is free too, or {@code retryDeadline} has passed.
     */
    LockInfo inspect(String name, String queueLockName, Deadline retryDeadline) {
        byte[] from = SqlTemplates.toBytes(name);
        byte[] to = SqlTemplates.toBytes(name + '\0');
        SqlExecutor.SqlWork<Inspection> inspectOnce = connection -> {
            List<ClaimRow> claimRows = readClaimRows(connection, from, to);
            if (claimRows.stream().anyMatch(ClaimRow::holding)) {
                return new Inspection(claimRows, false);
            }
            return connection.queryBoolean(SQL.bind("isQueueLockHeld", queueLockName))
                    ? new Inspection(claimRows, true)
                    : new Inspection(readClaimRows(connection, from, to), false);
        };
        Inspection inspection;
        int tries = 0;
        do {
            // This may be the only spare connection, so it is returned before each pause.
            inspection = database.runOrElse(new Inspection(List.of(), false), inTransaction(inspectOnce));
        } while (inspection.inDoubt() && retryDeadline.pause(MySqlExecutor.BACKOFF.after(++tries)));
        return toLockInfos(inspection.claimRows()).stream()
                .findFirst()
                .orElseGet(() -> LockInfo.of(name, List.of(), List.of()));
    }

    private List<ClaimRow> readClaimRows(BorrowedConnection connection, byte[] from, byte[] to) throws SQLException {
        return connection.queryRows(SQL.bind("claims", namespace, from, to), PessimisticTables::readClaimRow);
    }

    private static List<LockInfo> toLockInfos(List<ClaimRow> claimRows) {
        return claimRows.stream()
                .filter(claimRow -> !claimRow.revoked())
                .collect(Collectors.groupingBy(ClaimRow::name, LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(lock -> LockInfo.of(
                        lock.getKey(), filterClaims(lock.getValue(), true), filterClaims(lock.getValue(), false)))
                .toList();
    }

    private static ClaimRow readClaimRow(ResultSet row) throws SQLException {
        ClaimInfo claim = ClaimInfo.of(
                BorrowedConnection.getUtf8(row, 2),
                BorrowedConnection.getUtf8(row, 3),
                row.getBoolean(4) ? LockMode.SHARED : LockMode.EXCLUSIVE,
                Duration.of(Math.max(row.getLong(6), 0), ChronoUnit.MICROS));
        return new ClaimRow(
                BorrowedConnection.getUtf8(row, 1), row.getInt(5) == RowLock.HOLDING, row.getBoolean(7), claim);
    }

    private static List<ClaimInfo> filterClaims(List<ClaimRow> claimRows, boolean holding) {
        return claimRows.stream()
                .filter(claimRow -> claimRow.holding() == holding)
                .map(ClaimRow::claim)
                .toList();
    }

    /**
     * Revokes another client's claim, which that client gives up at its next renewal. Killing its connection would take a
     * privilege, and by the time the kill arrived a pool might have lent that connection to another claim.
     */
    boolean revoke(String claimLockName) {
        return database.runOrElse(
                false,
                connection -> isClaimAlive(connection, claimLockName)
                        && connection.update(SQL.bind("revoke", claimLockName)) > 0);
    }

    /** Tells whether the primary has a claim's connection, and no operator has released the claim. */
    static boolean isClaimAlive(BorrowedConnection other, String claimLockName) throws SQLException {
        return other.queryRows(
                        SQL.bind("isClaimAlive", claimLockName),
                        row -> BorrowedConnection.requirePrimaryAndAutoCommit(row)
                                .getBoolean(1))
                .getFirst();
    }

    /** Deletes the rows that are idle and not held, and the revocations of claims that have gone. */
    void sweep() {
        MySqlSweeper.forEachBatch(after -> database.run(inTransaction(connection -> deleteAfter(connection, after))));
        database.run(connection -> {
            database.requireUsable(connection);
            List<String> claimLockNames = connection.queryRows(
                    SQL.bind("obsoleteRevocations", MySqlSweeper.BATCH_SIZE), row -> row.getString(1));
            return claimLockNames.isEmpty() ? 0 : connection.update(SQL.bind("deleteRevocations", claimLockNames));
        });
    }

    private List<String> deleteAfter(BorrowedConnection connection, String after) throws SQLException {
        List<String> idle = connection.queryRows(
                SQL.bind("idleRows", namespace, SqlTemplates.toBytes(after), MySqlSweeper.BATCH_SIZE),
                row -> BorrowedConnection.getUtf8(row, 1));
        if (!idle.isEmpty()) {
            for (byte[] name : connection.queryRows(
                    SQL.bind("lockIdleRows", namespace, SqlTemplates.toBytes(idle)), row -> row.getBytes(1))) {
                connection.update(SQL.bind("deleteRow", namespace, name));
            }
        }
        return idle;
    }

    private <T> SqlExecutor.SqlWork<T> inTransaction(SqlExecutor.SqlWork<T> work) {
        return connection -> {
            database.requireUsable(connection);
            try {
                RowLock.configureSession(connection, idleTimeout);
                T result = work.execute(connection);
                connection.update(SQL.bind("commit"));
                connection.update(SQL.bind("restoreSession"));
                return result;
            } catch (SQLException | RuntimeException e) {
                connection.discard();
                throw e;
            }
        };
    }
}
