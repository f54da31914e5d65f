package dev.holdfast.redis.internal.topology;

import dev.holdfast.redis.internal.connection.NodePool;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import redis.clients.jedis.HostAndPort;

/** Maps slots to nodes. Lookups do no I/O, and {@link #refresh} runs in the background. */
public interface Topology {

    NodePool getNode(int slot);

    /** Returns the node that a {@code MOVED} or {@code ASK} reply names. */
    default NodePool getRedirectTarget(HostAndPort target) {
        throw StoreException.permanentFailure(
                "The server is part of a Redis Cluster: use a redis-cluster:// URL or a cluster client", null);
    }

    /** Discovers the nodes when the store opens. */
    default void discover(Deadline deadline) {}

    /**
     * Checks for changes. It runs every {@link #getRefreshInterval} and after a failure, never concurrently.
     *
     * @return whether open connections may lead to a former primary
     */
    default boolean refresh(Deadline deadline) {
        return false;
    }

    default Duration getRefreshInterval() {
        return Duration.ofMinutes(1);
    }

    /** Returns how many replicas must acknowledge a grant because the primary's role cannot be confirmed otherwise. */
    default int getRequiredReplicaAcks() {
        return 0;
    }

    default void close() {}
}
