package dev.holdfast.redis.common;

import dev.holdfast.spi.StoreException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which grants the replicas have acknowledged. Renewals need an acknowledgement too, or a promoted replica would
 * expire the lease earlier than its holder expects.
 */
final class ReplicatedGrants {
    private enum State {
        PENDING,
        ACKNOWLEDGED
    }

    /** The state by claim id. A withdrawn claim is removed, so that a concurrent renewal cannot acknowledge it. */
    private final Map<String, State> claims = new ConcurrentHashMap<>();

    void track(String claimId) {
        claims.putIfAbsent(claimId, State.PENDING);
    }

    void untrack(String claimId) {
        claims.remove(claimId);
    }

    /**
     * Returns normally if {@code claimId} may be reported as held. Otherwise throws, and first runs {@code withdraw} if
     * the grant was never acknowledged. An acknowledged grant stays, because its holder relies on it until its
     * deadline.
     */
    void requireAcknowledged(String claimId, @Nullable StoreException replicationFailure, Runnable withdraw) {
        if (replicationFailure == null && claims.replace(claimId, State.ACKNOWLEDGED) != null) {
            return;
        }
        if (claims.computeIfPresent(claimId, (id, state) -> state == State.PENDING ? null : state) == null) {
            withdraw.run();
        }
        throw replicationFailure != null
                ? replicationFailure
                : StoreException.transientFailure(
                        "Claim " + claimId + " was withdrawn because too few replicas acknowledged it", null);
    }
}
