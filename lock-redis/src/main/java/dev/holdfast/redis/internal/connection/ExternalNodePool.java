package dev.holdfast.redis.internal.connection;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.util.Pool;

/** A connection pool of the application's own Jedis client. */
public final class ExternalNodePool implements NodePool {
    private static final int MAX_BORROWERS = 32;

    private final String description;
    private final Supplier<@Nullable Pool<Connection>> currentPool;
    private final Runnable discoverPool;
    private final Duration timeout;

    /** Calls wait here until their deadline. In the pool they could accumulate without limit while the node hangs. */
    private final Semaphore borrowPermits;

    /** Incremented by {@link #retireConnections}. */
    private final AtomicLong generation = new AtomicLong();

    /** The generation in which each connection was first borrowed. */
    private final Map<Connection, Long> generationByConnection = Collections.synchronizedMap(new WeakHashMap<>());

    /**
     * Performs no I/O.
     *
     * @param currentPool returns the client's pool for this node, or null if it has none yet; it must not block
     * @param discoverPool makes the client look for new nodes
     */
    public ExternalNodePool(
            String description,
            Supplier<@Nullable Pool<Connection>> currentPool,
            Runnable discoverPool,
            Duration timeout) {
        this.description = description;
        this.currentPool = currentPool;
        this.discoverPool = discoverPool;
        this.timeout = timeout;
        Pool<Connection> pool = currentPool.get();
        int poolSize = pool == null ? -1 : pool.getMaxTotal();
        borrowPermits = new Semaphore(poolSize > 0 ? Math.min(poolSize, MAX_BORROWERS) : MAX_BORROWERS, true);
    }

    private Pool<Connection> requirePool() {
        Pool<Connection> pool = currentPool.get();
        if (pool == null) {
            discoverPool.run();
            pool = currentPool.get();
        }
        if (pool == null) {
            throw StoreException.transientFailure("The Jedis client has no connection pool for " + this, null);
        }
        return pool;
    }

    @Override
    public PooledConnection borrow(Deadline deadline) {
        if (deadline.tryAcquire(borrowPermits)) {
            PooledConnection borrowed;
            try {
                borrowed = new ExternalConnection(borrowCurrentConnection(), deadline.within(timeout), true);
            } catch (Throwable e) {
                borrowPermits.release();
                throw e;
            }
            // After a long wait in the pool, the engine may no longer watch for this claim's late arrival.
            if (!deadline.hasPassed()) {
                return borrowed;
            }
            borrowed.close();
        }
        throw StoreException.transientFailure(
                "Timed out waiting for a connection to %s from the Jedis pool. Increase its maxTotal, or connect by URL"
                        .formatted(this),
                null);
    }

    private Connection borrowCurrentConnection() {
        while (true) {
            long current = generation.get();
            Connection connection = requirePool().getResource();
            if (generationByConnection.computeIfAbsent(connection, _ -> current) >= current) {
                return connection;
            }
            generationByConnection.remove(connection);
            connection.setBroken();
            connection.close();
        }
    }

    /** Uses the pool's factory directly, so that a subscription cannot exhaust the pool. */
    @Override
    public PooledConnection openDedicated(Deadline deadline) {
        try {
            return new ExternalConnection(
                    requirePool().getFactory().makeObject().getObject(), deadline, false);
        } catch (Exception e) {
            throw toStoreException(e, deadline);
        }
    }

    @Override
    public void retireConnections() {
        generation.incrementAndGet();
        Pool<Connection> pool = currentPool.get();
        if (pool != null) {
            pool.clear();
        }
    }

    @Override
    public String toString() {
        return description;
    }

    /** Overrides the socket timeout while borrowed, because the application's may be infinite. */
    private final class ExternalConnection implements PooledConnection {
        private final Connection connection;
        private final boolean pooled;
        private final int originalTimeoutMillis;

        ExternalConnection(Connection connection, Deadline deadline, boolean pooled) {
            this.connection = connection;
            this.pooled = pooled;
            originalTimeoutMillis = connection.getSoTimeout();
            setTimeout(deadline.millisLeft());
        }

        private void setTimeout(int timeoutMillis) {
            try {
                connection.setSoTimeout(timeoutMillis);
            } catch (JedisException e) {
                connection.setBroken();
            }
        }

        @Override
        public Connection getConnection() {
            return connection;
        }

        @Override
        public void clearDeadline() {
            setTimeout(0);
        }

        @Override
        public void abort() {
            connection.setBroken();
            try {
                connection.disconnect();
            } catch (JedisException ignored) {
                // Jedis closes the socket even if the flush fails.
            }
        }

        @Override
        public void close() {
            boolean broken = true;
            try (connection) {
                setTimeout(originalTimeoutMillis);
                broken = connection.isBroken();
            } finally {
                if (pooled) {
                    borrowPermits.release();
                    if (broken) {
                        retireConnections();
                    }
                }
            }
        }
    }
}
