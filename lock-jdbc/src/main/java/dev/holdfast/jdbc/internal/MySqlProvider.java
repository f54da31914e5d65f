package dev.holdfast.jdbc.internal;

import dev.holdfast.jdbc.common.ExternalConnectionSource;
import dev.holdfast.jdbc.common.JdbcUrl;
import dev.holdfast.jdbc.common.OwnedConnectionPool;
import dev.holdfast.jdbc.common.SqlStore;
import dev.holdfast.jdbc.internal.mysql.LockingVariant;
import dev.holdfast.jdbc.internal.mysql.MySqlConnector;
import dev.holdfast.jdbc.internal.mysql.MySqlErrors;
import dev.holdfast.jdbc.internal.optimistic.OptimisticStore;
import dev.holdfast.jdbc.internal.pessimistic.ConnectionBudget;
import dev.holdfast.jdbc.internal.pessimistic.PessimisticStore;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreFactory;
import dev.holdfast.spi.StoreUrl;
import java.util.Set;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** Opens a store on a {@code jdbc:mysql:} URL, or on the application's data source. */
public final class MySqlProvider implements LockProvider {
    private static final Set<String> SCHEMES = Set.of("jdbc:mysql", "jdbc:mysql+srv");
    private static final int DEFAULT_OPTIMISTIC_POOL_SIZE = 16;
    private static final int DEFAULT_PESSIMISTIC_POOL_SIZE = 64;
    /** The smallest default among the common pools. */
    private static final int ASSUMED_POOL_SIZE = 8;

    /** For {@link java.util.ServiceLoader}. */
    public MySqlProvider() {}

    /** Also accepts the unsupported MySQL and MariaDB schemes, so that {@link #open} can name the correct one. */
    @Override
    public boolean accepts(String url) {
        return Stream.of("jdbc:mysql:", "jdbc:mysql+srv:", "jdbc:mariadb:").anyMatch(url::startsWith);
    }

    @Override
    public String urlForms() {
        return "jdbc:mysql://";
    }

    @Override
    public LockStore open(String text, StoreContext context) {
        StoreUrl url = StoreUrl.parse(text);
        if (!SCHEMES.contains(url.scheme())) {
            throw new IllegalArgumentException(describeUnsupportedScheme(url.scheme()));
        }
        JdbcUrl jdbcUrl = JdbcUrl.of(url, MySqlConnector::isDriverOption);
        LockingVariant variant =
                url.option("locking").map(MySqlProvider::parseVariant).orElse(LockingVariant.OPTIMISTIC);
        int size = variant == LockingVariant.PESSIMISTIC
                ? url.intOption("pool-size", ConnectionBudget.MIN_CONNECTIONS, JdbcUrl.MAX_POOL_SIZE)
                        .orElse(DEFAULT_PESSIMISTIC_POOL_SIZE)
                : url.intOption("pool-size", 1, JdbcUrl.MAX_POOL_SIZE).orElse(DEFAULT_OPTIMISTIC_POOL_SIZE);
        OwnedConnectionPool pool = new OwnedConnectionPool(
                new MySqlConnector(jdbcUrl.driverUrl(), context.timeout()), MySqlErrors.INSTANCE, size, context);
        SqlStore.Options options = new SqlStore.Options(pool, jdbcUrl.cleanUpAfter(), jdbcUrl.warnings());
        return variant == LockingVariant.PESSIMISTIC
                ? new PessimisticStore(options, new ConnectionBudget(size, "pool-size in the URL"), context)
                : new OptimisticStore(options, context);
    }

    private static String describeUnsupportedScheme(String scheme) {
        if (scheme.startsWith("jdbc:mariadb")) {
            return "Write jdbc:mysql: in place of " + scheme + ":, for MariaDB too. The driver is MySQL Connector/J, so"
                    + " give options such as sslMode as it spells them";
        }
        return "Write jdbc:mysql: in place of " + scheme + ":, because all locks must be on one primary. The URL"
                + " may still list several hosts, of which the one that is not read-only is used";
    }

    private static LockingVariant parseVariant(String label) {
        return Stream.of(LockingVariant.values())
                .filter(variant -> variant.label().equalsIgnoreCase(label.strip()))
                .findFirst()
                .orElseThrow(
                        () -> new IllegalArgumentException("The option locking must be optimistic or pessimistic"));
    }

    /** Returns the optimistic variant on the application's data source. */
    public static StoreFactory newOptimisticFactory(DataSource dataSource) {
        return context -> new OptimisticStore(SqlStore.Options.forDataSource(dataSource, context), context);
    }

    /** Returns the pessimistic variant, limited to {@code connections} connections of the application's data source. */
    public static StoreFactory newPessimisticFactory(DataSource dataSource, int connections) {
        if (connections < ConnectionBudget.MIN_CONNECTIONS) {
            throw new IllegalArgumentException("Pessimistic locks need at least %d connections, but have %d. Raise the"
                            .formatted(ConnectionBudget.MIN_CONNECTIONS, connections)
                    + " size of the pool, or use optimistic locks");
        }
        ConnectionBudget budget = new ConnectionBudget(
                connections, "the size of the data source's pool, and any count given to JdbcLocks.pessimistic");
        return context -> new PessimisticStore(SqlStore.Options.forDataSource(dataSource, context), budget, context);
    }

    /** Returns the data source's maximum pool size, or {@link #ASSUMED_POOL_SIZE} if it is unknown. */
    public static int getPoolSize(DataSource dataSource) {
        int size = new ExternalConnectionSource(dataSource).getMaxSize();
        return size > 0 ? size : ASSUMED_POOL_SIZE;
    }
}
