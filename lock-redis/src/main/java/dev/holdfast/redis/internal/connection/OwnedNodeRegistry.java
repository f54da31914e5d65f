package dev.holdfast.redis.internal.connection;

import dev.holdfast.spi.PeriodicTask;
import dev.holdfast.spi.StoreContext;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import redis.clients.jedis.HostAndPort;

/** The {@link OwnedNodePool}s that share one set of credentials, and the timer that enforces their deadlines. */
public final class OwnedNodeRegistry implements NodeRegistry {
    private final Function<HostAndPort, OwnedNodePool> poolFactory;
    private final Map<HostAndPort, OwnedNodePool> nodes = new ConcurrentHashMap<>();
    private final PeriodicTask timer;
    private volatile boolean closed;

    public OwnedNodeRegistry(StoreContext context, ConnectionOpener opener) {
        poolFactory = address -> new OwnedNodePool(address, opener, context.executor());
        timer = PeriodicTask.start(
                context,
                "redis-timer",
                getTimerInterval(context),
                () -> nodes.values().forEach(OwnedNodePool::abortExpiredConnections));
    }

    /** Returns the timer's period, which is the longest delay in detecting an expired deadline. */
    public static Duration getTimerInterval(StoreContext context) {
        return context.timeout().dividedBy(20);
    }

    @Override
    public OwnedNodePool getNode(HostAndPort address) {
        OwnedNodePool node = nodes.computeIfAbsent(address, poolFactory);
        if (closed) {
            node.close();
        }
        return node;
    }

    /** Also closes the removed pools, so that calls which hang on them fail at once. */
    @Override
    public void retainOnly(Set<HostAndPort> addresses) {
        nodes.forEach((address, node) -> {
            if (!addresses.contains(address) && nodes.remove(address, node)) {
                node.close();
            }
        });
    }

    @Override
    public void abortConnections(HostAndPort address) {
        getNode(address).abortConnections();
    }

    @Override
    public void close() {
        closed = true;
        timer.close();
        retainOnly(Set.of());
    }
}
