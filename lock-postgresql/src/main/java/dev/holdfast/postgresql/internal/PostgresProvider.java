package dev.holdfast.postgresql.internal;

import dev.holdfast.jdbc.common.JdbcUrl;
import dev.holdfast.jdbc.common.OwnedConnectionPool;
import dev.holdfast.jdbc.common.SqlStore;
import dev.holdfast.jdbc.common.postgresql.PostgresErrors;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreFactory;
import dev.holdfast.spi.StoreUrl;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** Opens a store on a {@code jdbc:postgresql:} URL, or on the application's data source. */
public final class PostgresProvider implements LockProvider {
    private static final int DEFAULT_POOL_SIZE = 16;

    /** For {@link java.util.ServiceLoader}. */
    public PostgresProvider() {}

    /** Also accepts libpq URIs, which hosted databases provide. */
    @Override
    public boolean accepts(String url) {
        return Stream.of("jdbc:postgresql:", "postgresql:", "postgres:").anyMatch(url::startsWith);
    }

    @Override
    public String urlForms() {
        return "jdbc:postgresql://";
    }

    @Override
    public LockStore open(String text, StoreContext context) {
        StoreUrl url = StoreUrl.parse(text);
        if (url.option("locking").isPresent()) {
            throw new IllegalArgumentException("The option locking is for MySQL. PostgreSQL has one way to lock");
        }
        JdbcUrl jdbcUrl =
                JdbcUrl.of(url, name -> PostgresConnector.findDriverOption(name).isPresent());
        int size = url.intOption("pool-size", 1, JdbcUrl.MAX_POOL_SIZE).orElse(DEFAULT_POOL_SIZE);
        PostgresConnector connector = new PostgresConnector(jdbcUrl.driverUrl(), context.timeout());
        OwnedConnectionPool pool = new OwnedConnectionPool(connector, PostgresErrors.INSTANCE, size, context);
        return new PostgresStore(new SqlStore.Options(pool, jdbcUrl.cleanUpAfter(), jdbcUrl.warnings()), context);
    }

    public static StoreFactory newFactory(DataSource dataSource) {
        return context -> new PostgresStore(SqlStore.Options.forDataSource(dataSource, context), context);
    }
}
