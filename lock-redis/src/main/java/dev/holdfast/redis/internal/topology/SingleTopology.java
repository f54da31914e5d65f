package dev.holdfast.redis.internal.topology;

import dev.holdfast.redis.common.ConnectionPolicy;
import dev.holdfast.redis.internal.connection.NodePool;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import java.time.Duration;
import java.util.Optional;
import redis.clients.jedis.Connection;

/**
 * A single address, which a failover may point at another server. A primary that was replaced during a partition keeps
 * granting locks on its open connections, so an active client periodically compares their {@code run_id} with that of a
 * new connection.
 */
public final class SingleTopology implements Topology {

    private final NodePool node;
    private final Duration refreshInterval;
    private final Runnable onClose;

    /** An idle client skips the check, because it holds no lock on the wrong server. */
    private volatile boolean usedSinceCheck;

    // Used by one refresh at a time.
    private Deadline nextCheck;
    private Optional<String> lastRunId = Optional.empty();

    public SingleTopology(NodePool node, StoreContext context, Runnable onClose) {
        this.node = node;
        this.onClose = onClose;
        refreshInterval = ConnectionPolicy.getAddressCheckInterval(context.lease());
        nextCheck = Deadline.in(refreshInterval.dividedBy(2));
    }

    @Override
    public NodePool getNode(int slot) {
        if (!usedSinceCheck) {
            usedSinceCheck = true;
        }
        return node;
    }

    @Override
    public boolean refresh(Deadline deadline) {
        if (!usedSinceCheck || !nextCheck.hasPassed()) {
            return false;
        }
        usedSinceCheck = false;
        nextCheck = Deadline.in(refreshInterval.dividedBy(2));
        Optional<String> pooledRunId = node.withConnection(deadline, SingleTopology::fetchRunId);
        if (pooledRunId.isEmpty()) {
            return false;
        }
        Optional<String> currentRunId;
        try (NodePool.PooledConnection dedicated = node.openDedicated(deadline)) {
            currentRunId = fetchRunId(dedicated.getConnection());
        }
        // The pool may contain connections to both servers, so also compare with the previous check.
        boolean changed = !currentRunId.equals(pooledRunId) || !currentRunId.equals(lastRunId.or(() -> pooledRunId));
        lastRunId = currentRunId;
        if (changed) {
            node.retireConnections();
        }
        return changed;
    }

    private static Optional<String> fetchRunId(Connection connection) {
        return ConnectionPolicy.parseRunId(NodePool.sendCommand(connection, "INFO", "server"));
    }

    @Override
    public Duration getRefreshInterval() {
        return refreshInterval;
    }

    @Override
    public void close() {
        onClose.run();
    }
}
