package dev.holdfast.jdbc;

import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.jdbc.common.Fence;
import dev.holdfast.jdbc.internal.fence.JdbcFenceTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.Objects;
import javax.sql.DataSource;

/**
 * Keeps a holder that has lost its lock from writing to the application's MySQL, MariaDB or PostgreSQL tables after
 * its successor. It takes the {@linkplain dev.holdfast.Hold#token() tokens} of any backend, and is safe for any number of
 * threads. For tests, it runs on H2 too.
 *
 * <pre>{@code
 * connection.setAutoCommit(false);
 * fence.check(connection, hold.name(), hold.token());
 * updateOrder(connection);
 * connection.commit();
 * }</pre>
 */
public final class JdbcFence {
    private final Fence fence;

    private JdbcFence(Fence fence) {
        this.fence = fence;
    }

    /**
     * Returns a fence for a database, and creates its table there if it is missing: {@code holdfast_fence}, or on
     * PostgreSQL {@code holdfast.fence}.
     *
     * @throws LockUnavailableException if the database cannot be reached, or the table cannot be created
     */
    public static JdbcFence on(DataSource dataSource) {
        Objects.requireNonNull(dataSource, "dataSource");
        return new JdbcFence(Fence.on(dataSource, JdbcFenceTable::open));
    }

    /**
     * Records a token as part of the caller's transaction, unless the resource has seen a higher one. Other checks of the
     * resource then wait until that transaction ends. The same token may pass any number of times.
     *
     * @param resource what is written, as 1 to 512 bytes of UTF-8; all its tokens must come from one lock
     * @throws LockLostException if the resource has seen a higher token; the caller must then roll back
     * @throws IllegalStateException if autocommit is on, so that the check would not cover the writes
     */
    public void check(Connection transaction, String resource, long token) throws SQLException {
        fence.check(transaction, resource, token);
    }

    /**
     * Like {@link #check}, but also refuses a transaction whose snapshot is older than the commit of the last holder that
     * checked this resource. Under {@code REPEATABLE READ}, that is one that read anything before that commit: it would go
     * on reading the old data, and overwrite the new.
     *
     * @throws SQLTransactionRollbackException if the snapshot is too old; roll back, and run the whole transaction again
     * @throws LockLostException if the resource has seen a higher token; the caller must then roll back
     * @throws IllegalStateException if autocommit is on
     */
    public void checkStrictly(Connection transaction, String resource, long token) throws SQLException {
        fence.checkStrictly(transaction, resource, token);
    }
}
