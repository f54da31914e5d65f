package dev.holdfast.postgresql.internal;

import dev.holdfast.LockMode;
import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlExecutor;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.common.postgresql.PostgresErrors;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.StoreContext;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.postgresql.util.PSQLException;

/** Sends an operation on any number of claims, as one statement with one commit. */
final class QueueProcedure {
    enum Operation {
        CLAIM,
        RENEW,
        RELEASE,
        DOWNGRADE
    }

    private static final String CANCELLED = "57014";
    private static final int RETRY_LOCK_TIMEOUT_MILLIS = 20;

    private final PostgresExecutor database;
    private final StoreContext context;
    private final byte[] namespace;

    QueueProcedure(PostgresExecutor database, StoreContext context) {
        this.database = database;
        this.context = context;
        namespace = SqlTemplates.toBytes(context.namespace());
    }

    /**
     * Returns each claim's result, as {@code schema.sql} defines it, or empty if its name's row stayed locked.
     *
     * @param pollMillis the poll interval of a name's first waiter, or zero if notifications work
     */
    List<Optional<Long>> send(Operation operation, List<Claim> claims, int pollMillis) {
        Call call = new Call(operation, claims, pollMillis);
        if (operation == Operation.CLAIM) {
            // After a successful retry, nothing would clean up the first attempt if it arrived after the release.
            return database.runUnlessInDoubt(context.deadline(), call);
        }
        return operation == Operation.RELEASE && context.adminOnly()
                ? database.runOrElse(Collections.nCopies(claims.size(), Optional.of(0L)), call)
                : database.run(call);
    }

    /** The state that the sequential attempts of one call share. */
    private final class Call implements SqlExecutor.SqlWork<List<Optional<Long>>> {
        private final Operation operation;
        private final List<Claim> claims;
        private final int pollMillis;
        private boolean hadLockConflict;
        private boolean inDoubt;

        Call(Operation operation, List<Claim> claims, int pollMillis) {
            this.operation = operation;
            this.claims = claims;
            this.pollMillis = pollMillis;
        }

        @Override
        public List<Optional<Long>> execute(BorrowedConnection connection) throws SQLException {
            try {
                return database.callWithBatch(connection, buildQuery(), this::readResults);
            } catch (SQLException e) {
                FailureKind failure = PostgresErrors.INSTANCE.classify(e);
                // Waits at several rows can add up to a short statement_timeout. It may also follow the commit.
                boolean statementTimedOut = !hadLockConflict
                        && hasMultipleNames()
                        && e instanceof PSQLException
                        && CANCELLED.equals(e.getSQLState());
                inDoubt |= statementTimedOut || failure == FailureKind.DISCONNECTED;
                hadLockConflict |= statementTimedOut || failure == FailureKind.CONFLICT;
                throw statementTimedOut ? new SQLException(e.getMessage(), PostgresErrors.LOCK_TIMEOUT, e) : e;
            }
        }

        private boolean hasMultipleNames() {
            return claims.stream().map(Claim::name).distinct().count() > 1;
        }

        /** Retries use a short lock timeout, so that a blocked name waits between attempts, without a connection. */
        private int getLockTimeoutMillis(boolean isolateNames) {
            int defaultMillis = database.getLockTimeoutMillis(
                    claims.stream().map(Claim::lease).min(Duration::compareTo).orElseThrow());
            return hadLockConflict
                    ? Math.max(
                            Math.min(
                                    isolateNames ? defaultMillis / claims.size() : defaultMillis,
                                    RETRY_LOCK_TIMEOUT_MILLIS),
                            1)
                    : defaultMillis;
        }

        private Query buildQuery() {
            int size = claims.size();
            // Only a new claim needs the last three.
            int detailCount = operation == Operation.CLAIM ? size : 0;
            byte[][] names = new byte[size][];
            String[] ids = new String[size];
            long[] leases = new long[size];
            boolean[] shared = new boolean[detailCount];
            boolean[] mayWait = new boolean[detailCount];
            byte[][] clients = new byte[detailCount][];
            for (int i = 0; i < size; i++) {
                Claim claim = claims.get(i);
                names[i] = SqlTemplates.toBytes(claim.name());
                ids[i] = claim.id();
                leases[i] = claim.lease().toMillis();
                if (i < detailCount) {
                    shared[i] = claim.mode() == LockMode.SHARED;
                    mayWait[i] = claim.mayWait();
                    clients[i] = SqlTemplates.toBytes(claim.clientName());
                }
            }
            boolean isolateNames = hadLockConflict && hasMultipleNames();
            int lockTimeoutMillis = getLockTimeoutMillis(isolateNames);
            String name = operation.name().toLowerCase(Locale.ROOT);
            return PostgresExecutor.SQL.bind(
                    "run",
                    name,
                    namespace,
                    names,
                    ids,
                    leases,
                    shared,
                    mayWait,
                    clients,
                    pollMillis,
                    lockTimeoutMillis,
                    isolateNames);
        }

        private List<Optional<Long>> readResults(ResultSet row) throws SQLException {
            // The earlier attempt may have released the claim, so its absence does not indicate a loss.
            boolean found = operation == Operation.RELEASE && inDoubt;
            return Stream.of((Long[]) row.getArray(1).getArray())
                    .map(result -> Optional.ofNullable(result).map(value -> found ? 1L : value))
                    .toList();
        }
    }
}
