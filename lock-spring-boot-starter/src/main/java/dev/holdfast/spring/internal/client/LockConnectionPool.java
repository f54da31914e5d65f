package dev.holdfast.spring.internal.client;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import dev.holdfast.spring.internal.support.OptionalLibrary;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;

/**
 * A small pool for lock traffic, with the settings of the application's. On a shared pool, callers that wait for a lock inside
 * their transactions would keep the holder from renewing and releasing it.
 */
final class LockConnectionPool extends HikariDataSource {
    private static final int OPTIMISTIC_SIZE = 4;
    private static final int HIKARI_DEFAULT_SIZE = 10;

    private final HikariDataSource applicationPool;

    private LockConnectionPool(HikariDataSource applicationPool) {
        this.applicationPool = applicationPool;
    }

    /** Returns empty for any other pool, and for a data source that may choose another database from call to call. */
    static Optional<DataSource> derive(DataSource dataSource, boolean pessimistic, @Nullable Integer size) {
        DataSource target =
                OptionalLibrary.SPRING_JDBC.isPresent() ? SpringProxies.unwrapProxies(dataSource) : dataSource;
        if (!(target instanceof HikariDataSource applicationPool)) {
            return Optional.empty();
        }
        LockConnectionPool pool = new LockConnectionPool(applicationPool);
        applicationPool.copyStateTo(pool);
        // A pessimistic lock keeps its connection, so as many locks fit as did in the application's pool.
        int defaultSize =
                pessimistic ? Math.max(applicationPool.getMaximumPoolSize(), HIKARI_DEFAULT_SIZE) : OPTIMISTIC_SIZE;
        pool.setMaximumPoolSize(size != null ? size : defaultSize);
        pool.setMinimumIdle(1);
        pool.setPoolName("holdfast");
        pool.setAutoCommit(true);
        pool.setLeakDetectionThreshold(0);
        return Optional.of(pool);
    }

    static boolean hasPostgresUrl(DataSource dataSource) {
        return dataSource instanceof HikariDataSource pool
                && String.valueOf(pool.getJdbcUrl()).startsWith("jdbc:postgresql:");
    }

    // The application may rotate its password, or compute it for each connection.

    @Override
    public Credentials getCredentials() {
        return applicationPool.getCredentials();
    }

    @Override
    public String getUsername() {
        return applicationPool.getUsername();
    }

    @Override
    public String getPassword() {
        return applicationPool.getPassword();
    }

    /** A class of its own, as spring-jdbc may be absent. */
    private static final class SpringProxies {
        static @Nullable DataSource unwrapProxies(@Nullable DataSource dataSource) {
            return dataSource instanceof LazyConnectionDataSourceProxy
                            || dataSource instanceof TransactionAwareDataSourceProxy
                    ? unwrapProxies(((DelegatingDataSource) dataSource).getTargetDataSource())
                    : dataSource;
        }
    }
}
