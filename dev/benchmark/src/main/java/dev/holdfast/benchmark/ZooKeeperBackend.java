package dev.holdfast.benchmark;

import static dev.holdfast.benchmark.Implementation.formatAddress;

import dev.holdfast.Locks;
import dev.holdfast.benchmark.Implementation.Client;
import dev.holdfast.benchmark.Implementation.Mutex;
import dev.holdfast.fixtures.ZooKeeperServer;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2;
import org.apache.curator.retry.ExponentialBackoffRetry;

/** ZooKeeper: Holdfast and Curator's recipes. */
final class ZooKeeperBackend implements Backend {
    private static final String CURATOR = "Curator InterProcessMutex";
    private static final Pattern RECEIVED = Pattern.compile("Received: (\\d+)");

    private final ZooKeeperServer server = ZooKeeperServer.start("forceSync=yes", "preAllocSize=65536");

    @Override
    public ZooKeeperServer getServer() {
        return server;
    }

    @Override
    public List<Implementation> getImplementations() {
        Implementation curator = new Implementation(CURATOR, ZooKeeperBackend::connectCurator);
        return List.of(
                new Implementation("lock-zookeeper", ZooKeeperBackend::connectHoldfast, CURATOR)
                        .extendTo(Workload::isHighConcurrency),
                curator,
                curator.createControl(),
                Implementation.forHoldfastSemaphore("lock-zookeeper", ZooKeeperBackend::buildUrl),
                Implementation.forSemaphore(
                        "Curator InterProcessSemaphoreV2", ZooKeeperBackend::connectCuratorSemaphore));
    }

    private static String buildUrl(InetSocketAddress address) {
        return "zookeeper://" + formatAddress(address) + "/holdfast";
    }

    private static Client connectHoldfast(InetSocketAddress address) {
        return Client.of(Locks.connect(buildUrl(address)));
    }

    private static CuratorFramework startCurator(InetSocketAddress address) {
        CuratorFramework curator =
                CuratorFrameworkFactory.newClient(formatAddress(address), new ExponentialBackoffRetry(100, 3));
        curator.start();
        return curator;
    }

    private static Client connectCuratorSemaphore(InetSocketAddress address) {
        CuratorFramework curator = startCurator(address);
        return new Client(
                name -> Mutex.of(new InterProcessSemaphoreV2(
                        curator, "/curator/" + name, SemaphoreBenchmark.PERMIT_COUNT)::acquire),
                curator::close);
    }

    private static Client connectCurator(InetSocketAddress address) {
        CuratorFramework curator = startCurator(address);
        return new Client(
                name -> toMutex(new InterProcessMutex(curator, "/curator/" + name)),
                name -> toMutex(new InterProcessReadWriteLock(curator, "/curator/" + name).readLock()),
                name -> toMutex(new InterProcessReadWriteLock(curator, "/curator/" + name).writeLock()),
                null,
                curator::close);
    }

    private static Mutex toMutex(InterProcessMutex lock) {
        return new Mutex(lock::acquire, lock::release);
    }

    @Override
    public long countRequestsDuring(Implementation.Action action) throws Exception {
        long before = readRequestCount();
        action.run();
        return readRequestCount() - before;
    }

    private long readRequestCount() {
        return Long.parseLong(RECEIVED.matcher(server.sendCommand("srvr"))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1));
    }
}
