package dev.holdfast.jdbc.common;

import dev.holdfast.spi.Backoff;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.util.Objects;

/**
 * Runs work on a borrowed connection in autocommit mode, and retries it within {@code store-timeout}.
 *
 * <p>Invariant: work whose result is unknown is retried only if the caller declared it idempotent. A connection that is
 * unresponsive or points to a demoted server is discarded, and never returned to its pool.
 */
public abstract class SqlExecutor {
    /** The delay between retries of a statement, and between polls. */
    public static final Backoff BACKOFF = Backoff.between(Duration.ofNanos(200_000), Duration.ofMillis(50));

    public interface SqlWork<T> {
        T execute(BorrowedConnection connection) throws SQLException;
    }

    private final ConnectionSource source;
    private final SqlErrorTranslator errors;
    private final StoreContext context;
    /** Until this deadline, each borrowed connection must pass the validation query before use. */
    private volatile Deadline validateOnBorrowUntil = Deadline.in(Duration.ZERO);

    protected SqlExecutor(ConnectionSource source, SqlErrorTranslator errors, StoreContext context) {
        this.source = source;
        this.errors = errors;
        this.context = context;
    }

    /**
     * Prepares a connection for an attempt, and repairs the cause of {@code previousFailure} (initially {@code OTHER}).
     */
    protected abstract void prepareConnection(BorrowedConnection connection, FailureKind previousFailure)
            throws SQLException;

    /** Returns a query that never blocks on a live connection. */
    protected abstract Query getValidationQuery();

    public static SQLException newTimeoutException() {
        return new SQLTimeoutException("The store timeout has passed");
    }

    /** Runs idempotent work. A retry may overtake an earlier attempt that is still in flight. */
    public <T> T run(SqlWork<T> work) {
        return run(context.deadline(), work);
    }

    public <T> T run(Deadline deadline, SqlWork<T> work) {
        return run(deadline, true, work);
    }

    /** Runs work that is retried only if the previous attempt certainly had no effect. */
    public <T> T runUnlessInDoubt(Deadline deadline, SqlWork<T> work) {
        return run(deadline, false, work);
    }

    /** Runs work without creating tables. Returns {@code defaultValue} if a table is missing. */
    public <T> T runOrElse(T defaultValue, SqlWork<T> work) {
        return runOrElse(context.deadline(), defaultValue, work);
    }

    public <T> T runOrElse(Deadline deadline, T defaultValue, SqlWork<T> work) {
        return run(deadline, connection -> {
            try {
                return work.execute(connection);
            } catch (SQLException e) {
                if (errors.classify(e) != FailureKind.MISSING_TABLE) {
                    throw e;
                }
                return defaultValue;
            }
        });
    }

    private <T> T run(Deadline deadline, boolean retryInDoubt, SqlWork<T> work) {
        FailureKind previousFailure = FailureKind.OTHER;
        for (int failureCount = 1; ; failureCount++) {
            BorrowedConnection connection = borrow(deadline, failureCount == 1 && !retryInDoubt);
            try {
                prepareConnection(connection, previousFailure);
                return work.execute(connection);
            } catch (SQLException e) {
                previousFailure = recordFailure(connection, e);
                if (previousFailure == FailureKind.MANUAL_COMMIT) {
                    connection.rollBackOpenTransaction();
                }
                boolean retryable = switch (previousFailure) {
                    case CONFLICT, READ_ONLY, MANUAL_COMMIT, MISSING_TABLE -> true;
                    case DISCONNECTED -> retryInDoubt;
                    case DENIED, OTHER -> false;
                };
                // A retry with this little time left would time out, and hide this cause.
                if (!retryable || deadline.left().compareTo(context.timeout().dividedBy(8)) < 0) {
                    throw errors.translate(e);
                }
            } finally {
                connection.close();
            }
            deadline.pause(BACKOFF.after(failureCount));
        }
    }

    /**
     * Borrows a connection without changing its settings. A pool that does not support eviction may hold many
     * unresponsive connections, each of which would cost a full store timeout. So after a disconnect, up to half of
     * {@code deadline} is spent on validation.
     *
     * @param nothingSent true if the caller has sent no statement yet, so that a failure here had no effect
     */
    public BorrowedConnection borrow(Deadline deadline, boolean nothingSent) {
        Deadline validationDeadline = deadline.halfway();
        try {
            while (true) {
                BorrowedConnection connection = new BorrowedConnection(source.borrow(deadline), deadline);
                if (validateOnBorrowUntil.hasPassed()
                        || validationDeadline.hasPassed()
                        || validateConnection(connection, deadline)) {
                    return connection;
                }
                connection.discard();
            }
        } catch (SQLException e) {
            StoreException failure = errors.translate(e);
            throw nothingSent && failure.isTransient()
                    ? StoreException.notSent(Objects.requireNonNull(failure.getMessage()), e)
                    : failure;
        }
    }

    private boolean validateConnection(BorrowedConnection connection, Deadline deadline) {
        try {
            connection.setDeadline(deadline.within(context.timeout().dividedBy(16)));
            connection.queryBoolean(getValidationQuery());
            connection.setDeadline(deadline);
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    /** Classifies {@code e}. If the connection is unusable, discards it, and evicts or validates the idle ones. */
    public FailureKind recordFailure(BorrowedConnection connection, SQLException e) {
        FailureKind failure = errors.classify(e);
        if (failure == FailureKind.DISCONNECTED || failure == FailureKind.READ_ONLY) {
            connection.discard();
            if (!source.evictIdleConnections() && failure == FailureKind.DISCONNECTED) {
                validateOnBorrowUntil = Deadline.in(context.lease());
            }
        }
        return failure;
    }
}
