package dev.holdfast.jdbc.internal.mysql;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.DatabaseProduct;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Queries that identify a MySQL or MariaDB server, validate its settings and probe its row locks. */
public final class MySqlProbes {
    static final SqlTemplates SQL = SqlFiles.load("server");

    /** Wire-compatible products that report a MySQL version, but differ in row locks, user locks and generated keys. */
    private static final List<String> UNSUPPORTED_PRODUCTS = List.of("TiDB", "Vitess");
    /** A balancer may send some reads to the primary too. */
    private static final int READ_PROBE_COUNT = 4;

    /** Error messages, keyed by column of the query {@code unsafe}. */
    private static final Map<String, String> REJECTED_SETTINGS = Map.of(
            "only_reads",
            "transaction_read_only is on. Use a pool that is not read-only, and connect to the primary",
            "logs_statements",
            "binlog_format is STATEMENT, so a replica would not have the same locks. Set it to ROW or MIXED",
            "skips_log",
            "sql_log_bin is off, so a replica would have none of the locks. Turn it on",
            "small_packets",
            "max_allowed_packet is too small for a long queue of claims. Set it to at least 1 MiB",
            "wide_text",
            "character_set_connection does not write ASCII as single bytes. Set it to utf8mb4",
            "other_syntax",
            "sql_mode has ORACLE or EMPTY_STRING_IS_NULL, which change what lock statements do. Leave them out for the"
                    + " lock client, as by sessionVariables=sql_mode=TRADITIONAL in its URL");

    private static final Map<String, String> UNSAFE_SETTING_WARNINGS = Map.of(
            "innodb_flush_log_at_trx_commit=0",
            "innodb_flush_log_at_trx_commit is 0, so a crash of the server can forget locks that are held. Set it to 1.",
            "innodb_flush_log_at_trx_commit=2",
            "innodb_flush_log_at_trx_commit is 2, so a crash of the host can forget locks that are held. Set it to 1.",
            "wsrep_on=ON",
            "The server is part of a Galera cluster, whose nodes do not share locks. Send every client to one node.",
            "group_replication_single_primary_mode=OFF",
            "The server's group has several primaries, which do not share locks. Use single-primary mode.");

    private MySqlProbes() {}

    private static String describeUnsupported(String description) {
        return description + ", but lock-jdbc works only with MySQL and MariaDB, through jdbc:mysql://host/database."
                + " For PostgreSQL, use dev.holdfast:lock-postgresql";
    }

    /** Returns the server's details, or throws {@link IllegalArgumentException} if it is not MySQL or MariaDB. */
    public static ServerInfo identify(BorrowedConnection connection) throws SQLException {
        if (DatabaseProduct.detect(connection) != DatabaseProduct.MYSQL) {
            throw new IllegalArgumentException(
                    describeUnsupported("The data source leads to " + connection.getProductName()));
        }
        String version = queryString(connection, SQL.bind("version"));
        for (String unsupportedProduct : UNSUPPORTED_PRODUCTS) {
            if (version.contains(unsupportedProduct)) {
                throw new IllegalArgumentException(
                        describeUnsupported("The connection leads to " + unsupportedProduct));
            }
        }
        boolean mariaDb = version.contains("MariaDB");
        String isolation = queryString(connection, SQL.bind(mariaDb ? "mariaDbIsolation" : "mySqlIsolation"));
        return new ServerInfo(
                (mariaDb ? "MariaDB " : "MySQL ") + version.split("-", 2)[0],
                queryString(connection, SQL.bind("database")),
                isolation.equals("READ-UNCOMMITTED"));
    }

    /** Returns true if the data source routes plain reads and locking reads to different servers. */
    static boolean splitsReads(BorrowedConnection connection) throws SQLException {
        Query identity = SQL.bind("identity", MySqlSchema.NO_NAMESPACE);
        String primary = null;
        try {
            connection.setLockingReads(true);
            primary = queryString(connection, identity);
            connection.setLockingReads(false);
            for (int probe = 0; probe < READ_PROBE_COUNT; probe++) {
                if (!primary.equals(queryString(connection, identity))) {
                    return true;
                }
            }
            return false;
        } catch (SQLException e) {
            if (primary != null && MySqlErrors.INSTANCE.classify(e) == FailureKind.MISSING_TABLE) {
                // The table is new, and has not reached the replica.
                return true;
            } else if (MySqlErrors.INSTANCE.classify(e) == FailureKind.DENIED) {
                // A user who may only read cannot make locking reads.
                return false;
            }
            throw e;
        }
    }

