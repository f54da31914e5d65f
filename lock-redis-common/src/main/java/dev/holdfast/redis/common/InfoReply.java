package dev.holdfast.redis.common;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/**
 * A server's reply to {@code INFO}, and the settings in it that are unsafe for locks.
 *
 * @param server a description for messages, such as {@code Redis at localhost:6379}
 * @param info the reply, or an empty string if the server denied the command
 */
public record InfoReply(String server, String info) {

    /** Returns the product and its version. Valkey reports a {@code redis_version} too. */
    public String getProduct() {
        return findField("valkey_version")
                .map(version -> "Valkey " + version)
                .or(() -> findField("redis_version").map(version -> "Redis " + version))
                .orElse("Redis (version hidden)");
    }

    /** Returns a warning for each unsafe eviction or persistence setting. */
    List<String> getStorageWarnings() {
        if (info.isEmpty()) {
            return List.of(server + " does not allow this user to run INFO, so its settings are unknown."
                    + " Check that maxmemory-policy is noeviction.");
        }
        Optional<String> persistence = findField("aof_enabled")
                .filter("0"::equals)
                .map(disabled -> server + " has appendonly no, so a restart loses held locks."
                        + " Set appendonly to yes, or check fencing tokens.");
        return Stream.concat(getEvictionWarning().stream(), persistence.stream())
                .toList();
    }

    /** Returns a warning for each unsafe eviction, persistence or replication setting. */
    public List<String> getWarnings(int requiredReplicaAcks) {
        return Stream.concat(getStorageWarnings().stream(), getReplicationWarning(requiredReplicaAcks).stream())
                .toList();
    }

    /** {@code WAIT} counts any replica, so the promoted one may lack a lock unless all must acknowledge. */
    private Optional<String> getReplicationWarning(int requiredReplicaAcks) {
        if (findField("role").filter("slave"::equals).isPresent()) {
            return Optional.of(server + " is a replica, so it grants no locks. Connect to its primary.");
        }
        return findField("connected_slaves")
                .map(Integer::valueOf)
                .filter(replicaCount -> replicaCount != requiredReplicaAcks)
                .map(replicaCount -> replicaCount < requiredReplicaAcks
                        ? "%s has %d of the %d replicas that must acknowledge a lock, so it grants none. Start the others, or lower the option replicas."
                                .formatted(server, replicaCount, requiredReplicaAcks)
                        : "%s has %d replica%s, and %d must acknowledge a lock, so a failover can give a lock to a second holder. Set the option replicas to %2$d, or check fencing tokens."
                                .formatted(server, replicaCount, replicaCount == 1 ? "" : "s", requiredReplicaAcks));
    }

    /** Logs the eviction warning, if there is one and {@code logged} is still false. */
    void logEvictionOnce(AtomicBoolean logged) {
        getEvictionWarning()
                .filter(warning -> logged.compareAndSet(false, true))
                .ifPresent(warning -> LOGGER.log(Level.WARNING, warning));
    }

    /** Every lock has a TTL, so the {@code volatile-*} policies can evict it too. */
    private Optional<String> getEvictionWarning() {
        return findField("maxmemory_policy")
                .filter(policy -> !policy.equals("noeviction"))
                .map(policy -> server + " has maxmemory-policy " + policy
                        + ", so it may evict a held lock at maxmemory. Set the policy to noeviction.");
    }

    Optional<String> findField(String name) {
        return info.lines()
                .filter(line -> line.startsWith(name + ":"))
                .map(line -> line.substring(name.length() + 1))
                .findFirst();
    }
}
