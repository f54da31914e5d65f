package dev.holdfast.torture.deployment;

import static java.util.Objects.requireNonNull;

import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Server;
import dev.holdfast.tck.TcpRelay;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One client's network: a relay for each server, and a URL with the relays' addresses. */
public final class ClientNetwork implements AutoCloseable {
    private final Map<Server, TcpRelay> relays = new HashMap<>();
    private final List<RedisPortRewriter> rewriters = new ArrayList<>();
    private final String directUrl;

    private ClientNetwork(String directUrl) {
        this.directUrl = directUrl;
    }

    /** For a client that uses only the addresses in its URL. */
    static ClientNetwork forListedServers(String url, List<? extends Server> servers) {
        ClientNetwork network = new ClientNetwork(url);
        servers.forEach(server -> network.relays.put(server, TcpRelay.to(server.address())));
        return network;
    }

    /** For a client that discovers addresses from Redis. The replies are rewritten to contain the relays' ports. */
    static ClientNetwork forDiscoveredServers(String url, List<RedisServer> servers) {
        ClientNetwork network = new ClientNetwork(url);
        Map<Integer, Integer> relayPorts = new ConcurrentHashMap<>();
        for (RedisServer server : servers) {
            RedisPortRewriter rewriter = new RedisPortRewriter(server.address(), relayPorts);
            TcpRelay relay = TcpRelay.to(rewriter.address());
            network.rewriters.add(rewriter);
            network.relays.put(server, relay);
            relayPorts.put(server.port(), relay.address().getPort());
        }
        return network;
    }

    String getUrl() {
        String url = directUrl;
        for (Map.Entry<Server, TcpRelay> relay : relays.entrySet()) {
            url = url.replace(
                    relay.getKey().hostAndPort(),
                    Ports.HOST + ":" + relay.getValue().address().getPort());
        }
        return url;
    }

    List<TcpRelay> getRelays() {
        return List.copyOf(relays.values());
    }

    /** Returns the server of each open connection. */
    List<String> listConnections() {
        return relays.entrySet().stream()
                .flatMap(relay ->
                        Collections.nCopies(
                                relay.getValue().connections(), relay.getKey().toString())
                                .stream())
                .toList();
    }

    /** Sends new connections to another server. */
    void redirect(InetSocketAddress server) {
        relays.values().forEach(relay -> relay.redirect(server));
    }

    boolean isConnectedTo(Server server) {
        return requireNonNull(relays.get(server)).connections() > 0;
    }

    @Override
    public void close() {
        relays.values().forEach(TcpRelay::close);
        rewriters.forEach(RedisPortRewriter::close);
    }
}
