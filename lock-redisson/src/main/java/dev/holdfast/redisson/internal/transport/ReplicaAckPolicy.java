package dev.holdfast.redisson.internal.transport;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.redisson.config.Config;

/** Decides how many replicas must acknowledge a grant or a renewal. */
public final class ReplicaAckPolicy {
    private final int configuredAcks;
    private final @Nullable Duration nativeSyncTimeout;

    private volatile int partitionAcks;

    private ReplicaAckPolicy(int configuredAcks, @Nullable Duration nativeSyncTimeout) {
        this.configuredAcks = configuredAcks;
        this.nativeSyncTimeout = nativeSyncTimeout;
    }

    /** Returns the policy of {@code replicas} or, if it is empty, the one that {@code config} sets for native locks. */
    public static ReplicaAckPolicy of(Optional<Integer> replicas, Config config) {
        boolean usesNativePolicy = replicas.isEmpty() && !config.isSingleConfig() && config.isCheckLockSyncedSlaves();
        return new ReplicaAckPolicy(
                replicas.orElse(0), usesNativePolicy ? Duration.ofMillis(config.getSlavesSyncTimeout()) : null);
    }

    /** Returns the number of acknowledgements that is required now. */
    int getRequiredAcks() {
        return Math.max(configuredAcks, partitionAcks);
    }

    /** Returns the number of acknowledgements with connected replicas and no partition. */
    public int getNormalAcks() {
        return nativeSyncTimeout == null ? configuredAcks : 1;
    }

    /** Present under Redisson's policy, which waits this long for one replica if any is connected. */
    public Optional<Duration> getNativeSyncTimeout() {
        return Optional.ofNullable(nativeSyncTimeout);
    }

    /** Requires {@code replicas} acknowledgements while a failover could go undetected. 0 ends the requirement. */
    void setPartitionAcks(int replicas) {
        partitionAcks = replicas;
    }
}
