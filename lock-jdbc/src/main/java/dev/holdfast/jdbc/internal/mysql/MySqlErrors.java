package dev.holdfast.jdbc.internal.mysql;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.SqlErrorTranslator;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Objects;
import java.util.Set;

/** Classifies and translates the errors of MySQL and MariaDB. */
public final class MySqlErrors implements SqlErrorTranslator {
    public static final MySqlErrors INSTANCE = new MySqlErrors();

    private static final int NO_DATABASE = 1046;
    private static final int SYNTAX = 1064;
    private static final int NO_SUCH_CONNECTION = 1094;
    private static final int TABLE_DENIED = 1142;
    private static final int NO_SUCH_TABLE = 1146;
    private static final int ROW_WAIT_TIMEOUT = 1205;
    private static final int INTERRUPTED = 1317;

    /** A timeout at a row lock, a deadlock, and a locked row under {@code NOWAIT}. */
    private static final Set<Integer> CONFLICTS = Set.of(ROW_WAIT_TIMEOUT, 1213, 3572);

    private static final Set<Integer> READ_ONLY = Set.of(1290, 1792, 1836);
    /** A shutdown, a killed connection, and one that was idle for too long. */
    private static final Set<Integer> DISCONNECTED = Set.of(1053, 1927, 4031);
    /** Per-user connection limits. They have the SQLSTATE of an access error, but are transient. */
    private static final Set<Integer> OVER_QUOTA = Set.of(1203, 1226);
    /** A host that is not allowed, statement-based replication, an expired password and a locked account. */
    private static final Set<Integer> PERMANENT_CODES = Set.of(1130, 1665, 1820, 1862, 3118, 4151);
    /** The SQL states of bad data, a refused login, a missing database, denied access, and a bad driver option. */
    private static final Set<String> PERMANENT_STATES = Set.of("22", "28", "3D", "42", "S1009", "01S00");

    private MySqlErrors() {}

    @Override
    public FailureKind classify(SQLException e) {
        int code = e.getErrorCode();
        if (getState(e).startsWith("08") || DISCONNECTED.contains(code)) {
            return FailureKind.DISCONNECTED;
        } else if (READ_ONLY.contains(code) || getState(e).equals(BorrowedConnection.READ_ONLY)) {
            return FailureKind.READ_ONLY;
        } else if (getState(e).equals(BorrowedConnection.MANUAL_COMMIT)) {
            return FailureKind.MANUAL_COMMIT;
        } else if (CONFLICTS.contains(code)) {
            return FailureKind.CONFLICT;
        }
        return code == NO_SUCH_TABLE
                ? FailureKind.MISSING_TABLE
                : code == TABLE_DENIED ? FailureKind.DENIED : FailureKind.OTHER;
    }

    /** Returns the failure of a statement that was not sent, because it would only have waited for a row. */
    public static SQLException newRowLockedException(String message) {
        return new SQLException(message, "HY000", ROW_WAIT_TIMEOUT);
    }

    public static boolean isNoSuchConnection(SQLException e) {
        return e.getErrorCode() == NO_SUCH_CONNECTION;
    }

    public static boolean isInterruption(SQLException e) {
        return e.getErrorCode() == INTERRUPTED;
    }

    /** Servers before MySQL 8.0 and MariaDB 10.6 report {@code SKIP LOCKED} as a syntax error. */
    public static boolean lacksSkipLocked(SQLException e) {
        return e.getErrorCode() == SYNTAX;
    }

    static boolean isPermanent(SQLException e) {
        int code = e.getErrorCode();
        return PERMANENT_CODES.contains(code)
                || e instanceof SQLFeatureNotSupportedException
                || isDruidWall(e)
                || (!OVER_QUOTA.contains(code) && PERMANENT_STATES.stream().anyMatch(getState(e)::startsWith));
    }

    /** Druid's WallFilter sets neither an error code nor a SQLSTATE. */
    private static boolean isDruidWall(SQLException e) {
        return getFirstLine(e).startsWith("sql injection violation");
    }

    @Override
    public StoreException translate(SQLException e) {
        Throwable root = e;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        String message = "MySQL: " + getFirstLine(e);
        if (!message.contains(getFirstLine(root))) {
            message += " (" + getFirstLine(root) + ")";
        }
        if (isDruidWall(e)) {
            message = "Druid's wall filter refuses a lock statement. With its default rules optimistic locks pass, and"
                    + " pessimistic ones need a data source without it: "
                    + getFirstLine(e).split(" : ", 2)[0];
        } else if (e.getErrorCode() == TABLE_DENIED) {
            message += ". Grant the user SELECT, INSERT, UPDATE and DELETE on the tables of " + SqlFiles.MYSQL_DIRECTORY
                    + "/schema.sql, which is in the lock-jdbc jar";
        } else if (e.getErrorCode() == NO_DATABASE) {
            message += ". Name one in the URL, as in jdbc:mysql://localhost/shop";
        }
        return isPermanent(e)
                ? StoreException.permanentFailure(message, e)
                : StoreException.transientFailure(message, e);
    }

    private static String getFirstLine(Throwable e) {
        return Objects.requireNonNullElse(e.getMessage(), "")
                .lines()
                .findFirst()
                .orElse(e.getClass().getSimpleName());
    }

    private static String getState(SQLException e) {
        return Objects.requireNonNullElse(e.getSQLState(), "");
    }
}
