package dev.holdfast.redisson.internal.transport;

import dev.holdfast.redis.common.ConnectionPolicy;
import dev.holdfast.redis.common.QueueProtocol;
import dev.holdfast.redis.common.ScriptCall;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.redisson.client.BaseRedisPubSubListener;
import org.redisson.client.ChannelName;
import org.redisson.client.RedisPubSubConnection;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.client.protocol.pubsub.PubSubType;

/**
 * Subscribes to Redisson's release channels for a lock while a native holder blocks a claim. Under contention native
 * clients leave a lock free for less than a millisecond, which polling would almost never hit.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public // If a subscription fails, the claim still polls.
final class NativeReleaseWatcher {
    private static final int MAX_WATCH_COUNT = 1000;
    private static final Duration WATCH_LIFETIME = Duration.ofMillis(500);

    private final RedissonTransport transport;

    // Guarded by this object's monitor.
    private final Map<String, Watch> watches = new HashMap<>();
    private Deadline pausedUntil = Deadline.in(Duration.ZERO);

    public NativeReleaseWatcher(RedissonTransport transport) {
        this.transport = transport;
    }

    /** Runs {@code grantIfFree} on each release of {@code nativeKey}, for the next {@link #WATCH_LIFETIME}. */
    public synchronized void watch(String nativeKey, ScriptCall grantIfFree) {
        Watch watch = watches.get(nativeKey);
        if (watch != null) {
            watch.expiry = Deadline.in(WATCH_LIFETIME);
        } else if (watches.size() < MAX_WATCH_COUNT && pausedUntil.hasPassed()) {
            try {
                watch = new Watch(nativeKey, grantIfFree);
            } catch (StoreException e) {
                return; // The claim itself succeeded, and still polls.
            }
            watches.put(nativeKey, watch);
            watch.connection.withConnection(watch::subscribe);
            watch.connection.ping(); // Distinguishes a silent connection from a denied channel.
        }
    }

    /** Removes the watches that have expired or lost their connection. The claim's next poll creates a new one. */
    public synchronized void removeExpiredWatches() {
        watches.values().removeIf(watch -> {
            boolean usable = watch.connection.isUsable();
            if (usable && !watch.expiry.hasPassed()) {
                return false;
            }
            if (usable && !watch.confirmed) {
                pausedUntil = Deadline.in(ConnectionPolicy.DENIED_SUBSCRIPTION_DELAY); // Redisson logs each denial.
            }
            watch.connection.withConnection(watch::unsubscribe);
            return true;
        });
    }

    private final class Watch extends BaseRedisPubSubListener {
        private final boolean sharded = transport.usesShardedChannels();
        private final SharedConnection<RedisPubSubConnection> connection;
        private final ScriptCall grantIfFree;
        private final List<ChannelName> channels;
        private Deadline expiry = Deadline.in(WATCH_LIFETIME);
        private volatile boolean confirmed;

        Watch(String nativeKey, ScriptCall grantIfFree) {
            this.grantIfFree = grantIfFree;
            connection = transport.getPrimary(grantIfFree.slot()).getPubSubConnection();
            String taggedKey = nativeKey.contains("{") ? nativeKey : "{" + nativeKey + "}";
            // A fair lock has a channel for each waiter, which needs a pattern. Sharded channels do not support
            // patterns.
            channels = sharded
                    ? List.of(
                            new ChannelName("redisson_lock__channel:" + taggedKey),
                            new ChannelName("redisson_rwlock:" + taggedKey))
                    : List.of(new ChannelName("redisson_*:" + QueueProtocol.escapeGlob(taggedKey) + "*"));
        }

        void subscribe(RedisPubSubConnection socket) {
            for (ChannelName channel : channels) {
                socket.addListener(channel, this);
                if (sharded) {
                    socket.ssubscribe(ByteArrayCodec.INSTANCE, channel);
                } else {
                    socket.psubscribe(ByteArrayCodec.INSTANCE, channel);
                }
            }
        }

        void unsubscribe(RedisPubSubConnection socket) {
            for (ChannelName channel : channels) {
                socket.removeListener(channel, this);
                socket.unsubscribe(sharded ? PubSubType.SUNSUBSCRIBE : PubSubType.PUNSUBSCRIBE, channel);
            }
        }

        @Override
        public void onStatus(PubSubType type, CharSequence channel) {
            confirmed = true;
        }

        @Override
        public void onMessage(CharSequence channel, Object message) {
            try {
                // Sent from the I/O thread: through the engine, it would arrive after the native client's next attempt.
                transport.sendAndForget(grantIfFree);
            } catch (StoreException e) {
                // The claim's next poll reports the failure.
            }
        }

        @Override
        public void onPatternMessage(CharSequence pattern, CharSequence channel, Object message) {
            onMessage(channel, message);
        }
    }
}