    /** Throws a permanent failure that names each setting under which no lock would be safe. */
    static void requireSafeSettings(BorrowedConnection connection) throws SQLException {
        String clock = queryString(connection, SQL.bind("clock"));
        boolean mariaDb = queryString(connection, SQL.bind("version")).contains("MariaDB");
        List<String> unsafe = new ArrayList<>();
        connection.queryRows(
                SQL.bind("unsafeSettings", SQL.bind(mariaDb ? "mariaDbSessionReadOnly" : "mySqlSessionReadOnly")),
                row -> {
                    for (Map.Entry<String, String> setting : REJECTED_SETTINGS.entrySet()) {
                        if (row.getBoolean(setting.getKey())) {
                            unsafe.add(setting.getValue());
                        }
                    }
                    return row;
                });
        if (clock.equals(queryString(connection, SQL.bind("clock")))) {
            unsafe.add("timestamp is set, which stops the clock that leases run by. Leave it at its default");
        }
        throwIfAny(unsafe);
    }

    /** Throws a permanent failure if one of {@code tables} does not use InnoDB. */
    public static void requireRowLocks(BorrowedConnection connection, List<String> tables) throws SQLException {
        throwIfAny(findNonInnoDbTables(connection, tables::contains));
    }

    /**
     * Returns the {@code names} whose rows no transaction has locked. A multi-row statement that blocks on one row keeps
     * the others locked, even after its client has timed out.
     */
    public static Set<String> findUnlockedNames(
            BorrowedConnection connection, byte[] namespace, Collection<String> names) throws SQLException {
        try {
            return Set.copyOf(connection.queryRows(
                    SQL.bind("unlocked", namespace, SqlTemplates.toBytes(names)),
                    row -> BorrowedConnection.getUtf8(row, 1)));
        } catch (SQLException e) {
            if (!MySqlErrors.lacksSkipLocked(e)) {
                throw e;
            }
            return Set.copyOf(names);
        }
    }

    /** Returns true if the namespace row can be written without blocking, and false if the server cannot tell. */
    static boolean isNamespaceUnlocked(BorrowedConnection connection, byte[] namespace) throws SQLException {
        try {
            return connection.queryBoolean(SQL.bind("namespaceUnlocked", (Object) namespace));
        } catch (SQLException e) {
            if (!MySqlErrors.lacksSkipLocked(e)) {
                throw e;
            }
            return false;
        }
    }

    /** Returns a warning for each setting that can lose or duplicate a lock. */
    static List<String> readWarnings(BorrowedConnection connection) throws SQLException {
        List<String> warnings = new ArrayList<>();
        for (String setting :
                connection.queryRows(SQL.bind("settings"), row -> row.getString(1) + "=" + row.getString(2))) {
            Optional.ofNullable(UNSAFE_SETTING_WARNINGS.get(setting)).ifPresent(warnings::add);
        }
        // A locking read would wait for every row that is in use.
        connection.setLockingReads(false);
        warnings.addAll(findNonInnoDbTables(connection, table -> table.startsWith("holdfast_")));
        if (connection.queryBoolean(SQL.bind("hasFutureTimestamp"))) {
            warnings.add("The server's clock has gone back, so the lock of a holder that dies stays until the clock has"
                    + " caught up. Let the clock be slewed, not stepped.");
        }
        return warnings;
    }

    private static List<String> findNonInnoDbTables(BorrowedConnection connection, Predicate<String> tableFilter)
            throws SQLException {
        List<String> warnings = new ArrayList<>();
        for (List<String> table : connection.queryRows(
                SQL.bind("tables"),
                row -> List.of(row.getString(1), Objects.requireNonNullElse(row.getString(2), "")))) {
            if (tableFilter.test(table.get(0)) && !table.get(1).equals("InnoDB")) {
                warnings.add("The table %s uses %s, which may lack row locks and transactions. Change it to InnoDB."
                        .formatted(table.get(0), table.get(1)));
            }
        }
        return warnings;
    }

    private static void throwIfAny(List<String> reasons) {
        if (!reasons.isEmpty()) {
            throw StoreException.permanentFailure(
                    "MySQL: " + reasons.stream().sorted().collect(Collectors.joining(". ")), null);
        }
    }

    private static String queryString(BorrowedConnection connection, Query query) throws SQLException {
        return connection
                .queryRows(query, row -> Objects.requireNonNullElse(row.getString(1), ""))
                .getFirst();
    }
}
