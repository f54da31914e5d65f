package dev.holdfast.zookeeper.internal;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.apache.zookeeper.server.ContainerManager;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** An in-process server, for tests that access its data tree. */
public final class InProcessServer extends ZooKeeperServer implements AutoCloseable {
    private final ServerCnxnFactory listener;

    private InProcessServer(Path directory, InetAddress loopback) throws IOException {
        super(directory.toFile(), directory.toFile(), 2_000);
        listener = ServerCnxnFactory.createFactory(new InetSocketAddress(loopback, 0), 0);
    }

    public static InProcessServer start(Path directory, String loopback) throws Exception {
        InProcessServer server = new InProcessServer(directory, InetAddress.getByName(loopback));
        server.listener.startup(server);
        return server;
    }

    public String hostAndPort() {
        return listener.getLocalAddress().getAddress().getHostAddress() + ":" + listener.getLocalPort();
    }

    public String url(String root) {
        return "zookeeper://" + hostAndPort() + root;
    }

    public DataTree getDataTree() {
        return getZKDatabase().getDataTree();
    }

    /** Starts the clean-up that a server runs each minute. */
    public void removeIdleContainers() throws InterruptedException {
        ContainerManager manager = new ContainerManager(getZKDatabase(), firstProcessor, 60_000, 60_000);
        manager.checkContainers();
        manager.stop();
    }

    @Override
    public void close() throws IOException {
        listener.shutdown();
        getTxnLogFactory().close();
    }
}
