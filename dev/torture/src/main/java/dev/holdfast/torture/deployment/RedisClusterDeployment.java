package dev.holdfast.torture.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.torture.model.Backend;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.util.Blocking;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** A Redis Cluster of three primaries, with a replica each. */
final class RedisClusterDeployment implements Deployment {
    private static final int BUCKET_COUNT = 256;
    private static final int LONG_NODE_TIMEOUT_MILLIS = 60_000;
    private static final int SHORT_NODE_TIMEOUT_MILLIS = 2_000;

    private final RedisCluster cluster = RedisCluster.start();
    private final List<RedisServer> servers = cluster.primaries().stream()
            .flatMap(primary -> Stream.of(primary, cluster.getReplica(primary)))
            .toList();
    private final Backend backend;

    private volatile List<RedisServer> primaries = cluster.primaries();

    RedisClusterDeployment(Backend backend) {
        this.backend = backend;
    }

    @Override
    public ClientNetwork newNetwork() {
        return ClientNetwork.forDiscoveredServers(cluster.url(), servers);
    }

    @Override
    public void injectFault(Fault fault, Target target, Duration duration) {
        int slot = cluster.getSlot(getHashTag(target.lock()));
        RedisServer owner = cluster.getSlotOwner(slot);
        RedisServer replica = cluster.getReplica(owner);
        switch (fault) {
            case FREEZE_SERVER -> Deployment.freeze(owner, duration);
            case RESTART_SERVER -> {
                owner.kill();
                Blocking.sleep(duration);
                restart(owner);
            }
            case SWITCH_OVER -> switchOver(owner, replica);
            case FAIL_OVER -> {
                Deployment.killWithReplicaLag(replica, owner, duration);
                cluster.crashPrimary(owner);
                restart(owner);
                RedisGroup.awaitReplication(replica, owner);
            }
            case MIGRATE_SLOT -> cluster.migrateSlot(slot, () -> Blocking.sleep(duration.dividedBy(3)));
            default -> throw Deployment.unsupportedFault(fault);
        }
        primaries = cluster.primaries();
    }

    @Override
    public void repair() {
        primaries.forEach(primary -> RedisGroup.awaitReplication(primary, cluster.getReplica(primary)));
    }

    @Override
    public void ping() {
        primaries.forEach(primary -> primary.send("PING"));
    }

    @Override
    public void close() {
        cluster.close();
    }

    private static void restart(RedisServer server) {
        server.restart();
        // It starts with a short node timeout, which would cause false failure detection on a busy machine.
        RedisGroup.sendCommand(server, "CONFIG SET cluster-node-timeout " + LONG_NODE_TIMEOUT_MILLIS);
        Blocking.waitUntil(
                server + " to serve",
                () -> RedisGroup.sendCommand(server, "CLUSTER INFO").contains("cluster_state:ok"));
    }

    /** A replica abandons a manual failover after five seconds, so the command is repeated until it succeeds. */
    private void switchOver(RedisServer primary, RedisServer replica) {
        // Nodes vote to replace a given primary at most once per two node timeouts.
        setNodeTimeout(SHORT_NODE_TIMEOUT_MILLIS);
        Blocking.waitUntil(replica + " to take over", () -> {
            replica.send("CLUSTER FAILOVER");
            return Blocking.tryWaitUntil(
                    Duration.ofSeconds(6), () -> hasRole(replica, "master") && hasRole(primary, "slave"));
        });
        setNodeTimeout(LONG_NODE_TIMEOUT_MILLIS);
    }

    private void setNodeTimeout(int millis) {
        servers.forEach(server -> RedisGroup.sendCommand(server, "CONFIG SET cluster-node-timeout " + millis));
    }

    private static boolean hasRole(RedisServer server, String role) {
        return RedisGroup.sendCommand(server, "ROLE").getFirst().equals(role);
    }

    /** Follows the stored layouts in docs/redis.md and docs/redisson.md. */
    private String getHashTag(String lock) {
        if (backend == Backend.REDISSON) {
            return lock;
        }
        CRC32 crc = new CRC32();
        crc.update(lock.getBytes(UTF_8));
        return Long.toString(crc.getValue() % BUCKET_COUNT);
    }
}
