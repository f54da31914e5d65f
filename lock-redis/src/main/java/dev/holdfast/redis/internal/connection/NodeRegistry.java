package dev.holdfast.redis.internal.connection;

import java.util.Set;
import redis.clients.jedis.HostAndPort;

/** The {@link NodePool} of each address. No method blocks. */
public interface NodeRegistry {
    /** Returns the pool for {@code address}, and creates it if it is absent. */
    NodePool getNode(HostAndPort address);

    /** Removes the pools of all other addresses. */
    void retainOnly(Set<HostAndPort> addresses);

    /** Fails the calls in flight to {@code address}, if this registry owns their connections. */
    default void abortConnections(HostAndPort address) {}

    default void close() {}
}
