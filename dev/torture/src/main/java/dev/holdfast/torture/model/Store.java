package dev.holdfast.torture.model;

import dev.holdfast.torture.model.FaultEffect.DropScope;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * A backend on a server topology. Defines the applicable faults and their effects.
 *
 * @param waitsForReplica whether a write is acknowledged only after replication
 */
public record Store(Backend backend, Topology topology, boolean waitsForReplica) {
    public static final List<Fault> COMMON_FAULTS = List.of(
            Fault.KILL_CLIENT,
            Fault.FREEZE_CLIENT,
            Fault.CUT_NETWORK,
            Fault.DROP_REPLIES,
            Fault.RESET_CONNECTIONS,
            Fault.SILENCE_CONNECTIONS,
            Fault.FORCE_RELEASE,
            Fault.FREEZE_SERVER);

    Store(Backend backend, Topology topology) {
        this(backend, topology, false);
    }

    /** Returns the URL that a client connects to. */
    public String buildUrl(String serverUrl) {
        return backend.buildUrl(serverUrl) + (waitsForReplica && backend.isOnRedis() ? "?replicas=1" : "");
    }

    /** ZooKeeper needs a longer lease, because its client sleeps for up to a second before it reconnects. */
    Duration getDefaultLease() {
        return Duration.ofSeconds(backend == Backend.ZOOKEEPER ? 12 : 4);
    }

    public List<Fault> getFaults() {
        List<Fault> topologyFaults = switch (topology) {
            case NONE -> List.of();
            case REDIS, MYSQL, POSTGRESQL -> List.of(Fault.RESTART_SERVER, Fault.RESTART_EMPTY);
            case REDIS_PAIR, MYSQL_PAIR, POSTGRESQL_PAIR -> List.of(Fault.SWITCH_OVER, Fault.FAIL_OVER);
            case REDIS_SENTINEL -> List.of(Fault.SWITCH_OVER, Fault.FAIL_OVER, Fault.RESTART_FOLLOWER);
            case REDIS_CLUSTER -> List.of(Fault.SWITCH_OVER, Fault.FAIL_OVER, Fault.RESTART_SERVER, Fault.MIGRATE_SLOT);
            // Used in moves, whose fence would refuse all writes after an empty restart reset the tokens.
            case ZOOKEEPER_STANDALONE -> List.of(Fault.RESTART_SERVER);
            case ZOOKEEPER_ENSEMBLE ->
                List.of(
                        Fault.RESTART_SERVER,
                        Fault.RESTART_EMPTY,
                        Fault.FAIL_OVER,
                        Fault.FREEZE_FOLLOWER,
                        Fault.RESTART_FOLLOWER,
                        Fault.ISOLATE_FOLLOWER,
                        Fault.ISOLATE_LEADER);
        };
        return Stream.concat(COMMON_FAULTS.stream(), topologyFaults.stream()).toList();
    }

    /** Returns true if {@code fault} starts a JVM or a database server, which takes seconds of CPU time. */
    boolean isExpensive(Fault fault) {
        return switch (fault) {
            case KILL_CLIENT -> true;
            case RESTART_SERVER, RESTART_EMPTY, RESTART_FOLLOWER, FAIL_OVER -> !backend.isOnRedis();
            case SWITCH_OVER -> backend == Backend.POSTGRESQL;
            default -> false;
        };
    }

    public FaultEffect getEffect(Fault fault) {
        boolean holdEndsWithConnection = backend == Backend.MYSQL_PESSIMISTIC;
        boolean replicatesSynchronously = waitsForReplica || backend == Backend.ZOOKEEPER;
        FaultEffect connectionLossEffect =
                holdEndsWithConnection ? FaultEffect.fenced(DropScope.ALL) : FaultEffect.SAFE;
        return switch (fault) {
            case KILL_CLIENT -> FaultEffect.ENDS_HOLDS_SAFELY;
            case FREEZE_CLIENT, CUT_NETWORK, FREEZE_SERVER, MIGRATE_SLOT, ISOLATE_LEADER -> FaultEffect.SAFE;
            // Dropped replies end in a connection reset, because TCP cannot continue after missing bytes.
            case RESET_CONNECTIONS, DROP_REPLIES ->
                holdEndsWithConnection ? FaultEffect.fenced(DropScope.CLIENT) : FaultEffect.SAFE;
            case SILENCE_CONNECTIONS ->
                holdEndsWithConnection ? FaultEffect.ENDS_HOLDS_SAFELY : FaultEffect.KEEPS_HOLDS;
            case FORCE_RELEASE -> FaultEffect.fenced(DropScope.LOCK);
            case RESTART_SERVER -> connectionLossEffect;
            case RESTART_EMPTY -> backend == Backend.ZOOKEEPER ? FaultEffect.RESETS_TOKENS : FaultEffect.LOSES_DATA;
            // Sentinel promotes the replica while the old primary still takes writes.
            case SWITCH_OVER ->
                topology == Topology.REDIS_SENTINEL && !replicatesSynchronously
                        ? FaultEffect.LOSES_DATA
                        : connectionLossEffect;
            case FAIL_OVER -> replicatesSynchronously ? FaultEffect.SAFE : FaultEffect.LOSES_DATA;
            case FREEZE_FOLLOWER, RESTART_FOLLOWER, ISOLATE_FOLLOWER ->
                waitsForReplica ? FaultEffect.SAFE : FaultEffect.KEEPS_HOLDS;
        };
    }
}
