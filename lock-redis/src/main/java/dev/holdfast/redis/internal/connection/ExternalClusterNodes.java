package dev.holdfast.redis.internal.connection;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.HostAndPort;

/** The node pools of the application's own Jedis Cluster client. */
public final class ExternalClusterNodes implements NodeRegistry {
    private final Supplier<Map<String, ConnectionPool>> clusterPools;
    private final Runnable refreshClient;
    private final Duration timeout;
    private final Map<HostAndPort, NodePool> nodes = new ConcurrentHashMap<>();

    /**
     * Performs no I/O.
     *
     * @param clusterPools returns the client's pools by {@code host:port}
     * @param refreshClient makes the client read the Cluster's members again
     */
    public ExternalClusterNodes(
            Supplier<Map<String, ConnectionPool>> clusterPools, Runnable refreshClient, Duration timeout) {
        this.clusterPools = clusterPools;
        this.refreshClient = refreshClient;
        this.timeout = timeout;
    }

    /** Returns the members that the client knows. If it has not connected yet, it connects now. */
    public List<HostAndPort> getAddresses() {
        if (clusterPools.get().isEmpty()) {
            refreshClient.run();
        }
        return clusterPools.get().keySet().stream().map(HostAndPort::from).toList();
    }

    @Override
    public NodePool getNode(HostAndPort address) {
        return nodes.computeIfAbsent(address, _ -> {
            String key = address.toString();
            return new ExternalNodePool(
                    "Redis at " + key, () -> clusterPools.get().get(key), refreshClient, timeout);
        });
    }

    @Override
    public void retainOnly(Set<HostAndPort> addresses) {
        nodes.keySet().retainAll(addresses);
    }
}
