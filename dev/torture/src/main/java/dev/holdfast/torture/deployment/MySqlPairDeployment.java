package dev.holdfast.torture.deployment;

import dev.holdfast.fixtures.MySqlPair;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.util.Blocking;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A MySQL primary and its asynchronous replica behind one address. */
final class MySqlPairDeployment implements Deployment {
    private final MySqlPair pair;
    private final SqlPing ping = new SqlPing();
    private final List<ClientNetwork> networks = new ArrayList<>();

    MySqlPairDeployment() {
        try {
            pair = MySqlPair.start(ServerDeployment.LIGHTWEIGHT_MYSQL_ARGUMENTS.toArray(String[]::new));
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot set up replication", e);
        }
    }

    @Override
    public ClientNetwork newNetwork() {
        ClientNetwork network = ClientNetwork.forListedServers(pair.url(), List.of(pair.primary()));
        networks.add(network);
        return network;
    }

    @Override
    public void injectFault(Fault fault, Target target, Duration duration) throws SQLException {
        switch (fault) {
            case FREEZE_SERVER -> Deployment.freeze(pair.primary(), duration);
            case SWITCH_OVER -> pair.switchOver();
            case FAIL_OVER -> {
                pair.stallReplica();
                Blocking.sleep(duration);
                pair.failOver();
            }
            default -> throw Deployment.unsupportedFault(fault);
        }
        networks.forEach(network -> network.redirect(pair.primary().address()));
    }

    @Override
    public void repair() throws SQLException {
        pair.rebuildReplica();
    }

    @Override
    public void ping() throws SQLException {
        ping.send(pair.primary());
    }

    @Override
    public void close() {
        pair.close();
        ping.close();
    }
}
