package dev.holdfast.redis.internal.connection;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.util.IOUtils;

/**
 * The pool of connections to a node that was configured by URL.
 *
 * <p>Every step of a call ends by its deadline, so the engine can call the store on the user's thread. Jedis's pool
 * does not guarantee that: it has no timeout for a DNS lookup or a write, and restarts its timeout for each step. Here
 * the pool creates unconnected objects, the borrower connects, and the timer of {@link OwnedNodeRegistry} closes each
 * socket whose deadline has passed.
 */
final class OwnedNodePool implements NodePool {
    private static final int MAX_CONNECTIONS = 32;

    /** An idle connection is closed after this time, before a server or a firewall drops it silently. */
    private static final Duration MAX_IDLE_TIME = Duration.ofSeconds(30);

    private final HostAndPort address;
    private final String description;
    private final ConnectionOpener opener;
    private final Executor executor;
    private final GenericObjectPool<TimedConnection> pool;

    /** Every connection, pooled or not. */
    private final Set<TimedConnection> connections = ConcurrentHashMap.newKeySet();

    /** Incremented by {@link #retireConnections}. */
    private final AtomicLong generation = new AtomicLong();

    /** The host names to accept in the certificate, starting with the last one that matched. */
    private volatile List<String> certificateNames;

    /** The latest DNS lookup. Guarded by this object's monitor. */
    private CompletableFuture<List<InetAddress>> lookup = CompletableFuture.completedFuture(List.of());

    OwnedNodePool(HostAndPort address, ConnectionOpener opener, Executor executor) {
        this.address = address;
        this.opener = opener;
        this.executor = executor;
        description = opener.describe(address);
        certificateNames = opener.getCertificateNames(address);
        GenericObjectPoolConfig<TimedConnection> config = new GenericObjectPoolConfig<>();
        config.setMaxTotal(MAX_CONNECTIONS);
        config.setMaxIdle(MAX_CONNECTIONS);
        config.setFairness(true); // Busy threads must not starve a renewal.
        config.setJmxEnabled(false);
        pool = new GenericObjectPool<>(new Factory(), config);
    }

    @Override
    public PooledConnection borrow(Deadline deadline) {
        TimedConnection connection;
        try {
            connection = pool.borrowObject(deadline.left());
        } catch (NoSuchElementException e) {
            throw newTimeoutFailure();
        } catch (Exception e) {
            // Closing the pool interrupts its waiters. That interrupt is not the caller's.
            if (e instanceof InterruptedException && !pool.isClosed()) {
                Thread.currentThread().interrupt();
            }
            throw toStoreException(e, deadline);
        }
        return connection.prepareForUse(deadline);
    }

    @Override
    public PooledConnection openDedicated(Deadline deadline) {
        return new TimedConnection(false).prepareForUse(deadline);
    }

    @Override
    public void retireConnections() {
        generation.incrementAndGet();
        pool.clear();
    }

    /** Closes every socket, borrowed or idle. New connections can still be opened. */
    void abortConnections() {
        connections.forEach(TimedConnection::abort);
    }

    void abortExpiredConnections() {
        connections.forEach(TimedConnection::abortIfExpired);
    }

    void close() {
        pool.close();
        abortConnections();
    }

    @Override
    public String toString() {
        return description;
    }

    private List<InetAddress> resolveHost(Deadline deadline) {
        return deadline.getResult(
                startLookup(),
                () -> StoreException.transientFailure("The DNS lookup for " + this + " did not finish in time", null));
    }

    /** A lookup cannot be cancelled, so callers share the one in progress, and a DNS outage blocks one thread. */
    private synchronized CompletableFuture<List<InetAddress>> startLookup() {
        if (lookup.isDone()) {
            lookup = CompletableFuture.supplyAsync(
                    () -> {
                        try {
                            return List.of(InetAddress.getAllByName(address.getHost()));
                        } catch (UnknownHostException e) {
                            throw StoreException.transientFailure("Cannot reach " + this + ": " + e, e);
                        }
                    },
                    executor);
        }
        return lookup;
    }

    private final class Factory extends BasePooledObjectFactory<TimedConnection> {
        @Override
        public TimedConnection create() {
            return new TimedConnection(true);
        }

