package dev.holdfast.jdbc.common.postgresql;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.DatabaseProduct;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.spi.StoreException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** Verifies that a server is a PostgreSQL primary, and creates objects in the schema {@code holdfast}. */
public final class PostgresSetup {
    static final SqlTemplates SQL =
            SqlTemplates.parse(SqlTemplates.read(PostgresSetup.class.getResourceAsStream("statements.sql")));

    private static final int MIN_MAJOR_VERSION = 12;
    /** Substrings of the version strings of wire-compatible products, whose locking and commit semantics differ. */
    private static final List<String> UNSUPPORTED_PRODUCTS = List.of("CockroachDB", "-YB-", "Redshift", "Greenplum");

    private PostgresSetup() {}

    /** Returns the product and version, and throws {@link IllegalArgumentException} if that is not PostgreSQL. */
    public static String identify(BorrowedConnection connection) throws SQLException {
        if (DatabaseProduct.detect(connection) != DatabaseProduct.POSTGRESQL) {
            throw newUnsupportedException(connection.getProductName());
        }
        String version = connection
                .queryRows(SQL.bind("version"), row -> row.getString(1))
                .getFirst();
        if (UNSUPPORTED_PRODUCTS.stream().anyMatch(version::contains)) {
            throw newUnsupportedException(version);
        }
        return connection
                .queryRows(SQL.bind("server"), row -> {
                    String description =
                            "PostgreSQL " + row.getString("version").split(" ", 2)[0];
                    if (row.getInt("major") < MIN_MAJOR_VERSION) {
                        throw newUnsupportedException(description);
                    }
                    requirePrimary(row);
                    return description;
                })
                .getFirst();
    }

    private static IllegalArgumentException newUnsupportedException(String product) {
        return new IllegalArgumentException("The connection leads to " + product + ", but this needs PostgreSQL "
                + MIN_MAJOR_VERSION + " or later");
    }

    /** Throws if {@code row} came from a read-only server. The query must include the column {@code read_only}. */
    public static ResultSet requirePrimary(ResultSet row) throws SQLException {
        if (row.getBoolean("read_only")) {
            throw new SQLException(
                    "Wrong server: it is a standby, or default_transaction_read_only is on. Connect to the primary",
                    BorrowedConnection.READ_ONLY);
        }
        return row;
    }

    /**
     * Runs {@code script} in one transaction, unless its objects exist. Safe for concurrent clients.
     *
     * @param existsCondition a condition on the system catalog, without bind parameters
     * @param scriptLocation the script's file, for the error message if the role lacks the CREATE privilege
     */
    public static void install(
            BorrowedConnection connection, Query existsCondition, String script, String scriptLocation)
            throws SQLException {
        // Even CREATE TABLE IF NOT EXISTS requires the CREATE privilege.
        if (connection.queryBoolean(SQL.bind("evaluateCondition", existsCondition))) {
            return;
        }
        try {
            connection.update(SQL.bind("install", existsCondition, Query.of(script)));
        } catch (SQLException e) {
            if (PostgresErrors.INSTANCE.classify(e) != FailureKind.DENIED) {
                throw e;
            }
            throw StoreException.permanentFailure(
                    "Tables are missing from the schema holdfast, and this role may not create them. As one who may, run "
                            + scriptLocation,
                    e);
        }
    }
}
