package dev.holdfast.redis.internal;

import dev.holdfast.redis.common.RedisUrl;
import dev.holdfast.redis.internal.connection.ConnectionOpener;
import dev.holdfast.redis.internal.connection.OwnedNodeRegistry;
import dev.holdfast.redis.internal.topology.ClusterTopology;
import dev.holdfast.redis.internal.topology.ExternalTopologies;
import dev.holdfast.redis.internal.topology.SentinelTopology;
import dev.holdfast.redis.internal.topology.SingleTopology;
import dev.holdfast.redis.internal.topology.Topology;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreFactory;
import dev.holdfast.spi.StoreUrl;
import java.net.SocketException;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Opens a store from a URL, or on the application's own client. */
public final class RedisProvider implements LockProvider {
    private static final Pattern SCHEME = Pattern.compile("(redis|valkey)s?(-sentinel|-cluster)?:");

    /** For {@link java.util.ServiceLoader}. */
    public RedisProvider() {}

    /** Returns a factory of stores that borrow the connections of {@code jedis}. */
    public static StoreFactory newStoreFactory(UnifiedJedis jedis, int replicas) {
        RedisUrl.checkReplicas(replicas);
        Function<StoreContext, Topology> topology = ExternalTopologies.newFactory(jedis);
        return context -> RedisStore.open(context, topology.apply(context), replicas, false);
    }

    @Override
    public boolean accepts(String url) {
        return SCHEME.matcher(url).lookingAt();
    }

    @Override
    public String urlForms() {
        return "redis://, rediss://, redis-sentinel://, redis-cluster://, valkey://";
    }

    @Override
    public LockStore open(String text, StoreContext context) {
        RedisUrl url = RedisUrl.parse(StoreUrl.parse(text));
        try {
            return RedisStore.open(context, newTopology(url, context), url.replicas(), true);
        } catch (StoreException e) {
            if (!e.isTransient() || !isConnectionDropped(e.getCause())) {
                throw e;
            }

            throw StoreException.transientFailure(e.getMessage() + ". " + url.getTlsAdvice(), e.getCause());
        }
    }

    /** On a TLS mismatch, the server accepts the connection and then closes it. */
    private static boolean isConnectionDropped(@Nullable Throwable cause) {
        return cause instanceof JedisConnectionException
                || cause instanceof SSLException
                || (cause != null && cause.getClass() == SocketException.class);
    }

    private static Topology newTopology(RedisUrl url, StoreContext context) {
        List<HostAndPort> hosts = url.hosts().stream()
                .map(host -> new HostAndPort(host.getHostString(), host.getPort()))
                .toList();
        OwnedNodeRegistry nodes =
                new OwnedNodeRegistry(context, new ConnectionOpener("Redis", url, url.credentials(), url.database()));
        return switch (url.deployment()) {
            case SINGLE -> new SingleTopology(nodes.getNode(hosts.getFirst()), context, nodes::close);
            case CLUSTER -> new ClusterTopology(nodes, () -> hosts, context.executor());
            case SENTINEL -> {
                ConnectionOpener sentinelOpener =
                        new ConnectionOpener("Redis Sentinel", url, url.sentinelCredentials(), 0);
                yield new SentinelTopology(
                        new OwnedNodeRegistry(context, sentinelOpener),
                        hosts,
                        url.primaryName(),
                        nodes,
                        context.executor());
            }
        };
    }
}
