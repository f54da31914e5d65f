package dev.holdfast.postgresql;

import dev.holdfast.jdbc.common.Fence;
import dev.holdfast.jdbc.common.postgresql.PostgresFenceTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.DataSource;

/**
 * Keeps a holder that has lost its lock from writing to the application's PostgreSQL tables after its successor. It takes
 * the {@linkplain dev.holdfast.Hold#token() tokens} of any backend, and is safe for any number of threads. It is {@code
 * JdbcFence} for an application that has no use for lock-jdbc and its MySQL driver: the two share one table.
 *
 * <pre>{@code
 * connection.setAutoCommit(false);
 * fence.checkStrictly(connection, hold.name(), hold.token());
 * updateOrder(connection);
 * connection.commit();
 * }</pre>
 */
public final class PostgresFence {
    private final Fence fence;

    private PostgresFence(Fence fence) {
        this.fence = fence;
    }

    /**
     * Returns a fence for a database, and creates the table {@code holdfast.fence} there if it is missing.
     *
     * @throws dev.holdfast.LockUnavailableException if the database cannot be reached, or the table cannot be created
     * @throws IllegalArgumentException if it is not PostgreSQL
     */
    public static PostgresFence on(DataSource dataSource) {
        Objects.requireNonNull(dataSource, "dataSource");
        return new PostgresFence(Fence.on(dataSource, PostgresFenceTable::open));
    }

    /** Does the same as {@link #checkStrictly}, since on PostgreSQL every check is strict. */
    public void check(Connection transaction, String resource, long token) throws SQLException {
        fence.check(transaction, resource, token);
    }

    /**
     * Records a token as part of the caller's transaction, unless the resource has seen a higher one. Other checks of the
     * resource then wait until that transaction ends. The same token may pass any number of times.
     *
     * @param resource what is written, as 1 to 512 bytes of UTF-8; all its tokens must come from one lock
     * @throws dev.holdfast.LockLostException if the resource has seen a higher token; the caller must then roll back
     * @throws java.sql.SQLTransactionRollbackException under {@code REPEATABLE READ} or above, if the transaction's snapshot
     *     is older than the commit of the last check; roll back, and run the whole transaction again
     * @throws IllegalStateException if autocommit is on, so that the check would not cover the writes
     */
    public void checkStrictly(Connection transaction, String resource, long token) throws SQLException {
        fence.checkStrictly(transaction, resource, token);
    }
}
