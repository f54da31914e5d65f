package dev.holdfast.torture.deployment;

import static java.util.Objects.requireNonNull;

import dev.holdfast.tck.TcpRelay;
import dev.holdfast.torture.model.Store;
import dev.holdfast.torture.model.Topology;
import dev.holdfast.torture.util.Blocking;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One client's networks to all stores of a set-up. A network fault affects all of them. */
public record ClientNetworks(Map<Topology, ClientNetwork> networks) implements AutoCloseable {

    public ClientNetwork getNetwork(Store store) {
        return requireNonNull(networks.get(store.topology()));
    }

    public String getUrl(Store store) {
        return store.buildUrl(getNetwork(store).getUrl());
    }

    /** Applies {@code fault} to every relay, and heals them after {@code duration}. */
    public void injectFault(Consumer<TcpRelay> fault, Duration duration) {
        getRelays().forEach(fault);
        Blocking.sleep(duration);
        getRelays().forEach(TcpRelay::heal);
    }

    /** Returns true if there are relays and none has a connection. */
    public boolean areBypassed() {
        return !getRelays().isEmpty() && listConnections().isEmpty();
    }

    public List<String> listConnections() {
        return networks.values().stream()
                .flatMap(network -> network.listConnections().stream())
                .toList();
    }

    @Override
    public void close() {
        networks.values().forEach(ClientNetwork::close);
    }

    private List<TcpRelay> getRelays() {
        return networks.values().stream()
                .flatMap(network -> network.getRelays().stream())
                .toList();
    }
}
