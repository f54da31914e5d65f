package dev.holdfast.jdbc.internal.fence;

import dev.holdfast.jdbc.common.DatabaseProduct;
import dev.holdfast.jdbc.common.DatabaseSetup;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Fence;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlErrorTranslator;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.common.postgresql.PostgresErrors;
import dev.holdfast.jdbc.common.postgresql.PostgresFenceTable;
import dev.holdfast.jdbc.internal.mysql.MySqlErrors;
import dev.holdfast.jdbc.internal.mysql.MySqlProbes;
import dev.holdfast.jdbc.internal.mysql.MySqlSchema;
import dev.holdfast.jdbc.internal.mysql.SqlFiles;
import dev.holdfast.spi.StoreException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** The fence's table on MySQL, MariaDB and H2. */
public final class JdbcFenceTable implements Fence.Table {
    private static final String TABLE = "holdfast_fence";
    private static final String H2_DIRECTORY = "dev/holdfast/jdbc/h2";

    /** MariaDB's {@code innodb_snapshot_isolation} error for a row that is newer than the snapshot. */
    private static final int RECORD_CHANGED = 1020;

    /** MySQL's error for inserting a row that exists but is not in the snapshot. */
    private static final int DUPLICATE_ENTRY = 1062;

    /** H2's SQLSTATE for the same condition. */
    private static final String DUPLICATE_KEY = "23505";

    private static final SqlErrorTranslator H2_ERRORS = new SqlErrorTranslator() {
        @Override
        public FailureKind classify(SQLException e) {
            return FailureKind.OTHER;
        }

        @Override
        public StoreException translate(SQLException e) {
            return StoreException.permanentFailure("H2: " + e.getMessage(), e);
        }
    };

    private final SqlTemplates sql;

    private JdbcFenceTable(SqlTemplates sql) {
        this.sql = sql;
    }

    /** Creates the table if it is missing, on MySQL, MariaDB, PostgreSQL or H2. */
    public static Fence.Table open(DatabaseSetup setup) {
        return switch (detectProduct(setup)) {
            case POSTGRESQL -> PostgresFenceTable.open(setup);
            case H2 -> {
                SqlTemplates sql = SqlFiles.load(H2_DIRECTORY, "fence");
                setup.run(H2_ERRORS, connection -> connection.update(sql.bind("create")));
                yield new JdbcFenceTable(sql);
            }
            // identify rejects an unsupported product by name.
            case MYSQL, OTHER ->
                setup.initialize(MySqlErrors.INSTANCE, MySqlProbes::identify, (connection, _) -> {
                    MySqlSchema.requireTable(connection, TABLE);
                    MySqlProbes.requireRowLocks(connection, List.of(TABLE));
                    return new JdbcFenceTable(SqlFiles.load("fence"));
                });
        };
    }

    private static DatabaseProduct detectProduct(DatabaseSetup setup) {
        try {
            return setup.run(MySqlErrors.INSTANCE, DatabaseProduct::detect);
        } catch (StoreException e) {
            // Without a connection, only the exception's class identifies the product.
            throw e.getCause() instanceof SQLException cause && PostgresErrors.isFromDriver(cause)
                    ? PostgresErrors.INSTANCE.translate(cause)
                    : e;
        }
    }

    @Override
    public long raise(Connection connection, byte[] resource, long token) throws SQLException {
        update(connection, sql.bind("raise", resource, token));
        return queryToken(connection, sql.bind("highest", (Object) resource));
    }

    @Override
    public Fence.StrictCheckResult raiseStrictly(Connection connection, byte[] resource, long token)
            throws SQLException {
        long highest = 0;
        try {
            update(connection, sql.bind("reserve", resource, token));
            highest = queryToken(connection, sql.bind("highest", (Object) resource));
            // In a transaction that has read nothing yet, this takes the snapshot, after the last holder has committed.
            boolean passes = highest <= token
                    && queryToken(connection, sql.bind("visible", (Object) resource)) == highest
                    && incrementCheckCount(connection, getCounterKey(resource));
            if (passes && highest < token) {
                update(connection, sql.bind("record", resource, token));
            }
            return new Fence.StrictCheckResult(highest, passes);
        } catch (SQLException e) {
            if (e.getErrorCode() == RECORD_CHANGED
                    || e.getErrorCode() == DUPLICATE_ENTRY
                    || DUPLICATE_KEY.equals(e.getSQLState())) {
                return new Fence.StrictCheckResult(highest, false);
            }
            throw e;
        }
    }

    /**
     * Increments the resource's check counter, and returns false if the snapshot lacks an earlier increment. The token
     * alone cannot show that, since one hold may commit several times.
     */
    private boolean incrementCheckCount(Connection connection, byte[] counter) throws SQLException {
        long visibleCount = queryToken(connection, sql.bind("visible", (Object) counter));
        return update(
                        connection,
                        visibleCount == 0
                                ? sql.bind("countFirst", (Object) counter)
                                : sql.bind("countNext", counter, visibleCount))
                > 0;
    }

    /**
     * Returns the key of the resource's counter. It starts with 0xFF, which is invalid UTF-8, so it cannot collide with
     * a resource.
     */
    private static byte[] getCounterKey(byte[] resource) {
        try {
            byte[] hash = MessageDigest.getInstance("SHA-256").digest(resource);
            return ByteBuffer.allocate(1 + hash.length)
                    .put((byte) 0xFF)
                    .put(hash)
                    .array();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256", e);
        }
    }

    private static int update(Connection connection, Query query) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(query.text())) {
            return query.bindTo(statement).executeUpdate();
        }
    }

    /** Returns zero if there is no row. */
    private static long queryToken(Connection connection, Query query) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(query.text());
                ResultSet row = query.bindTo(statement).executeQuery()) {
            return row.next() ? row.getLong(1) : 0;
        }
    }
}
