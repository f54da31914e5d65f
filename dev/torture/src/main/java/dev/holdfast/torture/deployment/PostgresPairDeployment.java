package dev.holdfast.torture.deployment;

import dev.holdfast.fixtures.PostgresPair;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.util.Blocking;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A PostgreSQL primary and its standby. Clients reach a synchronous pair through one address, and an asynchronous pair
 * through a multi-host URL, so that both ways of finding the primary are tested.
 */
final class PostgresPairDeployment implements Deployment {
    private final PostgresPair pair;
    private final boolean synchronous;
    private final SqlPing ping = new SqlPing();
    private final List<ClientNetwork> singleAddressNetworks = new ArrayList<>();

    PostgresPairDeployment(boolean synchronous) {
        this.synchronous = synchronous;
        try {
            pair = synchronous ? PostgresPair.startSynchronous() : PostgresPair.startAsynchronous();
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot set up replication", e);
        }
    }

    @Override
    public ClientNetwork newNetwork() {
        if (!synchronous) {
            return ClientNetwork.forListedServers(pair.multiHostUrl(), List.of(pair.primary(), pair.standby()));
        }
        ClientNetwork network = ClientNetwork.forListedServers(pair.url(), List.of(pair.primary()));
        singleAddressNetworks.add(network);
        return network;
    }

    @Override
    public void injectFault(Fault fault, Target target, Duration duration) throws SQLException {
        switch (fault) {
            case FREEZE_SERVER -> Deployment.freeze(pair.primary(), duration);
            case SWITCH_OVER -> {
                // PostgresPair.switchOver() also waits for a new standby, which would lengthen the measured outage.
                pair.primary().shutDown();
                pair.failOver();
            }
            case FAIL_OVER -> {
                pair.stallStandby();
                Blocking.sleep(duration);
                pair.failOver();
            }
            default -> throw Deployment.unsupportedFault(fault);
        }
        singleAddressNetworks.forEach(network -> network.redirect(pair.primary().address()));
    }

    @Override
    public void repair() throws SQLException {
        pair.rebuildStandby();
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
