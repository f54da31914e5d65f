package dev.holdfast.benchmark;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.benchmark.Implementation.Client;
import dev.holdfast.benchmark.Implementation.Mutex;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;

/** The baseline on SQL databases: Spring Integration's {@code JdbcLockRegistry}. */
final class SpringJdbcClients {
    private SpringJdbcClients() {}

    static Client connect(String url, int poolSize) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(poolSize);
        pool.setMinimumIdle(1);
        DefaultLockRepository repository = new DefaultLockRepository(pool);
        repository.setTransactionManager(new DataSourceTransactionManager(pool));
        // Otherwise each attempt on a busy lock would raise a server error and abort its transaction.
        if (url.startsWith("jdbc:postgresql:")) {
            repository.setInsertQuery(repository.getInsertQuery() + " ON CONFLICT DO NOTHING");
        }
        repository.afterPropertiesSet();
        repository.afterSingletonsInstantiated();
        JdbcLockRegistry registry = new JdbcLockRegistry(repository);
        return new Client(name -> Mutex.of(registry.obtain(name)), pool::close);
    }
}
