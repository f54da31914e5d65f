package dev.holdfast.zookeeper.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.ZooKeeperServer;
import dev.holdfast.tck.TcpRelay;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Base class of tests that run concurrently on one server, each under its own root. */
@Execution(ExecutionMode.CONCURRENT)
public abstract class ServerTestBase {
    public static final Duration WAIT_TIMEOUT = Duration.ofSeconds(30);
    public static final LockOptions OPTIONS = LockOptions.defaults().withStoreTimeout(Duration.ofSeconds(15));

    private static final AtomicInteger ROOT_COUNTER = new AtomicInteger();

    public final String root = "/test" + ROOT_COUNTER.incrementAndGet();
    public ZooKeeperServer server;

    /** Sees the tree as an operator would, with no credentials. */
    public CuratorFramework observer;

    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

    @RegisterExtension
    final BeforeEachCallback sharedServer = context -> {
        ExtensionContext.Store store = context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL);
        server = store.computeIfAbsent("server", key -> ZooKeeperServer.start(), ZooKeeperServer.class);
        observer = store.computeIfAbsent(
                "observer", key -> start(curatorBuilder(server.hostAndPort())), CuratorFramework.class);
    };

    @AfterEach
    final void closeAll() throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }

    public final <T extends AutoCloseable> T closeAfterTest(T resource) {
        resources.push(resource);
        return resource;
    }

    public final String url() {
        return "zookeeper://" + server.hostAndPort() + root;
    }

    public final String urlVia(TcpRelay relay) {
        return "zookeeper://" + hostAndPort(relay) + root;
    }

    public final LockClient connectClient() {
        return closeAfterTest(Locks.connect(url(), OPTIONS));
    }

    /** Connects to the test's root on these servers, by URL or through a new Curator. */
    public final LockClient connect(String servers, boolean supplied, LockOptions options) {
        return closeAfterTest(
                supplied
                        ? ZooKeeperLocks.connect(startCurator(curatorBuilder(servers)), root, options)
                        : Locks.connect("zookeeper://" + servers + root, options));
    }

    /** Returns a Curator whose namespace is the test's root, and whose other settings all differ from the usual. */
    public final CuratorFrameworkFactory.Builder nonDefaultCuratorBuilder(String servers) {
        return curatorBuilder(servers)
                .namespace(root.substring(1))
                .enableCompression()
                .retryPolicy(new RetryForever(1))
                .canBeReadOnly(true)
                .dontUseContainerParents()
                .simulatedSessionExpirationPercent(50);
    }

    public static <T> List<Future<T>> runConcurrently(int threads, Callable<T> work) {
        return Stream.<Future<T>>generate(() -> {
                    FutureTask<T> task = new FutureTask<>(work);
                    new Thread(task).start();
                    return task;
                })
                .limit(threads)
                .toList();
    }

    public final TestStore openStore() {
        return closeAfterTest(TestStore.open(url(), OPTIONS));
    }

    public final TcpRelay startRelay() {
        return closeAfterTest(TcpRelay.to(server.address()));
    }

    public final CuratorFramework startCurator(CuratorFrameworkFactory.Builder builder) {
        return closeAfterTest(start(builder));
    }

    public final CuratorFramework startCurator() {
        return startCurator(curatorBuilder(server.hostAndPort()));
    }

    /** Returns the children of a node under the root. */
    public final List<String> listChildren(String path) throws Exception {
        try {
            return observer.getChildren().forPath(root + "/" + path);
        } catch (KeeperException.NoNodeException e) {
            return List.of();
        }
    }

    public final String readData(String path) throws Exception {
        return new String(observer.getData().forPath(root + "/" + path), UTF_8);
    }

    public static String hostAndPort(TcpRelay relay) {
        return relay.address().getHostString() + ":" + relay.address().getPort();
    }

    public static CuratorFrameworkFactory.Builder curatorBuilder(String servers) {
        return CuratorFrameworkFactory.builder()
                .connectString(servers)
                .sessionTimeoutMs(30_000)
                .ensembleTracker(false)
                .retryPolicy(new RetryOneTime(100));
    }

    static CuratorFramework start(CuratorFrameworkFactory.Builder builder) {
        CuratorFramework curator = builder.build();
        curator.start();
        return curator;
    }

    public static ACL createDigestAcl(String credentials, int permissions) throws Exception {
        return new ACL(permissions, new Id("digest", DigestAuthenticationProvider.generateDigest(credentials)));
    }

    public static ConditionFactory await() {
        return Awaitility.await().atMost(WAIT_TIMEOUT).pollInSameThread().dontCatchUncaughtExceptions();
    }
}
