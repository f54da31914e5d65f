package dev.holdfast.redisson.internal;

import dev.holdfast.redis.common.InfoReply;
import dev.holdfast.redis.common.QueueProtocol;
import dev.holdfast.redis.common.QueueScripts;
import dev.holdfast.redis.common.QueueStore;
import dev.holdfast.redis.common.Script;
import dev.holdfast.redisson.internal.transport.NativeReleaseWatcher;
import dev.holdfast.redisson.internal.transport.RedissonSubscription;
import dev.holdfast.redisson.internal.transport.RedissonTransport;
import dev.holdfast.redisson.internal.transport.ReplicaAckPolicy;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreContext;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** A {@link QueueStore} whose scripts keep a queue in front of Redisson's own (native) lock hash. */
final class RedissonStore extends QueueStore {
    private static final QueueScripts SCRIPTS = QueueScripts.load(
            RedissonStore.class, "/lock-redisson/", Script.load(RedissonStore.class, "/lock-redisson/inspect.lua"));

    private static final int CALLS_BEFORE_BATCHING = 4;

    private final RedissonTransport transport;
    private final RedissonLayout layout;
    private final ReplicaAckPolicy ackPolicy;
    private final Runnable onClose;
    private final RedissonSubscription subscription;
    private final NativeReleaseWatcher nativeReleaseWatcher;
    /** A native reader's renewal resets the hash's TTL to this, even if one of our readers has a longer lease. */
    private final Duration nativeLease;

    private RedissonStore(
            Config config,
            RedissonTransport transport,
            RedissonLayout layout,
            ReplicaAckPolicy ackPolicy,
            StoreContext context,
            Runnable onClose) {
        super(context, transport, layout, SCRIPTS);
        this.transport = transport;
        this.layout = layout;
        this.ackPolicy = ackPolicy;
        this.onClose = onClose;
        nativeLease = Duration.ofMillis(config.getLockWatchdogTimeout());
        subscription = new RedissonSubscription(transport, this, context);
        nativeReleaseWatcher = new NativeReleaseWatcher(transport);
    }

    /**
     * Connects through {@code redisson}.
     *
     * @param replicas how many replicas must acknowledge a grant, or empty for Redisson's own policy
     * @param onClose runs when the store closes, or fails to open
     */
    static RedissonStore open(
            RedissonClient redisson, Optional<Integer> replicas, StoreContext context, Runnable onClose) {
        Runnable cleanup = onClose;
        try {
            RedissonLayout layout =
                    new RedissonLayout(context.namespace(), RedissonTransport.getNameMapper(redisson)::map);
            ReplicaAckPolicy ackPolicy = ReplicaAckPolicy.of(replicas, redisson.getConfig());
            RedissonTransport transport = new RedissonTransport(redisson, ackPolicy, context);
            RedissonStore store =
                    new RedissonStore(redisson.getConfig(), transport, layout, ackPolicy, context, onClose);
            cleanup = store::close;
            store.verifyKeyspace(context.deadline());
            transport.checkNodes();
            if (!context.adminOnly()) {
                store.subscription.start(store.nativeReleaseWatcher::removeExpiredWatches);
            }
            return store;
        } catch (RuntimeException | LinkageError e) {
            cleanup.run();
            throw e;
        }
    }

    @Override
    protected List<String> getLeadingArguments() {
        return List.of(QueueProtocol.encodeFlag(transport.usesShardedChannels()));
    }

    @Override
    protected ClaimStatus toStatus(Claim claim, Object result) {
        long tokenOrDelay = QueueProtocol.parseResult(result);
        boolean pushed = tokenOrDelay > 0 || subscription.isLive();
        boolean blockedByNativeHolder = result instanceof List; // The only flag that gate.lua sets.
        if (pushed && blockedByNativeHolder) {
            // A release with an empty id removes nothing, and grants the lock to the eligible waiters.
            nativeReleaseWatcher.watch(layout.getNativeKey(claim.name()), newReleaseCall(claim.name(), ""));
        }
        return QueueProtocol.toStatus(tokenOrDelay, getValidity(claim), pushed);
    }

    @Override
    protected Duration getValidity(Claim claim) {
        return claim.lease().compareTo(nativeLease) < 0 ? claim.lease() : nativeLease;
    }

    /** Redisson's policy requires no acknowledgement from a primary without replicas. */
    @Override
    protected List<String> getWarnings(InfoReply primary) {
        boolean hasNoReplica =
                ackPolicy.getNativeSyncTimeout().isPresent() && primary.info().contains("connected_slaves:0");
        return primary.getWarnings(hasNoReplica ? 0 : ackPolicy.getNormalAcks());
    }

    @Override
    public String partition(String name) {
        return transport.getShardName(() -> layout.getSlot(name));
    }

    /** Calls already share a connection, so batching only saves threads. */
    @Override
    public int callsBeforeBatching() {
        return CALLS_BEFORE_BATCHING;
    }

    @Override
    public boolean keepsTimeout() {
        return true;
    }

    @Override
    public void close() {
        subscription.close();
        transport.close();
        onClose.run();
    }
}
