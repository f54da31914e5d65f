package dev.holdfast.zookeeper.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.tck.TcpRelay;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import dev.holdfast.zookeeper.internal.ServerTestBase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Connections that stay open but deliver no data. Options are the defaults unless a test sets them. */
class UnresponsiveServerTest extends ServerTestBase {

    @ParameterizedTest(name = "supplied: {0}")
    @ValueSource(booleans = {false, true})
    void unresponsiveConnectionIsReplacedAndHoldIsKept(boolean supplied) throws Exception {
        TcpRelay relay = startRelay();
        LockClient locks = connect(hostAndPort(relay), supplied, LockOptions.defaults());
        Hold hold = locks.lock("a").acquire(WAIT_TIMEOUT);

        relay.silenceOpenConnections();

        locks.lock("b").acquire(WAIT_TIMEOUT).close();
        assertThat(hold.isValid()).isTrue();
        hold.close();
    }

    /** The client shuffles its server list, so two thirds of the clients try an unresponsive server first. */
    @Tag("slow")
    @ParameterizedTest(name = "supplied: {0}")
    @ValueSource(booleans = {false, true})
    void connectSkipsUnresponsiveServers(boolean supplied) {
        TcpRelay unresponsiveRelay = startRelay();
        unresponsiveRelay.cut();
        String servers = (hostAndPort(unresponsiveRelay) + ",").repeat(2) + server.hostAndPort();

        assertThat(runConcurrently(8, () -> connect(servers, supplied, LockOptions.defaults())))
                .allSatisfy(client -> assertThat(client).succeedsWithin(Duration.ofMinutes(1)));
    }

    @Test
    void suppliedCuratorIsNotReconnectedWithoutClaims() throws Exception {
        TcpRelay relay = startRelay();
        CuratorFramework curator =
                startCurator(curatorBuilder(hostAndPort(relay)).sessionTimeoutMs(20_000));
        closeAfterTest(ZooKeeperLocks.connect(curator, root, OPTIONS.withStoreTimeout(Duration.ofSeconds(3))))
                .lock("a")
                .acquire(WAIT_TIMEOUT)
                .close();
        List<ConnectionState> changes = new CopyOnWriteArrayList<>();
        curator.getConnectionStateListenable().addListener((client, state) -> changes.add(state));

        relay.cut();

        await().during(Duration.ofSeconds(6)).until(() -> !changes.contains(ConnectionState.SUSPENDED));
        relay.heal();
    }

    @Test
    void slowApplicationCallbackDoesNotCauseReconnect() throws Exception {
        CuratorFramework curator =
                startCurator(curatorBuilder(server.hostAndPort()).sessionTimeoutMs(16_000));
        Hold hold = closeAfterTest(ZooKeeperLocks.connect(curator, root, OPTIONS))
                .lock("a")
                .acquire(WAIT_TIMEOUT);
        ZooKeeper handle = curator.getZookeeperClient().getZooKeeper();
        List<KeeperState> events = new CopyOnWriteArrayList<>();
        handle.exists(root, event -> events.add(event.getState()));
        CompletableFuture<Boolean> resume = new CompletableFuture<>();
        closeAfterTest(() -> resume.complete(true));

        handle.sync("/", (code, path, context) -> resume.join(), null);

        // A heartbeat is due within 1.4 s, and is given 2.5 s.
        Thread.sleep(5_000);
        resume.complete(true);

        CompletableFuture<Boolean> eventsDelivered = new CompletableFuture<>();
        handle.sync("/", (code, path, context) -> eventsDelivered.complete(true), null);
        assertThat(eventsDelivered).succeedsWithin(WAIT_TIMEOUT);
        assertThat(events).doesNotContain(KeeperState.Disconnected);
        hold.close();
    }

    @Tag("slow")
    @Test
    void highLatencyDoesNotCauseRepeatedReconnects() throws Exception {
        TcpRelay relay = startRelay();
        LockClient locks = closeAfterTest(Locks.connect(urlVia(relay), OPTIONS.withLease(Duration.ofSeconds(16))));
        relay.delay(Duration.ofMillis(1_400));

        List<Hold> holds = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            holds.add(locks.lock("a" + i).acquire(WAIT_TIMEOUT));
        }

        assertThat(holds).allMatch(Hold::isValid);
        relay.delay(Duration.ZERO);
    }
}