        @Override
        public PooledObject<TimedConnection> wrap(TimedConnection connection) {
            return new DefaultPooledObject<>(connection);
        }

        @Override
        public void destroyObject(PooledObject<TimedConnection> pooled) {
            pooled.getObject().discard();
        }
    }

    /** A connection that its borrower opens on demand, and that any thread can abort. */
    private final class TimedConnection implements PooledConnection {
        private final boolean pooled;

        /** The borrower's deadline, or the idle timeout. The timer sets it to null before it closes the socket. */
        private final AtomicReference<@Nullable Deadline> closeDeadline = new AtomicReference<>();

        /** The plain socket, because closing a TLS socket can block on a write. Only the borrower replaces it. */
        private volatile Socket socket = new Socket();

        // Used only by the borrower.
        private @Nullable Connection connection;

        private long openedGeneration;

        TimedConnection(boolean pooled) {
            this.pooled = pooled;
            connections.add(this);
        }

        /** Sets the borrower's deadline, and reconnects if the socket is closed or was retired. */
        TimedConnection prepareForUse(Deadline deadline) {
            try {
                if (deadline.hasPassed()) {
                    throw newTimeoutFailure();
                }

                boolean closed = closeDeadline.getAndSet(deadline) == null || socket.isClosed();
                if (closed || openedGeneration != generation.get()) {
                    openedGeneration = generation.get();

                    open(deadline);
                }
                return this;
            } catch (Throwable e) {
                abort();
                close();
                throw e;
            }
        }

        /** Tries each IP address of the host. Each but the last gets half of the remaining time. */
        private void open(Deadline deadline) {
            abort();
            for (Iterator<InetAddress> hosts = resolveHost(deadline).iterator(); ; ) {
                InetSocketAddress host = new InetSocketAddress(hosts.next(), address.getPort());
                try {
                    openWithAnyCertificateName(host, hosts.hasNext() ? deadline.halfway() : deadline);
                    closeDeadline.set(deadline);
                    return;
                } catch (IOException e) {
                    if (!hosts.hasNext() || e instanceof SSLException || deadline.hasPassed()) {
                        throw toStoreException(e, deadline);
                    }
                } catch (JedisException e) {
                    throw toStoreException(e, deadline); // Drops the cause, which may quote the password.
                }
            }
        }

        private void openWithAnyCertificateName(InetSocketAddress host, Deadline deadline) throws IOException {
            for (Iterator<String> candidates = certificateNames.iterator(); ; ) {
                String name = candidates.next();
                abort();
                Socket newSocket = new Socket();
                socket = newSocket;
                closeDeadline.set(deadline);
                if (pool.isClosed()) { // Read after the socket is set, so that close() cannot miss it.
                    throw new SocketException("The connection pool is closed");
                }

                try {
                    connection = opener.connect(newSocket, host, name);
                    certificateNames = Stream.concat(Stream.of(name), certificateNames.stream())
                            .distinct()
                            .toList();
                    return;
                } catch (SSLException e) {
                    if (!candidates.hasNext() || !(e.getCause() instanceof CertificateException)) {
                        throw e;
                    }
                }
            }
        }

        @Override
        public Connection getConnection() {
            return Objects.requireNonNull(connection);
        }

        @Override
        public void clearDeadline() {
            closeDeadline.set(null);
        }

        void abortIfExpired() {
            Deadline deadline = closeDeadline.get();
            Socket expiredSocket = socket;
            if (deadline != null && deadline.hasPassed() && closeDeadline.compareAndSet(deadline, null)) {
                IOUtils.closeQuietly(expiredSocket);
            }
        }

        @Override
        public void abort() {
            IOUtils.closeQuietly(socket);
        }

        @Override
        public void close() {
            if (!pooled) {
                discard();
                return;
            }
            if (closeDeadline.getAndSet(Deadline.in(MAX_IDLE_TIME)) == null
                    || socket.isClosed()
                    || getConnection().isBroken()) {
                abort();
                retireConnections();
            }
            pool.returnObject(this);
        }

        void discard() {
            abort();
            connections.remove(this);
        }
    }
}
