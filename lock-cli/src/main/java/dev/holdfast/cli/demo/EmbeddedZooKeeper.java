package dev.holdfast.cli.demo;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** A real ZooKeeper server inside this JVM, on a free loopback port. */
final class EmbeddedZooKeeper implements Closeable {
    private static final int TICK_MILLIS = 2_000;
    private static final int MAX_CONNECTIONS = 60;

    private final ZooKeeperServer server;
    private final ServerCnxnFactory listener;

    EmbeddedZooKeeper(Path directory) throws IOException, InterruptedException {
        server = new ZooKeeperServer(directory.toFile(), directory.toFile(), TICK_MILLIS);
        listener = ServerCnxnFactory.createFactory(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), MAX_CONNECTIONS);
        listener.startup(server);
    }

    String url() {
        return "zookeeper://localhost:" + listener.getLocalPort() + "/holdfast";
    }

    @Override
    public void close() throws IOException {
        listener.shutdown();
        server.getTxnLogFactory().close();
    }
}
