package dev.holdfast.jdbc.common;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.Durations;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs the statements that open a store or a fence. All of them share one deadline, {@code connect-timeout}.
 *
 * <p>They run on {@code executor}, because an application's data source may block indefinitely, or return the connection
 * of the calling thread's transaction, which {@code CREATE TABLE} would commit.
 */
public final class DatabaseSetup {
    /** Creates and validates tables. It must be idempotent, since it is retried after a conflict with another client. */
    public interface Initializer<S, T> {
        T initialize(BorrowedConnection connection, S server) throws SQLException;
    }

    private final ConnectionSource source;
    private final Duration storeTimeout;
    private final Duration connectTimeout;
    private final Executor executor;
    private final Deadline deadline;

    DatabaseSetup(ConnectionSource source, Duration storeTimeout, Duration connectTimeout, Executor executor) {
        this.source = source;
        this.storeTimeout = storeTimeout;
        this.connectTimeout = connectTimeout;
        this.executor = executor;
        deadline = Deadline.in(connectTimeout);
    }

    /** Identifies the server and then runs {@code initializer}, on one connection in autocommit mode. */
    public <S, T> T initialize(
            SqlErrorTranslator errors, SqlExecutor.SqlWork<S> identify, Initializer<S, T> initializer) {
        return run(errors, connection -> {
            // These statements wait for no lock, so a longer silence means that the server is unresponsive.
            connection.setStatementTimeout(storeTimeout);
            connection.enableAutoCommit();
            S server = identify.execute(connection);
            connection.forceAutoCommit();
            connection.setDeadline(deadline);
            for (int failureCount = 1; ; failureCount++) {
                try {
                    return initializer.initialize(connection, server);
                } catch (SQLException e) {
                    if (errors.classify(e) != FailureKind.CONFLICT
                            || !deadline.pause(SqlExecutor.BACKOFF.after(failureCount))) {
                        throw e;
                    }
                }
            }
        });
    }

    /** Runs {@code work} once, on a connection with the data source's own settings. */
    public <T> T run(SqlErrorTranslator errors, SqlExecutor.SqlWork<T> work) {
        return deadline.callOn(
                executor,
                () -> {
                    try (BorrowedConnection connection =
                            new BorrowedConnection(source.borrowForSetup(deadline), deadline)) {
                        return work.execute(connection);
                    } catch (SQLException e) {
                        throw deadline.hasPassed() ? newTimeoutException(e) : errors.translate(e);
                    }
                },
                () -> newTimeoutException(null));
    }

    private StoreException newTimeoutException(@Nullable SQLException cause) {
        return StoreException.transientFailure(
                "The database did not respond within connect-timeout=" + Durations.format(connectTimeout), cause);
    }
}
