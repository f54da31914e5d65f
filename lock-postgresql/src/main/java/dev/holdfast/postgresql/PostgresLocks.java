package dev.holdfast.postgresql;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.postgresql.internal.PostgresProvider;
import dev.holdfast.spi.StoreFactory;
import java.util.Objects;
import javax.sql.DataSource;

/**
 * Locks on the application's own data source, which must lead to the primary of a PostgreSQL database.
 *
 * <p>Its connections may have any defaults, and go back as they came. They are borrowed on the client's own threads, so
 * lock statements never join the caller's transaction. While the client has waiters it keeps one, to hear of their grants.
 * Closing the client leaves the data source open.
 */
public final class PostgresLocks {
    private PostgresLocks() {}

    /** Connects with the default options. */
    public static LockClient connect(DataSource dataSource) {
        return connect(dataSource, LockOptions.defaults());
    }

    /**
     * Connects, and creates the schema {@code holdfast} if it is missing.
     *
     * @throws dev.holdfast.LockUnavailableException if the database cannot be used
     * @throws IllegalArgumentException if it is not PostgreSQL
     */
    public static LockClient connect(DataSource dataSource, LockOptions options) {
        return Locks.connect(newFactory(dataSource), options);
    }

    /** Returns the store behind {@link #connect}. Opening it throws {@link IllegalArgumentException} on another product. */
    public static StoreFactory newFactory(DataSource dataSource) {
        return PostgresProvider.newFactory(Objects.requireNonNull(dataSource, "dataSource"));
    }
}
