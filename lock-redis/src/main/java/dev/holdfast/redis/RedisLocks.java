package dev.holdfast.redis;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.redis.internal.RedisProvider;
import redis.clients.jedis.UnifiedJedis;

/**
 * Creates a lock client on the application's own {@code RedisClient}, {@code RedisSentinelClient}, {@code
 * RedisClusterClient} or {@code JedisCluster}. Any other client, or a custom connection provider, is rejected with an
 * {@link IllegalArgumentException}.
 *
 * <p>The lock client borrows a pooled connection for each call, and opens one more for its subscription. It never
 * closes the Jedis client (rule 10.3). The Jedis client's key prefix does not apply: use a namespace.
 */
public final class RedisLocks {

    private RedisLocks() {}

    /** Connects with the default options. */
    public static LockClient connect(UnifiedJedis jedis) {
        return connect(jedis, LockOptions.defaults());
    }

    /** Connects with these options. */
    public static LockClient connect(UnifiedJedis jedis, LockOptions options) {
        return connect(jedis, options, 0);
    }

    /**
     * Connects so that a grant or a renewal counts only once some replicas have it, like the URL option {@code replicas}.
     *
     * @param replicas how many, from 0 to 100
     */
    public static LockClient connect(UnifiedJedis jedis, LockOptions options, int replicas) {
        return Locks.connect(RedisProvider.newStoreFactory(jedis, replicas), options);
    }
}
