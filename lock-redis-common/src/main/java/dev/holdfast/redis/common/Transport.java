package dev.holdfast.redis.common;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends the calls of a {@link QueueStore} through one client library. A call is resent only after a reply which proves
 * that it did not run. Failures are {@link StoreException}s, and strings in a reply are byte arrays.
 */
public interface Transport {

    /** A script's return value, with a {@code replicationFailure} if too few replicas acknowledged its writes. */
    record Reply(Object value, @Nullable StoreException replicationFailure) {}

    /** One primary. Its {@code toString} describes it for a message, as in {@code Redis at localhost:6379}. */
    interface Primary {
        /** Sends a command that has no key. */
        Object executeCommand(Deadline deadline, String command, String... arguments);
    }

    /** Runs a call on the primary that has its slot. */
    Reply run(ScriptCall call, Deadline deadline);

    /**
     * Runs {@code calls} in order, in one pipeline for each node. Once one node has replied, waits for the others only
     * until {@code gracePeriod} has elapsed.
     *
     * @return for each call, in order, a supplier that returns its reply or throws its failure
     */
    List<Supplier<Reply>> runAll(List<ScriptCall> calls, Duration gracePeriod, Deadline deadline);

    /** Returns the primaries that the client currently knows. */
    List<? extends Primary> getPrimaries();

    /** Returns the Cluster slot of a key. */
    int getSlot(String key);

    /** Returns the configured number of replicas that must acknowledge a grant, a renewal or a raised mark. */
    int getRequiredReplicaAcks();

    /** Tells whether a grant needs acknowledgements now. During a partition it may, even if none are configured. */
    default boolean requiresReplicaAcks() {
        return getRequiredReplicaAcks() > 0;
    }
}
