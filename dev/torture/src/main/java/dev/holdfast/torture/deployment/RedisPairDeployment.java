package dev.holdfast.torture.deployment;

import dev.holdfast.fixtures.RedisReplicas;
import dev.holdfast.torture.model.Fault;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A Redis primary and its replica behind one address, like a hosted service. */
final class RedisPairDeployment implements Deployment {
    private final RedisReplicas pair = RedisReplicas.start(1);
    private final List<ClientNetwork> networks = new ArrayList<>();
    private final boolean needsReplica;

    /** With {@code needsReplica}, clients wait for replication, so the store is unavailable without the replica. */
    RedisPairDeployment(boolean needsReplica) {
        this.needsReplica = needsReplica;
    }

    @Override
    public ClientNetwork newNetwork() {
        ClientNetwork network = ClientNetwork.forListedServers(pair.url(), pair.primaries());
        networks.add(network);
        return network;
    }

    @Override
    public void injectFault(Fault fault, Target target, Duration duration) {
        switch (fault) {
            case FREEZE_SERVER -> Deployment.freeze(pair.primary(), duration);
            case SWITCH_OVER -> pair.switchPrimary(this::redirect);
            case FAIL_OVER -> {
                Deployment.killWithReplicaLag(pair.replicas().getFirst(), pair.primary(), duration);
                pair.crashPrimary(this::redirect);
                if (needsReplica) {
                    pair.rejoin();
                }
            }
            default -> throw Deployment.unsupportedFault(fault);
        }
    }

    @Override
    public void repair() {
        pair.rejoin();
    }

    @Override
    public void ping() {
        pair.primary().send("PING");
        if (needsReplica) {
            pair.replicas().forEach(replica -> replica.send("PING"));
        }
    }

    @Override
    public void close() {
        pair.close();
    }

    private void redirect(InetSocketAddress primary) {
        networks.forEach(network -> network.redirect(primary));
    }
}
