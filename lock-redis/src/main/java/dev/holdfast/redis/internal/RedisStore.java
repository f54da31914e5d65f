package dev.holdfast.redis.internal;

import dev.holdfast.redis.common.QueueProtocol;
import dev.holdfast.redis.common.QueueScripts;
import dev.holdfast.redis.common.QueueStore;
import dev.holdfast.redis.common.Script;
import dev.holdfast.redis.internal.connection.OwnedNodeRegistry;
import dev.holdfast.redis.internal.topology.Topology;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.function.Supplier;

/** A {@link QueueStore} over Jedis, with the scripts in the resource directory {@code lock-redis}. */
final class RedisStore extends QueueStore {
    private static final QueueScripts SCRIPTS = QueueScripts.load(RedisStore.class, "/lock-redis/", Script.INSPECT);

    /** One pipeline is filled while the server executes the other. */
    private static final int CALLS_BEFORE_BATCHING = 2;

    private final RedisLayout layout;
    private final JedisTransport transport;

    private final RedisSubscription subscription;
    private final boolean ownsConnections;
    private final Duration operationTimeout;

    private RedisStore(StoreContext context, RedisLayout layout, JedisTransport transport, boolean ownsConnections) {
        super(context, transport, layout, SCRIPTS);
        this.layout = layout;
        this.transport = transport;

        this.ownsConnections = ownsConnections;
        // The timer detects an expired deadline within one interval. A second interval leaves time to return.
        operationTimeout = context.timeout()
                .minus(OwnedNodeRegistry.getTimerInterval(context).multipliedBy(2));
        subscription = new RedisSubscription(
                context, transport, this::onMessage, () -> context.executor().execute(this::onReconnect));
    }

    /** Connects within the connect timeout. The store owns {@code topology}, and closes it on failure too. */
    static RedisStore open(StoreContext context, Topology topology, int replicas, boolean ownsConnections) {
        RedisLayout layout = new RedisLayout(context.namespace());
        JedisTransport transport = new JedisTransport(context, topology, layout.getAllSlots(), replicas);
        RedisStore store = new RedisStore(context, layout, transport, ownsConnections);
        try {
            Deadline deadline = Deadline.in(context.connectTimeout());
            Supplier<RedisStore> connect = () -> {
                topology.discover(deadline);
                store.verifyKeyspace(deadline);
                return store;
            };
            // Our own pools enforce the deadline. The application's pool may block without limit.
            deadline.callOn(
                    ownsConnections ? Runnable::run : context.executor(),
                    connect,
                    () -> StoreException.transientFailure(
                            "The Jedis client did not connect within connect-timeout=%d ms"
                                    .formatted(context.connectTimeout().toMillis()),
                            null));
            transport.startRefreshing();
            store.subscription.start();
            return store;
        } catch (Throwable e) {
            store.close();
            throw e;
        }
    }

    @Override
    public String partition(String name) {
        return transport.getNode(layout.getSlot(name)).toString();
    }

    @Override
    protected ClaimStatus toStatus(Claim claim, Object result) {
        return QueueProtocol.toStatus((Long) result, claim.lease(), subscription.isLive());
    }

    @Override
    protected Deadline newDeadline() {
        return Deadline.in(operationTimeout);
    }

    @Override
    public int callsBeforeBatching() {
        return CALLS_BEFORE_BATCHING;
    }

    /** The application's pool applies its own connect and borrow timeouts. */
    @Override
    public boolean keepsTimeout() {
        return ownsConnections;
    }

    @Override
    public void close() {
        subscription.close();
        transport.close();
    }
}
