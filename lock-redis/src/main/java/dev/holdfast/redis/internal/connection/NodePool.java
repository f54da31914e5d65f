package dev.holdfast.redis.internal.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.redis.common.ServerErrors;
import dev.holdfast.redis.common.Transport;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.net.SocketTimeoutException;
import java.security.cert.CertificateException;
import java.util.function.Function;
import redis.clients.jedis.Connection;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/** The connections to one Redis node. {@code toString()} describes the node in messages. */
public interface NodePool extends Transport.Primary {

    /** A connection that belongs to its borrower until it is closed. */
    interface PooledConnection extends AutoCloseable {
        Connection getConnection();

        /** Removes the deadline, so that a subscription can stay idle. */
        void clearDeadline();

        /** Closes the socket from any thread, which ends a blocked read. */
        void abort();

        /** Returns the connection to the pool. If it is broken, calls {@link #retireConnections}. */
        @Override
        void close();
    }

    /** Borrows a pooled connection, whose I/O fails at {@code deadline}. */
    PooledConnection borrow(Deadline deadline);

    /** Opens a connection outside the pool, whose I/O fails at {@code deadline}. */
    PooledConnection openDedicated(Deadline deadline);

    /**
     * Closes the idle connections, and prevents the reuse of borrowed ones. When one connection breaks the others
     * usually have too, and a connection to a former primary would keep granting locks there.
     */
    void retireConnections();

    /** Runs {@code action} on a pooled connection. It must read every reply, or the next borrower would receive it. */
    default <T> T withConnection(Deadline deadline, Function<Connection, T> action) {
        PooledConnection pooled;
        try {
            pooled = borrow(deadline);
        } catch (JedisException | StoreException e) {
            StoreException failure = e instanceof StoreException known ? known : toStoreException(e, deadline);
            throw failure.isTransient()
                    ? StoreException.notSent(String.valueOf(failure.getMessage()), failure.getCause())
                    : failure;
        }
        try (pooled) {
            try {
                return action.apply(pooled.getConnection());
            } catch (Throwable e) {
                pooled.abort();
                throw e;
            }
        } catch (JedisException e) {
            throw toStoreException(e, deadline);
        }
    }

    @Override
    default Object executeCommand(Deadline deadline, String command, String... arguments) {
        Object reply = withConnection(deadline, connection -> sendCommand(connection, command, arguments));
        if (reply instanceof JedisDataException error) {
            throw toStoreException(error, deadline);
        }
        return reply;
    }

    /** Returns a command's reply, which may be a {@link JedisDataException}. */
    static Object sendCommand(Connection connection, String command, String... arguments) {
        connection.sendCommand(() -> command.getBytes(UTF_8), arguments);
        return connection.getMany(1).getFirst();
    }

    default StoreException toStoreException(Exception thrown, Deadline deadline) {
        Throwable root = thrown;
        for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
            if (cause instanceof JedisDataException) {
                return ServerErrors.classify(toString(), String.valueOf(cause.getMessage()));
            }
            if (cause instanceof CertificateException) {
                return StoreException.permanentFailure(
                        "The TLS certificate of %s was refused: %s. It must name the host, and come from an authority that the JVM or the option ca-file trusts"
                                .formatted(this, cause.getMessage()),
                        thrown);
            }
            root = cause;
        }
        return deadline.hasPassed() || root instanceof SocketTimeoutException
                ? newTimeoutFailure()
                : StoreException.transientFailure("Cannot reach " + this + ": " + root, thrown);
    }

    default StoreException newTimeoutFailure() {
        return StoreException.transientFailure(this + " did not answer in time", null);
    }
}
