package dev.holdfast.redis.internal.topology;

import dev.holdfast.redis.internal.connection.ExternalClusterNodes;
import dev.holdfast.redis.internal.connection.ExternalNodePool;
import dev.holdfast.redis.internal.connection.NodePool;
import dev.holdfast.spi.StoreContext;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.util.Pool;

/**
 * Creates the {@link Topology} of the application's own Jedis client. Locks use that client's connection pools but not its
 * commands, which are resent after a connection error and cannot send {@code WAIT} on the connection that wrote.
 */
public final class ExternalTopologies {
    private ExternalTopologies() {}

    /** Throws {@link IllegalArgumentException} if {@code jedis} does not expose its pools. */
    @SuppressWarnings("deprecation")
    public // Applications still use JedisCluster.
    static Function<StoreContext, Topology> newFactory(UnifiedJedis jedis) {
        return switch (jedis) {
            case RedisClient client -> {
                Pool<Connection> pool = getPool(client);
                yield context -> new SingleTopology(newNodePool(() -> pool, context), context, () -> {});
            }
            case RedisSentinelClient client ->
                context -> {
                    // The client replaces its pool when the sentinels announce a new primary.
                    NodePool primary = newNodePool(
                            () -> client.getPrimaryNodesConnectionMap()
                                    .values()
                                    .iterator()
                                    .next(),
                            context);
                    return _ -> primary;
                };
            case RedisClusterClient client ->
                newClusterFactory(client::getClusterNodes, client::refreshClusterTopology);
            case JedisCluster client -> newClusterFactory(client::getClusterNodes, client::refreshClusterTopology);
            default ->
                throw new IllegalArgumentException(
                        "Unsupported Jedis client %s. Pass a RedisClient, RedisSentinelClient or RedisClusterClient, or connect by URL"
                                .formatted(jedis.getClass().getName()));
        };
    }

    private static Pool<Connection> getPool(RedisClient client) {
        try {
            return client.getPool();
        } catch (ClassCastException e) {
            throw new IllegalArgumentException(
                    "The RedisClient has a custom ConnectionProvider, but locks need a PooledConnectionProvider. Use the default provider, or connect by URL",
                    e);
        }
    }

    private static NodePool newNodePool(Supplier<@Nullable Pool<Connection>> pool, StoreContext context) {
        return new ExternalNodePool("Redis", pool, () -> {}, context.timeout());
    }

    private static Function<StoreContext, Topology> newClusterFactory(
            Supplier<Map<String, ConnectionPool>> pools, Runnable refreshClient) {
        return context -> {
            ExternalClusterNodes nodes = new ExternalClusterNodes(pools, refreshClient, context.timeout());
            return new ClusterTopology(nodes, nodes::getAddresses, context.executor());
        };
    }
}
