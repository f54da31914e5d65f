package dev.holdfast.zookeeper.internal;

import static dev.holdfast.zookeeper.internal.TestStore.writer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.StoreReport;
import dev.holdfast.tck.TcpRelay;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.Version;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectTest extends ServerTestBase {

    @Test
    void rootIsNormalized() throws Exception {
        closeAfterTest(connectClient().lock("a").acquire(WAIT_TIMEOUT));
        CuratorFramework curator = startCurator();

        List<LockClient> others = List.of(
                closeAfterTest(Locks.connect(" ZooKeeper:// " + server.hostAndPort() + " " + root + "/ ", OPTIONS)),
                closeAfterTest(ZooKeeperLocks.connect(curator, " " + root.substring(1) + "/ ", OPTIONS)),
                closeAfterTest(ZooKeeperLocks.connect(
                        startCurator(curatorBuilder(server.hostAndPort()).namespace(root.substring(1))), "/", OPTIONS)),
                closeAfterTest(ZooKeeperLocks.connect(curator, root)));

        assertThat(others)
                .allSatisfy(other -> assertThat(other.lock("a").tryAcquire()).isEmpty());
    }

    @Test
    void urlWithoutRootUsesDefaultRoot() throws Exception {
        closeAfterTest(closeAfterTest(Locks.connect("zookeeper://" + server.hostAndPort(), OPTIONS))
                .lock("a")
                .acquire(WAIT_TIMEOUT));

        assertThat(observer.getChildren().forPath("/holdfast/a")).hasSize(1);
    }

    @Test
    void nestedRootIsCreatedUnderCuratorChroot() throws Exception {
        observer.create().forPath(root);
        CuratorFramework curator = startCurator(curatorBuilder(server.hostAndPort() + root));
        TestStore store = closeAfterTest(new TestStore(ZooKeeperProvider.createFactory(curator, "/x/y"), OPTIONS));
        store.claim(writer("w1"));
        store.claim(writer("w2"));

        store.release("w1");

        await().until(() -> store.grants.containsKey("w2"));
        assertThat(listChildren("x/y/a")).hasSize(1);
    }

    @Test
    void invalidUrlOrRootIsRejectedWithCause() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Locks.connect(url() + "?session=3s"))
                .withMessageContaining("unknown option \"session\"");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Locks.connect(url() + "/../x"))
                .withMessageContaining("not a legal ZooKeeper path");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Locks.connect(url().replace("//", "//app@")))
                .withMessageContaining("a user and a password");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ZooKeeperLocks.connect(observer, "/"))
                .withMessageContaining("a node of their own");
    }

    @Test
    void connectRejectsUnstartedCurator() {
        CuratorFramework latent =
                closeAfterTest(curatorBuilder(server.hostAndPort()).build());

        assertThatThrownBy(() -> ZooKeeperLocks.connect(latent, root))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("has not been started");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void connectToUnreachableServerFailsBeforeSessionTimeoutWithAddress(boolean silent) {
        TcpRelay relay = startRelay();
        if (silent) {
            relay.cut();
        } else {
            relay.refuse();
        }
        long start = System.nanoTime();

        assertThatThrownBy(() -> Locks.connect(urlVia(relay) + "?store-timeout=1s&lease=2m"))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("ZooKeeper at " + hostAndPort(relay));
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(15));
    }

    @Test
    void connectTimeoutLimitsWaitForUnresponsiveServer() {
        TcpRelay relay = startRelay();
        relay.cut();

        assertThatThrownBy(() -> Locks.connect(urlVia(relay) + "?connect-timeout=1s&store-timeout=1m&lease=10m"))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("did not answer within 1000 ms (connect-timeout)");
    }

    @Test
    void connectSkipsServersThatRefuseConnections() throws Exception {
        TcpRelay down = startRelay();
        down.refuse();
        String url = "zookeeper://" + (hostAndPort(down) + ",").repeat(3) + server.hostAndPort() + root;

        assertThat(closeAfterTest(closeAfterTest(Locks.connect(url, OPTIONS))
                                .lock("a")
                                .acquire(WAIT_TIMEOUT))
                        .isValid())
                .isTrue();
    }

    @Test
    void validityIsTwoThirdsOfNegotiatedSessionTimeout() {
        TestStore store = closeAfterTest(TestStore.open(url(), OPTIONS.withLease(Duration.ofHours(1))));

        assertThat(store.spi.claim(writer("w1")).validFor()).isEqualTo(Duration.ofSeconds(400));
        assertThat(store.spi.warnings()).singleElement().asString().contains("600000 ms", "maxSessionTimeout");
    }

    @Test
    void checkReportsServerVersion() {
        StoreReport report = connectClient().admin().check();

        assertThat(report.server())
                .isEqualTo("ZooKeeper " + Version.getVersion().replaceAll("-.*", ""));
        assertThat(report.warnings()).isEmpty();
    }

    @Test
    void lockOnEventThreadFailsInsteadOfDeadlocking() throws Exception {
        CuratorFramework curator = startCurator();
        LockClient locks = closeAfterTest(ZooKeeperLocks.connect(curator, root, OPTIONS));
        FutureTask<Void> locking = new FutureTask<>(locks.lock("a")::lock, null);

        curator.checkExists().inBackground((client, event) -> locking.run()).forPath(root);

        assertThatThrownBy(() -> locking.get(WAIT_TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                .hasCauseInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("event thread");
        closeAfterTest(locks.lock("a").acquire(WAIT_TIMEOUT));
    }
}
