package dev.holdfast.jdbc.common;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.pool.HikariPool;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The HikariCP pool that the client creates for a URL.
 *
 * <p>This is the only class that uses the internal {@code HikariPool}: the public API has no timeout for a single
 * borrow. {@code PoolTest} in lock-postgresql pins it.
 */
public final class OwnedConnectionPool implements ConnectionSource {
    /** Opens a connection to the primary that a URL names. */
    public interface Connector {
        Connection connect() throws SQLException;
    }

    /** HikariCP's minimum timeout. */
    private static final long MIN_TIMEOUT_MILLIS = 250;

    private static final long RECONNECT_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final RetryingDataSource dataSource = new RetryingDataSource();
    private final HikariPool pool;
    private final Connector connector;
    private final SqlErrorTranslator errors;
    private final int maxSize;
    private final long validationTimeoutMillis;
    private final Duration timeout;
    /** Aborted on close, because HikariCP leaks a connection that it is opening while it shuts down. */
    private final Set<Connection> openConnections = ConcurrentHashMap.newKeySet();

    private final AtomicReference<@Nullable Connection> setupConnection = new AtomicReference<>();
    private final AtomicInteger waitingBorrowerCount = new AtomicInteger();
    /** Null if the last connection attempt succeeded. */
    private volatile @Nullable SQLException lastConnectFailure;

    private volatile boolean closed;

    public OwnedConnectionPool(Connector connector, SqlErrorTranslator errors, int maxSize, StoreContext context) {
        this.connector = connector;
        this.errors = errors;
        this.maxSize = maxSize;
        timeout = context.timeout();
        validationTimeoutMillis = Math.max(timeout.toMillis() / 4, MIN_TIMEOUT_MILLIS);
        HikariConfig config = new HikariConfig();
        config.setDataSource(dataSource);
        config.setPoolName("holdfast-" + context.clientId());
        config.setThreadFactory(context.threads("pool"));
        config.setMaximumPoolSize(maxSize);
        config.setMinimumIdle(0);
        config.setInitializationFailTimeout(-1);
        config.setValidationTimeout(validationTimeoutMillis);
        config.validate();
        pool = new HikariPool(config);
    }

    /** Connects directly, because HikariCP reports a connection failure only after the borrow times out. */
    @Override
    public Connection borrowForSetup(Deadline deadline) throws SQLException {
        setupConnection.set(dataSource.openConnection());
        return borrow(deadline);
    }

    @Override
    public Connection borrow(Deadline deadline) throws SQLException {
        if (deadline.hasPassed()) {
            throw SqlExecutor.newTimeoutException();
        }
        waitingBorrowerCount.incrementAndGet();
        try {
            // HikariCP may start a validation just before the timeout, so reserve time for one.
            int remainingMillis = deadline.millisLeft();
            return pool.getConnection(remainingMillis - Math.min(validationTimeoutMillis, remainingMillis / 2));
        } catch (SQLTransientConnectionException timedOut) {
            SQLException cause = lastConnectFailure;
            if (cause != null) {
                throw cause;
            }
            if (pool.getActiveConnections() < maxSize) {
                // The time may have been spent on validating unresponsive idle connections, and more may remain.
                evictIdleConnections();
                throw timedOut;
            }
            throw new SQLTransientConnectionException(
                    "Connection pool exhausted: all %d connections are in use. Check database latency, or raise pool-size in the URL"
                            .formatted(maxSize));
        } finally {
            waitingBorrowerCount.decrementAndGet();
        }
    }

    @Override
    public boolean honorsDeadline() {
        return 2 * validationTimeoutMillis <= timeout.toMillis();
    }

    /**
     * Soft eviction also affects active connections, so it is skipped while none is idle. Otherwise each caller that
     * timed out would evict a new connection, and with many callers and slow connects the pool would never refill.
     */
    @Override
    public boolean evictIdleConnections() {
        if (pool.getIdleConnections() > 0) {
            pool.softEvictConnections();
        }
        return true;
    }

    @Override
    public int getMaxSize() {
        return maxSize;
    }

    @Override
    public void close() {
        closed = true;
        try {
            pool.shutdown();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        openConnections.forEach(BorrowedConnection::abort);
    }

    /**
     * Retries connecting while a borrower waits. HikariCP's own backoff reaches five seconds, but a lock must be usable
     * within two seconds of the server's recovery (rule 3.5).
     */
    private final class RetryingDataSource implements DataSource {

        /** HikariCP also waits this many seconds for a connection attempt on shutdown. With zero it logs a warning. */
        @Override
        public int getLoginTimeout() {
            return 1;
        }

        Connection openConnection() throws SQLException {
            Connection connection = connector.connect();
            for (Connection existing : Set.copyOf(openConnections)) {
                if (existing.isClosed()) {
                    openConnections.remove(existing);
                }
            }
            openConnections.add(connection);
            if (closed) {
                connection.close();
            }
            return connection;
        }

        @Override
        public Connection getConnection() throws SQLException {
            Connection first = setupConnection.getAndSet(null);
            if (first != null) {
                return first;
            }
            while (true) {
                try {
                    Connection connection = openConnection();
                    lastConnectFailure = null;
                    return connection;
                } catch (SQLException e) {
                    lastConnectFailure = e;
                    if (waitingBorrowerCount.get() == 0 || !errors.translate(e).isTransient() || closed) {
                        throw e;
                    }
                    LockSupport.parkNanos(RECONNECT_DELAY_NANOS);
                }
            }
        }

        @Override
        public Connection getConnection(String user, String password) throws SQLException {
            throw new SQLFeatureNotSupportedException();
        }

        @Override
        public void setLoginTimeout(int seconds) {}

        @Override
        public @Nullable PrintWriter getLogWriter() {
            return null;
        }

        @Override
        public void setLogWriter(PrintWriter writer) {}

        @Override
        public Logger getParentLogger() throws SQLFeatureNotSupportedException {
            throw new SQLFeatureNotSupportedException();
        }

        @Override
        public boolean isWrapperFor(Class<?> type) {
            return false;
        }

        @Override
        public <T> T unwrap(Class<T> type) throws SQLException {
            throw new SQLFeatureNotSupportedException();
        }
    }
}
