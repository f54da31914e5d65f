package dev.holdfast.jdbc.common.postgresql;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.SqlErrorTranslator;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Classifies and translates PostgreSQL's errors by SQLSTATE. */
public final class PostgresErrors implements SqlErrorTranslator {
    public static final PostgresErrors INSTANCE = new PostgresErrors();
    public static final String LOCK_TIMEOUT = "55P03";

    private static final String DENIED = "42501";
    private static final String REJECTED = "08004";
    private static final String PROTOCOL_VIOLATION = "08P01";

    /** A missing schema, table or routine. */
    private static final List<String> MISSING = List.of("3F000", "42P01", "42883");
    /** Lock timeout, serialization failure, deadlock, and the duplicate-object errors of a concurrent manual script. */
    private static final List<String> CONFLICTS = List.of(LOCK_TIMEOUT, "40001", "40P01", "23505", "42P06", "42P07");
    /** A broken connection, a session that the server ended, and one whose transaction took too long. */
    private static final List<String> DISCONNECTED = List.of("08", "57P", "25P03", "25P04");
    /** A procedure's commit inside the connection's own transaction, and such a transaction that has failed. */
    private static final List<String> IN_TRANSACTION = List.of("2D000", "25P02", BorrowedConnection.MANUAL_COMMIT);
    /** A prepared statement that exists already, or does not. */
    private static final List<String> PREPARED_STATEMENT_MISMATCH = List.of("42P05", "26000");
    /** A missing feature, bad data, a refused login, a missing database, and denied access. */
    private static final List<String> PERMANENT_STATES = List.of("0A", "22", "26", "28", "3D", "42", REJECTED);
    /** PgBouncer uses one SQLSTATE for all errors, so its permanent ones are matched by message. */
    private static final List<String> PERMANENT_POOLER_MESSAGES =
            List.of("authentication failed", "no such database", "no such user", "unsupported startup parameter");

    private PostgresErrors() {}

    public static boolean isFromDriver(SQLException e) {
        return getCauseChain(e).anyMatch(cause -> cause.getClass().getName().startsWith("org.postgresql."));
    }

    @Override
    public FailureKind classify(SQLException e) {
        if (hasState(e, DISCONNECTED)) {
            return FailureKind.DISCONNECTED;
        } else if (hasState(e, BorrowedConnection.READ_ONLY)) {
            return FailureKind.READ_ONLY;
        } else if (hasState(e, IN_TRANSACTION)) {
            return FailureKind.MANUAL_COMMIT;
        } else if (hasState(e, CONFLICTS)) {
            return FailureKind.CONFLICT;
        }
        return hasState(e, MISSING)
                ? FailureKind.MISSING_TABLE
                : hasState(e, DENIED) ? FailureKind.DENIED : FailureKind.OTHER;
    }

    @Override
    public StoreException translate(SQLException e) {
        String root = getFirstLine(getCauseChain(e).reduce(e, (outer, inner) -> inner));
        String message = "PostgreSQL: " + getFirstLine(e) + (getFirstLine(e).contains(root) ? "" : " (" + root + ")");
        if (hasState(e, DENIED)) {
            message +=
                    ". Grant the role USAGE on the schema holdfast, and SELECT, INSERT, UPDATE and DELETE on its tables";
        } else if (hasState(e, LOCK_TIMEOUT)) {
            message += ". Another transaction has locked the row, or waits for a synchronous standby";
        } else if (hasState(e, PREPARED_STATEMENT_MISMATCH)) {
            message += ". Behind a pooler such as PgBouncer, add prepareThreshold=0 to the URL";
        }
        return isPermanent(e)
                ? StoreException.permanentFailure(message, e)
                : StoreException.transientFailure(message, e);
    }

    private static boolean isPermanent(SQLException e) {
        return e instanceof SQLFeatureNotSupportedException
                || (hasState(e, PERMANENT_STATES) && !hasState(e, MISSING) && !hasState(e, CONFLICTS))
                || (hasState(e, PROTOCOL_VIOLATION)
                        && PERMANENT_POOLER_MESSAGES.stream().anyMatch(getFirstLine(e)::contains));
    }

    private static boolean hasState(SQLException e, List<String> states) {
        return states.stream().anyMatch(state -> hasState(e, state));
    }

    private static boolean hasState(SQLException e, String state) {
        return Objects.requireNonNullElse(e.getSQLState(), "").startsWith(state);
    }

    private static Stream<Throwable> getCauseChain(Throwable e) {
        return Stream.iterate(e, Objects::nonNull, Throwable::getCause);
    }

    private static String getFirstLine(Throwable e) {
        return Objects.requireNonNullElse(e.getMessage(), "")
                .lines()
                .findFirst()
                .orElse(e.getClass().getSimpleName());
    }
}
