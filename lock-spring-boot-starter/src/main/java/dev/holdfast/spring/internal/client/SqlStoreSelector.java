package dev.holdfast.spring.internal.client;

import dev.holdfast.jdbc.JdbcLocks;
import dev.holdfast.postgresql.PostgresLocks;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spring.internal.support.OptionalLibrary;
import javax.sql.DataSource;

/** Picks the backend for a data source's database, from those that are on the class path. */
final class SqlStoreSelector {
    private SqlStoreSelector() {}

    /**
     * With both present, MySQL's backend is tried first unless the pool has a PostgreSQL URL. Querying the data source here
     * instead would not be bounded by {@code connect-timeout}.
     */
    static LockStore open(DataSource dataSource, StoreContext context, boolean hasMySql, boolean hasPostgres) {
        if (!hasMySql
                || (hasPostgres
                        && OptionalLibrary.HIKARI.isPresent()
                        && LockConnectionPool.hasPostgresUrl(dataSource))) {
            return PostgresLocks.newFactory(dataSource).open(context);
        }
        try {
            return JdbcLocks.newOptimisticFactory(dataSource).open(context);
        } catch (IllegalArgumentException notMySql) {
            if (!hasPostgres) {
                throw notMySql;
            }
            try {
                return PostgresLocks.newFactory(dataSource).open(context);
            } catch (IllegalArgumentException notPostgres) {
                notMySql.addSuppressed(notPostgres);
                throw notMySql;
            }
        }
    }
}
