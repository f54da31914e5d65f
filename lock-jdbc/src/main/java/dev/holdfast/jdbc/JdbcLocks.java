package dev.holdfast.jdbc;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.jdbc.internal.MySqlProvider;
import dev.holdfast.spi.StoreFactory;
import java.util.Objects;
import javax.sql.DataSource;

/**
 * Locks on the application's own data source, which must lead to the primary of a MySQL or MariaDB database.
 *
 * <p>Its connections may have autocommit on or off, and go back as they came. They are borrowed on the client's own
 * threads, so lock statements never join the caller's transaction. Closing the client leaves the data source open.
 *
 * <p>Each method creates the tables that are missing, and throws {@link dev.holdfast.LockUnavailableException} if the
 * database cannot be used, or if the namespace belongs to the other variant.
 */
public final class JdbcLocks {

    private JdbcLocks() {}

    /** Connects the optimistic variant, which keeps no connection between calls, with the default options. */
    public static LockClient optimistic(DataSource dataSource) {
        return optimistic(dataSource, LockOptions.defaults());
    }

    /** Connects the optimistic variant, which keeps no connection between calls. */
    public static LockClient optimistic(DataSource dataSource, LockOptions options) {
        return Locks.connect(newOptimisticFactory(dataSource), options);
    }

    /** Returns the store behind {@link #optimistic}. Opening it throws {@link IllegalArgumentException} on another product. */
    public static StoreFactory newOptimisticFactory(DataSource dataSource) {
        return MySqlProvider.newOptimisticFactory(Objects.requireNonNull(dataSource, "dataSource"));
    }

    /** Connects the pessimistic variant with the default options. */
    public static LockClient pessimistic(DataSource dataSource) {
        return pessimistic(dataSource, LockOptions.defaults());
    }

    /** Connects the pessimistic variant, on as many connections as a HikariCP pool has, or on 8 of any other's. */
    public static LockClient pessimistic(DataSource dataSource, LockOptions options) {
        return pessimistic(
                dataSource, options, MySqlProvider.getPoolSize(Objects.requireNonNull(dataSource, "dataSource")));
    }

    /**
     * Connects the pessimistic variant, which keeps a connection for each lock that is held or awaited.
     *
     * @param connections how many the data source can spare, at least 3. One is kept for short calls, and waiters get at
     *     most half of the rest.
     */
    public static LockClient pessimistic(DataSource dataSource, LockOptions options, int connections) {
        return Locks.connect(
                MySqlProvider.newPessimisticFactory(Objects.requireNonNull(dataSource, "dataSource"), connections),
                options);
    }
}
