package dev.holdfast.zookeeper.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreUrl;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;
import org.apache.zookeeper.client.ZKClientConfig;

/** Starts and stops the Curator client that the store creates for a URL. */
public final class OwnedCurator {
    private static final int DEFAULT_PORT = 2181;
    private static final int MAX_REPLY_BYTES = 64 << 20;
    private static final long MIN_ATTEMPT_TIMEOUT_MILLIS = 1_000;

    private OwnedCurator() {}

    public static CuratorFramework start(StoreUrl url, StoreContext context) {
        int sessionMillis = (int) context.lease().toMillis();
        CuratorFrameworkFactory.Builder builder = CuratorFrameworkFactory.builder()
                .connectString(url.addresses(DEFAULT_PORT).stream()
                        .map(StoreUrl::formatAddress)
                        .collect(Collectors.joining(",")))
                // The servers' addresses in the ensemble configuration may be unreachable from a client.
                .ensembleTracker(false)
                .sessionTimeoutMs(sessionMillis)
                .connectionTimeoutMs(sessionMillis)
                .retryPolicy(new RetryNTimes(0, 0))
                .threadFactory(context.threads("curator"))
                .zookeeperFactory((servers, requestedMillis, watcher, _) ->
                        createHandle(servers, requestedMillis, watcher, context));
        url.user()
                .flatMap(user -> url.password().map(password -> user + ":" + password))
                .ifPresent(credentials -> builder.authorization("digest", credentials.getBytes(UTF_8)));
        CuratorFramework curator = builder.build();
        curator.start();
        return curator;
    }

    /** Closes the session. After {@code closeTimeout} it disconnects, and leaves the session to expire. */
    static void stop(CuratorFramework curator, StoreContext context, Duration closeTimeout) {
        CompletableFuture<Boolean> stopped = new CompletableFuture<>();
        Thread closeThread = context.threads("close").newThread(() -> {
            curator.close();
            stopped.complete(true);
        });
        closeThread.start();
        if (!Deadline.in(closeTimeout).await(stopped)) {
            // ZooKeeper.close() waits for the server's reply, and only an interrupt makes it disconnect without one.
            // That needs a thread of its own: cancelling an executor's task could prevent the close from starting.
            closeThread.interrupt();
        }
    }

    private static ZooKeeper createHandle(String servers, int sessionMillis, Watcher watcher, StoreContext context)
            throws IOException {
        ZKClientConfig config = new ZKClientConfig();
        config.setProperty(ZKClientConfig.JUTE_MAXBUFFER, Integer.toString(MAX_REPLY_BYTES));
        HostProvider hosts = new StaticHostProvider(new ConnectStringParser(servers).getServerAddresses());
        CompletableFuture<ZooKeeper> handle = new CompletableFuture<>();
        Thread constructingThread = Thread.currentThread();
        // The ZooKeeper constructor calls size() before there is a session. Its send thread calls it again after each
        // handshake, and then needs the negotiated timeout.
        IntSupplier sessionTimeoutMillis = () -> Thread.currentThread().equals(constructingThread)
                ? sessionMillis
                : handle.join().getSessionTimeout();
        HostProvider fastFailoverHosts = new FastFailoverHostProvider(
                hosts,
                sessionTimeoutMillis,
                Math.max(MIN_ATTEMPT_TIMEOUT_MILLIS, context.timeout().toMillis()));
        handle.complete(new ZooKeeper(servers, sessionMillis, watcher, false, fastFailoverHosts, config));
        return handle.join();
    }
}
