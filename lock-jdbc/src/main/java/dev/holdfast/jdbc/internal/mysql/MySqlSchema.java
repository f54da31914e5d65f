package dev.holdfast.jdbc.internal.mysql;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlStore;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** Creates missing tables, checks the layout version, and registers the namespace for one locking variant. */
public final class MySqlSchema {
    private static final int LAYOUT = 1;
    static final String NAMESPACES = "holdfast_namespace";
    /** A key that matches no row, so that a locking read of it never blocks. */
    public static final List<byte[]> NO_NAMESPACE = List.of(new byte[] {(byte) 0xFF});

    private final byte[] namespace;
    private final LockingVariant variant;

    MySqlSchema(byte[] namespace, LockingVariant variant) {
        this.namespace = namespace;
        this.variant = variant;
    }

    public byte[] namespace() {
        return namespace;
    }

    /** Safe for concurrent clients. Only reads if the tables and the registration exist. */
    public void prepare(BorrowedConnection connection) throws SQLException {
        requireTable(connection, NAMESPACES);
        boolean registered = isRegistered(connection);
        for (String table : variant.tables()) {
            requireTable(connection, table);
        }
        while (!registered) {
            // A privileged user may write to a replica, and would make it differ from its primary.
            connection.queryRows(getServerStateQuery(connection), BorrowedConnection::requirePrimary);
            connection.update(MySqlProbes.SQL.bind("register", namespace, LAYOUT, variant.label()));
            registered = isRegistered(connection);
        }
    }

    /** Throws if the layout version is unsupported, or if the namespace is registered for the other variant. */
    boolean isRegistered(BorrowedConnection connection) throws SQLException {
        SqlTemplates sql = MySqlProbes.SQL;
        SqlStore.requireLayout(
                connection
                        .queryFirst(sql.bind("otherLayout", LAYOUT), row -> row.getInt(1))
                        .orElse(LAYOUT),
                LAYOUT);
        Optional<String> registered =
                connection.queryFirst(sql.bind("locking", (Object) namespace), row -> row.getString(1));
        if (registered.isPresent() && !registered.get().equals(variant.label())) {
            String message = ("This namespace uses %1$s locking, and %2$s locks would not exclude those. Connect with"
                            + " locking=%1$s, or use another namespace. To switch, stop every client of the namespace and run:"
                            + " UPDATE holdfast_namespace SET locking = '%2$s' WHERE namespace = x'%3$s'")
                    .formatted(registered.get(), variant.label(), HexFormat.of().formatHex(namespace));
            throw StoreException.permanentFailure(message, null);
        }
        return registered.isPresent();
    }

    /** Checks for the table first, because even {@code CREATE TABLE IF NOT EXISTS} requires the CREATE privilege. */
    public static void requireTable(BorrowedConnection connection, String table) throws SQLException {
        if (tableExists(connection, table)) {
            return;
        }
        try {
            connection.update(SqlFiles.getTableDefinition(table));
        } catch (SQLException e) {
            if (MySqlErrors.INSTANCE.classify(e) != FailureKind.DENIED) {
                throw e;
            }
            throw StoreException.permanentFailure(
                    "The table %s is missing, and this user may not create it. As one who may, run %s/schema.sql from the"
                                    .formatted(table, SqlFiles.MYSQL_DIRECTORY)
                            + " lock-jdbc jar",
                    e);
        }
    }

    static boolean tableExists(BorrowedConnection connection, String table) throws SQLException {
        try {
            connection.queryBoolean(MySqlProbes.SQL.bind("probe", Query.of(table)));
            return true;
        } catch (SQLException e) {
            if (MySqlErrors.INSTANCE.classify(e) != FailureKind.MISSING_TABLE) {
                throw e;
            }
            return false;
        } catch (RuntimeException e) {
            if (!isUnknownToShardingSphere(e)) {
                throw e;
            }
            return false;
        }
    }

    /** ShardingSphere throws this for a table that is not in its cached metadata, even if the server has the table. */
    static boolean isUnknownToShardingSphere(RuntimeException e) {
        return e.getClass().getSimpleName().equals("TableNotFoundException");
    }

    /** A read/write-splitting data source routes a SELECT to any server unless it references a table. */
    static Query getServerStateQuery(BorrowedConnection connection) {
        SqlTemplates sql = MySqlProbes.SQL;
        return connection.usesLockingReads() ? sql.bind("usableAtTable", NO_NAMESPACE) : sql.bind("usable");
    }
}
