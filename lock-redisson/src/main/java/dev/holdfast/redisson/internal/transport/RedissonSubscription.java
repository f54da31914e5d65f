package dev.holdfast.redisson.internal.transport;

import dev.holdfast.redis.common.ConnectionPolicy;
import dev.holdfast.redis.common.QueueProtocol;
import dev.holdfast.redis.common.QueueStore;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.PeriodicTask;
import dev.holdfast.spi.StoreContext;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.redisson.client.BaseRedisPubSubListener;
import org.redisson.client.ChannelName;
import org.redisson.client.RedisPubSubConnection;
import org.redisson.client.codec.StringCodec;
import org.redisson.client.protocol.pubsub.PubSubType;

/** The client's subscription to its grant channel. While it is down, waiters poll. */
public final class RedissonSubscription {

    private final RedissonTransport transport;
    private final QueueStore store;
    private final StoreContext context;
    private final ChannelName channel;
    private final AtomicBoolean subscribedBefore = new AtomicBoolean();
    private final AtomicBoolean reconnected = new AtomicBoolean();

    /** Null until the first heartbeat, and written only by heartbeats. */
    private volatile @Nullable Listener listener;

    private @Nullable PeriodicTask heartbeat;

    public RedissonSubscription(RedissonTransport transport, QueueStore store, StoreContext context) {
        this.transport = transport;
        this.store = store;
        this.context = context;
        channel = new ChannelName(QueueProtocol.getChannel(context));
    }

    /** Subscribes in the background, and runs {@code afterHeartbeat} after each heartbeat. */
    public void start(Runnable afterHeartbeat) {
        heartbeat = PeriodicTask.start(context, "redisson-subscription", ConnectionPolicy.HEARTBEAT_INTERVAL, () -> {
            checkConnection();
            afterHeartbeat.run();
        });
        heartbeat.runSoon();
    }

    /** Tells whether grants are pushed. */
    public boolean isLive() {
        Listener current = listener;
        return current != null && current.confirmed && current.connection.isUsable();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The next heartbeat sees whether the ping was answered.
    private void checkConnection() {
        Listener current = listener;
        if (current != null && current.connection.isSilent()) {
            // The command connection uses the same route, and a caller would need a full timeout to detect that.
            current.node.invalidateConnections(current.connection);
        }
        if (current != null
                && current.connection.isUsable()
                && (current.confirmed || !current.retryDeadline.hasPassed())) {
            current.connection.ping();
        } else {
            subscribe(current);
        }
        if (reconnected.getAndSet(false)) {
            store.onReconnect();
        }
    }

    /** A Cluster broadcasts each message, so any node will do. */
    @SuppressWarnings("FutureReturnValueIgnored") // The Listener receives the outcome.
    private void subscribe(@Nullable Listener previous) {
        if (previous != null) {
            previous.connection.retire();
        }
        List<RedissonNode> primaries = transport.getPrimaries();
        if (primaries.isEmpty() || transport.isShutDown()) {
            return;
        }
        RedissonNode node = primaries.get(ThreadLocalRandom.current().nextInt(primaries.size()));
        Listener next = new Listener(node, node.getPubSubConnection());
        listener = next;
        next.connection.withConnection(connection -> {
            connection.addListener(channel, next);
            connection.subscribe(StringCodec.INSTANCE, channel);
        });
        next.connection.ping();
    }

    public void close() {
        if (heartbeat != null) {
            heartbeat.close();
        }
    }

    /** The subscription on one connection. Redisson only logs a denial, which leaves {@code confirmed} false. */
    private final class Listener extends BaseRedisPubSubListener {
        private final RedissonNode node;
        private final SharedConnection<RedisPubSubConnection> connection;
        private final Deadline retryDeadline = Deadline.in(ConnectionPolicy.DENIED_SUBSCRIPTION_DELAY);
        private volatile boolean confirmed;

        Listener(RedissonNode node, SharedConnection<RedisPubSubConnection> connection) {
            this.node = node;
            this.connection = connection;
        }

        @Override
        public void onStatus(PubSubType type, CharSequence subscribed) {
            confirmed = true;
            context.renewAllNow();
            reconnected.set(subscribedBefore.getAndSet(true));
        }

        @Override
        public void onMessage(CharSequence subscribed, Object message) {
            store.onMessage((String) message);
        }
    }
}
