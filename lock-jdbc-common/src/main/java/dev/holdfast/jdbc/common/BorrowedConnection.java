package dev.holdfast.jdbc.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.spi.Deadline;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A connection whose statements time out at a deadline.
 *
 * <p>One thread uses it at a time, but any thread may call {@link #discard}. {@link #close} either restores every
 * setting that was changed or discards the connection, so a pool never gets it back in another state.
 */
public final class BorrowedConnection implements AutoCloseable {
    /** The standard SQLSTATE values for a read-only server and, below, for an unexpected open transaction. */
    public static final String READ_ONLY = "25006";

    public static final String MANUAL_COMMIT = "25001";

    private static final String FOR_UPDATE = " FOR UPDATE";

    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    /** The driver's update count, and the generated key or zero. */
    public record InsertResult(int count, long key) {}

    private final Connection connection;
    private final int originalTimeoutMillis;
    private Supplier<@Nullable Deadline> deadline;
    private boolean lockingReads;
    private boolean restoreManualCommit;
    private final Deque<Query> restoreSettings = new ArrayDeque<>();
    private @Nullable Predicate<Connection> transactionCheck;
    private final AtomicBoolean discarded = new AtomicBoolean();

    public BorrowedConnection(Connection connection, Deadline deadline) throws SQLException {
        this.connection = connection;
        this.deadline = () -> deadline;
        try {
            originalTimeoutMillis = connection.getNetworkTimeout();
        } catch (SQLException | RuntimeException e) {
            discard();
            throw e;
        }
    }

    /** Sets the deadline for subsequent statements. Null disables the timeout. */
    public void setDeadline(@Nullable Deadline next) {
        deadline = () -> next;
    }

    /** Replaces the shared deadline with a timeout for each statement. */
    public void setStatementTimeout(Duration timeout) {
        deadline = () -> Deadline.in(timeout);
    }

    /**
     * Appends {@code FOR UPDATE} to each SELECT, so that a read/write-splitting data source routes it to the primary.
     */
    public void setLockingReads(boolean locking) {
        lockingReads = locking;
    }

    public boolean usesLockingReads() {
        return lockingReads;
    }

    /** Enables autocommit until {@link #close}, if the driver reports that it is off. */
    public void enableAutoCommit() throws SQLException {
        if (!connection.getAutoCommit()) {
            applyNetworkTimeout();
            restoreManualCommit = true;
            connection.setAutoCommit(true);
        }
    }

    /** Toggles autocommit off and on, because a driver skips a change that matches its cached state. */
    public void forceAutoCommit() throws SQLException {
        enableAutoCommit();
        applyNetworkTimeout();
        connection.setAutoCommit(false);
        connection.setAutoCommit(true);
    }

    /** Rolls back an unexpected transaction and enables autocommit. Discards the connection on failure. */
    void rollBackOpenTransaction() {
        try {
            applyNetworkTimeout();
            connection.setAutoCommit(false);
            connection.rollback();
            connection.setAutoCommit(true);
        } catch (SQLException | RuntimeException e) {
            discard();
        }
    }

    /** Makes the next statement throw if it ran inside a transaction, where it would not be committed. */
    public void expectNoTransaction(Predicate<Connection> isInTransaction) {
        transactionCheck = isInTransaction;
    }

    private void checkTransaction() throws SQLException {
        Predicate<Connection> check = transactionCheck;
        transactionCheck = null;
        if (check != null && check.test(connection)) {
            throw new SQLException("The data source returned a connection that is inside a transaction", MANUAL_COMMIT);
        }
    }

    /** Runs {@code change} now, and {@code restoreQuery} on {@link #close}. */
    public void overrideSetting(Query change, Query restoreQuery) throws SQLException {
        restoreSettings.push(restoreQuery);
        update(change);
    }

    public String getProductName() throws SQLException {
        return connection.getMetaData().getDatabaseProductName();
    }

    /** Returns the driver's connection, if the data source exposes it. Calls on it ignore the deadline. */
    public <T> Optional<T> unwrap(Class<T> type) throws SQLException {
        return connection.isWrapperFor(type) ? Optional.of(connection.unwrap(type)) : Optional.empty();
    }

    public int update(Query query) throws SQLException {
        try (PreparedStatement statement = prepare(query.text(), false)) {
            int count = query.bindTo(statement).executeUpdate();
            checkTransaction();
            return count;
        }
    }

    public InsertResult insert(Query query) throws SQLException {
        try (PreparedStatement statement = prepare(query.text(), true)) {
            int count = query.bindTo(statement).executeUpdate();
            checkTransaction();
            try (ResultSet keys = statement.getGeneratedKeys()) {
                return new InsertResult(count, keys.next() ? keys.getLong(1) : 0);
            }
        }
    }

    public <T> List<T> queryRows(Query query, RowReader<T> reader) throws SQLException {
        String text = query.text();
        boolean lock = lockingReads && text.startsWith("SELECT") && !text.contains(FOR_UPDATE);
        try (PreparedStatement statement = prepare(lock ? text + FOR_UPDATE : text, false)) {
            // Overrides a maxRows option of the driver.
            statement.setMaxRows(0);
            try (ResultSet result = query.bindTo(statement).executeQuery()) {
                checkTransaction();
                List<T> rows = new ArrayList<>();
                while (result.next()) {
                    rows.add(reader.read(result));
                }
                return rows;
            }
        }
    }

    public <T> Optional<T> queryFirst(Query query, RowReader<T> reader) throws SQLException {
        return queryRows(query, reader).stream().findFirst();
    }

    /** Returns true if the query returns a row whose first column is neither zero nor null. */
    public boolean queryBoolean(Query query) throws SQLException {
        return queryFirst(query, row -> row.getLong(1) != 0).orElse(false);
    }

    public static String getUtf8(ResultSet row, int column) throws SQLException {
        return new String(row.getBytes(column), UTF_8);
    }

    /** Throws unless {@code row} came from the primary. The query must include the <code>{state}</code> columns. */
    public static ResultSet requirePrimary(ResultSet row) throws SQLException {
        if (!row.getBoolean("writable")) {
            throw new SQLException("The server is read-only, so it is not the primary", READ_ONLY);
        }
        return row;
    }

    /** Like {@link #requirePrimary}, and also throws if autocommit is off on the server. */
    public static ResultSet requirePrimaryAndAutoCommit(ResultSet row) throws SQLException {
        if (!requirePrimary(row).getBoolean("commits")) {
            throw new SQLException(
                    "The connection has autocommit off on the server, but the driver reports it as on", MANUAL_COMMIT);
        }
        return row;
    }

    private PreparedStatement prepare(String text, boolean withKeys) throws SQLException {
        applyNetworkTimeout();
        return withKeys
                ? connection.prepareStatement(text, Statement.RETURN_GENERATED_KEYS)
                : connection.prepareStatement(text);
    }

    /** A socket timeout ends the wait even if the server hangs, which a query timeout does not. */
    private void applyNetworkTimeout() throws SQLException {
        if (discarded.get()) {
            throw new SQLException("The connection has been discarded", "08003");
        }
        Deadline end = deadline.get();
        if (end != null && end.hasPassed()) {
            throw SqlExecutor.newTimeoutException();
        }
        connection.setNetworkTimeout(Runnable::run, end == null ? 0 : end.millisLeft());
    }

    /** Restores the connection's settings and returns it to its source, or discards it if that fails. */
    @Override
    public void close() {
        if (discarded.get()) {
            return;
        }
        try {
            transactionCheck = null;
            for (Query restoreQuery : restoreSettings) {
                update(restoreQuery);
            }
            if (restoreManualCommit) {
                connection.setAutoCommit(false);
            }
            connection.setNetworkTimeout(Runnable::run, originalTimeoutMillis);
            connection.close();
        } catch (SQLException broken) {
            discard();
        }
    }

    /** Closes the socket, which ends a statement that another thread is waiting for. */
    public static void abort(Connection connection) {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException alreadyClosed) {
            // Nothing is left to abort.
        }
    }

    /** Aborts a connection whose state is unknown, and makes its pool evict it. */
    public void discard() {
        if (discarded.getAndSet(true)) {
            return;
        }
        abort(connection);
        try (connection) {
            // A pool learns that a connection is dead when a call on it fails.
            connection.setNetworkTimeout(Runnable::run, originalTimeoutMillis);
        } catch (SQLException | RuntimeException expected) {
            // Expected. Druid throws NullPointerException for an aborted connection.
        }
    }
}
