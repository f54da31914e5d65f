package dev.holdfast.torture.deployment;

import dev.holdfast.fixtures.Server;
import dev.holdfast.fixtures.ZooKeeperEnsemble;
import dev.holdfast.fixtures.ZooKeeperServer;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.util.Blocking;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Three ZooKeeper servers. */
final class ZooKeeperDeployment implements Deployment {
    private final ZooKeeperEnsemble ensemble = ZooKeeperEnsemble.startPartitionable();

    /** The member affected by the last fault. {@link #ping} skips it, because the other two form a quorum. */
    private volatile @Nullable ZooKeeperServer faultyServer;

    @Override
    public ClientNetwork newNetwork() {
        return ClientNetwork.forListedServers(ensemble.url(), ensemble.servers());
    }

    @Override
    public void injectFault(Fault fault, Target target, Duration duration) {
        switch (fault) {
            case FREEZE_FOLLOWER -> Deployment.freeze(chooseFollower(target), duration);
            case RESTART_FOLLOWER -> Deployment.restart(chooseFollower(target), duration);
            case ISOLATE_FOLLOWER -> isolate(chooseFollower(target), duration);
            case FREEZE_SERVER -> Deployment.freeze(ensemble.awaitLeader(), duration);
            case ISOLATE_LEADER -> isolate(ensemble.awaitLeader(), duration);
            case FAIL_OVER -> {
                ZooKeeperServer leader = ensemble.awaitLeader();
                faultyServer = leader;
                leader.kill();
            }
            case RESTART_SERVER -> ensemble.restart();
            case RESTART_EMPTY -> ensemble.restartEmpty();
            default -> throw Deployment.unsupportedFault(fault);
        }
        ensemble.awaitServing();
    }

    @Override
    public void repair() {
        ensemble.servers().stream().filter(server -> !server.isAlive()).forEach(Server::restart);
        ensemble.awaitServing();
        faultyServer = null;
    }

    @Override
    public void ping() {
        ensemble.servers().stream()
                .filter(server -> !server.equals(faultyServer))
                .forEach(ServerDeployment::requireServing);
    }

    @Override
    public void close() {
        ensemble.close();
    }

    /** Chooses the follower that the holder is connected to, or any if it is connected to the leader. */
    private ZooKeeperServer chooseFollower(Target target) {
        ZooKeeperServer leader = ensemble.awaitLeader();
        ZooKeeperServer follower = ensemble.servers().stream()
                .filter(server -> !server.equals(leader) && target.network().isConnectedTo(server))
                .findFirst()
                .orElseGet(ensemble::awaitFollower);
        faultyServer = follower;
        return follower;
    }

    private void isolate(ZooKeeperServer server, Duration duration) {
        ensemble.isolate(server);
        Blocking.sleep(duration);
        ensemble.heal();
    }
}
