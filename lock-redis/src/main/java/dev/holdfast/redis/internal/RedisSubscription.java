package dev.holdfast.redis.internal;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.redis.common.ConnectionPolicy;
import dev.holdfast.redis.common.QueueProtocol;
import dev.holdfast.redis.internal.connection.NodePool;
import dev.holdfast.spi.Backoff;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.PeriodicTask;
import dev.holdfast.spi.StoreContext;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisAccessControlException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;

/**
 * The client's subscription to its grant channel. Jedis neither detects a silent connection nor reconnects, so this
 * class does both.
 *
 * <p>{@code thread} connects and reads, and {@code heartbeat} disconnects a connection that is silent or stale. Each
 * subscription after the first attempt runs {@code onReconnect}, because messages may have been lost.
 */
final class RedisSubscription {

    private static final Backoff RECONNECT_BACKOFF = Backoff.between(Duration.ofMillis(20), Duration.ofSeconds(1));

    private final StoreContext context;
    private final String channel;
    private final JedisTransport transport;
    private final Consumer<String> onMessage;
    private final Runnable onReconnect;
    private final CompletableFuture<Boolean> firstAttempt = new CompletableFuture<>();
    private final Thread thread;
    private final PeriodicTask heartbeat;

    // Written by the subscription's thread.
    private volatile @Nullable Listener listener;

    private volatile boolean closed;

    /** {@code onReconnect} must not block. */
    RedisSubscription(
            StoreContext context, JedisTransport transport, Consumer<String> onMessage, Runnable onReconnect) {
        this.context = context;
        this.transport = transport;
        this.onMessage = onMessage;
        this.onReconnect = onReconnect;
        channel = QueueProtocol.getChannel(context);
        thread = context.threads("redis-subscription").newThread(this::run);
        heartbeat = PeriodicTask.start(
                context, "redis-heartbeat", ConnectionPolicy.HEARTBEAT_INTERVAL, this::checkConnection);
    }

    /** Subscribes, and waits up to half the store timeout for the first attempt. If that fails, waiters poll. */
    void start() {
        thread.start();
        context.deadline().halfway().await(firstAttempt);
        firstAttempt.complete(true);
    }

    boolean isLive() {
        Listener current = listener;
        return current != null && current.confirmed;
    }

    void close() {
        closed = true;
        heartbeat.close();
        thread.interrupt();
        Listener current = listener;
        if (current != null) {
            current.disconnect();
        }
    }

    private void run() {
        for (int failureCount = 1; !closed; failureCount++) {
            Deadline stableAfter = Deadline.in(ConnectionPolicy.HEARTBEAT_INTERVAL);
            boolean denied = false;
            try {
                listen();
            } catch (JedisAccessControlException e) {
                Level level = firstAttempt.isDone() ? Level.DEBUG : Level.INFO;
                LOGGER.log(level, "The Redis user may not subscribe to holdfast:*, so waiters poll instead");
                denied = true;
            } catch (RuntimeException | Error e) {
                LOGGER.log(Level.DEBUG, "The subscription to Redis ended", e);
                transport.requestRefresh();
            }
            firstAttempt.complete(true);
            failureCount = stableAfter.hasPassed() ? 1 : failureCount;
            try {
                Thread.sleep(
                        denied ? ConnectionPolicy.DENIED_SUBSCRIPTION_DELAY : RECONNECT_BACKOFF.after(failureCount));
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    /** A Cluster broadcasts each message, so any node will do. */
    private void listen() {
        NodePool node = transport.getNode(ThreadLocalRandom.current().nextInt(Protocol.CLUSTER_HASHSLOTS));
        try (NodePool.PooledConnection dedicated = node.openDedicated(context.deadline())) {
            Listener next = new Listener(dedicated);
            listener = next;
            try {
                if (!closed) { // Read after the listener is set, so that close() cannot miss it.
                    next.proceed(dedicated.getConnection(), channel);
                }
            } finally {
                listener = null;
                next.disconnect();
                if (next.confirmed && !closed) {
                    node.retireConnections();
                }
            }
        }
    }

    /**
     * Disconnects if the connection is silent or may lead to a former primary. A repeated {@code SUBSCRIBE} is the
     * ping: it needs no other permission, and has the same reply in RESP2 and RESP3. At most one is pending, so the
     * write cannot block.
     */
    private void checkConnection() {
        Listener current = listener;
        if (current == null) {
            return;
        }
        Deadline replyDeadline = current.replyDeadline;
        if (current.primaryChangeCount != transport.getPrimaryChangeCount()
                || (replyDeadline != null && replyDeadline.hasPassed())) {
            current.disconnect();
        } else if (replyDeadline == null) {
            current.sendHeartbeat();
        }
    }

    /** Reads one connection. Jedis reopens a closed connection on use, so each use checks {@code ended} afterwards. */
    private final class Listener extends JedisPubSub {
        private final NodePool.PooledConnection dedicated;
        private final long primaryChangeCount = transport.getPrimaryChangeCount();

        // Set before each SUBSCRIBE, and cleared by its reply.
        private volatile @Nullable Deadline replyDeadline = context.deadline();
        private volatile boolean confirmed;
        private volatile boolean ended;

        Listener(NodePool.PooledConnection dedicated) {
            this.dedicated = dedicated;
        }

        void sendHeartbeat() {
            replyDeadline = context.deadline();
            try {
                subscribe(channel);
            } catch (JedisException e) {
                ended = true;
            }
            if (ended) {
                disconnect();
            }
        }

        void disconnect() {
            ended = true;
            dedicated.abort();
        }

        @Override
        public void onSubscribe(String subscribed, int count) {
            if (ended) {
                throw new JedisConnectionException("The subscription was ended");
            }
            replyDeadline = null;
            if (!confirmed) {
                confirmed = true;
                dedicated.clearDeadline();
                if (!firstAttempt.complete(true)) {
                    onReconnect.run();
                }
            }
        }

        @Override
        public void onMessage(String subscribed, String message) {
            onMessage.accept(message);
        }
    }
}
