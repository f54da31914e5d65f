package dev.holdfast.spring.internal.client;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.ssl.SslBundle;

/** Reads the Redis connection details. */
final class RedisConnectionDetailsReader {
    private RedisConnectionDetailsReader() {}

    static @Nullable Object findBean(BeanFactory beans) {
        return beans.getBeanProvider(DataRedisConnectionDetails.class).getIfAvailable();
    }

    static RedisSettings read(Object bean) {
        DataRedisConnectionDetails details = (DataRedisConnectionDetails) bean;
        String login = RedisSettings.formatLogin(details.getUsername(), details.getPassword());
        SslBundle bundle = details.getSslBundle();
        DataRedisConnectionDetails.Sentinel sentinel = details.getSentinel();
        DataRedisConnectionDetails.Cluster cluster = details.getCluster();
        if (sentinel != null) {
            return RedisSettings.forSentinel(
                            login,
                            formatHosts(sentinel.getNodes()),
                            sentinel.getMaster(),
                            sentinel.getDatabase(),
                            bundle)
                    .withSentinelLogin(sentinel.getUsername(), sentinel.getPassword());
        } else if (cluster != null) {
            return RedisSettings.forCluster(login, formatHosts(cluster.getNodes()), bundle);
        }
        DataRedisConnectionDetails.Standalone server = details.getStandalone();
        if (server == null || details.getMasterReplica() != null) {
            throw new IllegalStateException(
                    "The Redis connection details do not say which server is the primary. Set holdfast.url to it");
        }
        return RedisSettings.forSingleServer(
                login, RedisSettings.formatHost(server.getHost(), server.getPort()), server.getDatabase(), bundle);
    }

    private static Stream<String> formatHosts(List<DataRedisConnectionDetails.Node> nodes) {
        return nodes.stream().map(node -> RedisSettings.formatHost(node.host(), node.port()));
    }
}
