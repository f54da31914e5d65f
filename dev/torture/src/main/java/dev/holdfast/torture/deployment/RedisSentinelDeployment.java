package dev.holdfast.torture.deployment;

import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisSentinels;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.util.Blocking;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Redis primary, its replica and three sentinels. */
final class RedisSentinelDeployment implements Deployment {
    private final RedisSentinels group = RedisSentinels.start();
    private final List<RedisServer> pair = List.of(group.primary(), group.replica());

    /** The replica while it is being restarted, otherwise null. */
    private volatile @Nullable RedisServer restarting;

    @Override
    public ClientNetwork newNetwork() {
        return ClientNetwork.forDiscoveredServers(
                group.url(),
                Stream.concat(pair.stream(), group.sentinels().stream()).toList());
    }

    @Override
    public void injectFault(Fault fault, Target target, Duration duration) {
        RedisServer primary = group.primary();
        RedisServer replica = group.replica();
        switch (fault) {
            case FREEZE_SERVER -> Deployment.freeze(primary, duration);
            case RESTART_FOLLOWER -> {
                restarting = replica;
                Deployment.restart(replica, duration);
                restarting = null;
            }
            case FAIL_OVER -> {
                Deployment.killWithReplicaLag(replica, primary, duration);
                group.crashPrimary();
                primary.restart();
            }
            case SWITCH_OVER -> {
                group.switchPrimary();
                Blocking.sleep(duration);
            }
            default -> throw Deployment.unsupportedFault(fault);
        }
        // The sentinels would do this too, but only after about ten seconds.
        RedisGroup.sendCommand(
                group.replica(),
                "REPLICAOF " + Ports.HOST + " " + group.primary().port());
        RedisGroup.awaitReplication(group.primary(), group.replica());
    }

    @Override
    public void ping() {
        pair.stream().filter(server -> !server.equals(restarting)).forEach(server -> server.send("PING"));
    }

    @Override
    public void close() {
        group.close();
    }
}
