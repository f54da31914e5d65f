package dev.holdfast.redisson.internal.transport;

import dev.holdfast.redis.common.ConnectionPolicy;
import dev.holdfast.redis.common.Transport;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisConnection;
import org.redisson.client.RedisPubSubConnection;
import org.redisson.misc.RedisURI;

/**
 * The command connection and the pub/sub connection to one node, each replaced when it closes or goes silent. They
 * bypass Redisson's pool, which the application may have exhausted, and which keeps sockets to a silent or demoted
 * server for minutes.
 *
 * <p>A replaced connection is retired, and stays in {@code openConnections} until its calls have had time to finish.
 */
final class RedissonNode implements Transport.Primary {
    /** Limits the reconnect rate while a node keeps returning not-primary errors. */
    private static final Duration MIN_CONNECTION_AGE = Duration.ofMillis(100);

    /** A command connection, and the waiter for replica acknowledgements of its writes. */
    record CommandChannel(SharedConnection<RedisConnection> connection, ReplicaAckWaiter ackWaiter) {}

    private final RedisClient client;
    private final StoreContext context;
    private final ReplicaAckPolicy ackPolicy;
    private final String description;

    // Written under this object's monitor.
    private volatile @Nullable CommandChannel commandChannel;
    private @Nullable SharedConnection<RedisPubSubConnection> pubSubConnection;
    private final List<SharedConnection<?>> openConnections = new ArrayList<>();
    private boolean closed;

    RedissonNode(RedisClient client, StoreContext context, ReplicaAckPolicy ackPolicy) {
        this.client = client;
        this.context = context;
        this.ackPolicy = ackPolicy;
        RedisURI address = client.getConfig().getAddress();
        description = "Redis at " + address.getHost() + ":" + address.getPort();
    }

    CommandChannel getCommandChannel() {
        CommandChannel current = commandChannel;
        return current != null && current.connection.isUsable() ? current : replaceCommandChannel();
    }

    private synchronized CommandChannel replaceCommandChannel() {
        CommandChannel current = commandChannel;
        if (current == null || !current.connection.isUsable()) {
            SharedConnection<RedisConnection> connection =
                    replaceConnection(current == null ? null : current.connection, client::connectAsync);
            current = new CommandChannel(connection, new ReplicaAckWaiter(description, connection, ackPolicy, context));
            commandChannel = current;
        }
        return current;
    }

    /** Returns the pub/sub connection. A replacement starts with no subscriptions. */
    synchronized SharedConnection<RedisPubSubConnection> getPubSubConnection() {
        if (pubSubConnection == null || !pubSubConnection.isUsable()) {
            pubSubConnection = replaceConnection(pubSubConnection, client::connectPubSubAsync);
        }
        return pubSubConnection;
    }

    private <C extends RedisConnection> SharedConnection<C> replaceConnection(
            @Nullable SharedConnection<C> old, Supplier<CompletionStage<C>> opener) {
        if (closed) {
            throw StoreException.transientFailure(description + " is no longer in use", null);
        }
        if (old != null) {
            old.retire();
        }
        SharedConnection<C> next = new SharedConnection<>(opener.get(), context);
        openConnections.add(next);
        return next;
    }

    /** Retires all connections, because {@code suspect} indicates that the address leads to another server. */
    synchronized void invalidateConnections(SharedConnection<?> suspect) {
        // A failure on a retired connection is no evidence against its replacement.
        boolean current = suspect.equals(pubSubConnection)
                || (commandChannel != null && suspect.equals(commandChannel.connection));
        if (current && suspect.getAge().compareTo(MIN_CONNECTION_AGE) >= 0) {
            openConnections.forEach(SharedConnection::retire);
        }
    }

    /**
     * Calls {@link #invalidateConnections} before a resend, and returns whether {@code suspect} is now retired. If
     * {@code deadline} allows, first waits for {@link #MIN_CONNECTION_AGE}, because the address may have changed just
     * after connecting.
     */
    CompletableFuture<Boolean> invalidateForResend(SharedConnection<?> suspect, Deadline deadline) {
        boolean mayWait = suspect.isUsable() && deadline.left().compareTo(MIN_CONNECTION_AGE.multipliedBy(2)) > 0;
        return suspect.whenAgeReached(mayWait ? MIN_CONNECTION_AGE : Duration.ZERO)
                .thenApply(oldEnough -> {
                    invalidateConnections(suspect);
                    return !suspect.isUsable();
                });
    }

    /**
     * Invalidates the connections if a new one reports a different {@code run_id}. A primary that was replaced during a
     * partition would keep granting locks on its open connections.
     */
    void invalidateIfServerChanged(Deadline deadline) {
        SharedConnection<RedisConnection> inUse = getCommandChannel().connection;
        SharedConnection<RedisConnection> probe = new SharedConnection<>(client.connectAsync(), context);
        Optional<String> currentRunId = fetchRunId(probe, deadline);
        probe.close();
        if (currentRunId.isPresent()
                && fetchRunId(inUse, deadline)
                        .filter(connectedRunId -> !connectedRunId.equals(currentRunId.get()))
                        .isPresent()) {
            invalidateConnections(inUse);
        }
    }

    private static Optional<String> fetchRunId(SharedConnection<?> connection, Deadline deadline) {
        return RedissonErrors.tryGetResult(connection.send(deadline, "INFO", "server"), deadline)
                .flatMap(ConnectionPolicy::parseRunId);
    }

    /** Closes the drained connections, or all if Redisson has removed this node. Returns whether the node is closed. */
    synchronized boolean closeDrainedConnections() {
        closed |= client.isShutdown();
        List<SharedConnection<?>> drained = openConnections.stream()
                .filter(connection -> closed || connection.isDrained())
                .toList();
        drained.forEach(SharedConnection::close);
        openConnections.removeAll(drained);
        return closed;
    }

    synchronized void close() {
        closed = true;
        closeDrainedConnections();
    }

    @Override
    public Object executeCommand(Deadline deadline, String command, String... arguments) {
        CompletableFuture<Object> reply = getCommandChannel().connection.send(deadline, command, (Object[]) arguments);
        return RedissonErrors.getResultOrThrow(reply, deadline, description, context);
    }

    @Override
    public String toString() {
        return description;
    }
}
