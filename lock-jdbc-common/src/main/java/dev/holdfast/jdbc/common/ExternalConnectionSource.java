package dev.holdfast.jdbc.common;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.PeriodicTask;
import dev.holdfast.spi.StoreContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The application's data source. JDBC has no pool API, so size and eviction are available only for HikariCP. */
public final class ExternalConnectionSource implements ConnectionSource {
    private static final Duration SLOW_BORROW_THRESHOLD = Duration.ofSeconds(1);

    private final DataSource dataSource;
    private final @Nullable HikariDataSource hikari;
    /** For each borrow in progress, the time after which it counts as slow. */
    private final Set<Deadline> borrowDeadlines = ConcurrentHashMap.newKeySet();

    private volatile @Nullable PeriodicTask watchdog;

    public ExternalConnectionSource(DataSource dataSource) {
        this.dataSource = dataSource;
        hikari = unwrapHikari(dataSource);
    }

    private static @Nullable HikariDataSource unwrapHikari(DataSource dataSource) {
        try {
            return dataSource.isWrapperFor(HikariDataSource.class) ? dataSource.unwrap(HikariDataSource.class) : null;
        } catch (SQLException | RuntimeException | NoClassDefFoundError notHikari) {
            return null;
        }
    }

    /** Starts a task that detects slow borrows, until this source is closed. */
    public ExternalConnectionSource startWatchdog(StoreContext context) {
        if (hikari != null) {
            watchdog = PeriodicTask.start(context, "pool-watch", SLOW_BORROW_THRESHOLD, this::evictIfStuck);
        }
        return this;
    }

    @Override
    public void close() {
        Optional.ofNullable(watchdog).ifPresent(PeriodicTask::close);
    }

    @Override
    public int getMaxSize() {
        return hikari == null ? 0 : Math.max(hikari.getMaximumPoolSize(), 0);
    }

    @Override
    public Connection borrow(Deadline deadline) throws SQLException {
        Deadline slowBorrowDeadline = deadline.halfway().within(SLOW_BORROW_THRESHOLD);
        borrowDeadlines.add(slowBorrowDeadline);
        try {
            return dataSource.getConnection();
        } finally {
            borrowDeadlines.remove(slowBorrowDeadline);
        }
    }

    /**
     * A slow borrow while connections are idle means that HikariCP is validating unresponsive ones. That takes five
     * seconds each, so a large pool would outlast a lease. Soft eviction closes active connections only when they are
     * returned.
     */
    private void evictIfStuck() {
        HikariPoolMXBean pool = hikari == null ? null : hikari.getHikariPoolMXBean();
        if (pool != null && borrowDeadlines.removeIf(Deadline::hasPassed) && pool.getIdleConnections() > 0) {
            pool.softEvictConnections();
        }
    }
}
