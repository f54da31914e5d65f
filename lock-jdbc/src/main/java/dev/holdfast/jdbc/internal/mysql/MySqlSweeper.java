package dev.holdfast.jdbc.internal.mysql;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Deletes the namespace's idle rows. It first raises {@code token_floor}, so that a recreated row's tokens still
 * increase.
 */
public final class MySqlSweeper {
    public static final int BATCH_SIZE = 500;

    private record IdleRow(String name, long version) {}

    private final MySqlExecutor database;
    private final byte[] namespace;
    private final long idleMicros;

    MySqlSweeper(MySqlExecutor database, byte[] namespace, Duration cleanUpAfter) {
        this.database = database;
        this.namespace = namespace;
        idleMicros = TimeUnit.MICROSECONDS.convert(cleanUpAfter);
    }

    /**
     * Iterates over all names in order. {@code visit} receives the last name of the previous batch, and returns the
     * next batch.
     */
    public static void forEachBatch(Function<String, List<String>> visit) {
        List<String> batch = visit.apply("");
        while (batch.size() == BATCH_SIZE && !Thread.currentThread().isInterrupted()) {
            batch = visit.apply(batch.get(BATCH_SIZE - 1));
        }
    }

    void sweep() {
        forEachBatch(after -> database.run(connection -> deleteAfter(connection, after)));
    }

    private List<String> deleteAfter(BorrowedConnection connection, String after) throws SQLException {
        SqlTemplates sql = MySqlProbes.SQL;
        List<IdleRow> batch = connection.queryRows(
                sql.bind("idle", namespace, SqlTemplates.toBytes(after), idleMicros, BATCH_SIZE),
                row -> new IdleRow(
                        BorrowedConnection.getUtf8(BorrowedConnection.requirePrimaryAndAutoCommit(row), 1),
                        row.getLong(2)));
        List<String> names = batch.stream().map(IdleRow::name).toList();
        Set<String> unlocked = names.isEmpty() ? Set.of() : MySqlProbes.findUnlockedNames(connection, namespace, names);
        if (!unlocked.isEmpty()) {
            long floor = batch.stream().mapToLong(IdleRow::version).max().orElseThrow();
            if (!raiseFloor(connection, floor)) {
                return List.of();
            }
            connection.update(sql.bind("deleteIdle", namespace, SqlTemplates.toBytes(unlocked), floor));
        }
        return names;
    }

    /**
     * Waits at most one second for the namespace row. A blocked claim may hold a shared lock on it, and all later
     * claims would queue behind this write. Not waiting at all would starve the clean-up of a busy namespace.
     */
    private boolean raiseFloor(BorrowedConnection connection, long floor) throws SQLException {
        SqlTemplates sql = MySqlProbes.SQL;
        if (!MySqlProbes.isNamespaceUnlocked(connection, namespace)) {
            long originalTimeoutSeconds = connection
                    .queryRows(sql.bind("rowWait"), row -> row.getLong(1))
                    .getFirst();
            connection.overrideSetting(
                    sql.bind("setRowWait", Query.of("1")),
                    sql.bind("setRowWait", Query.of(Long.toString(originalTimeoutSeconds))));
        }
        try {
            connection.update(sql.bind("raiseFloor", namespace, floor));
            return true;
        } catch (SQLException e) {
            if (MySqlErrors.INSTANCE.classify(e) != FailureKind.CONFLICT) {
                throw e;
            }
            return false;
        }
    }
}
