package dev.holdfast.zookeeper.internal;

import static dev.holdfast.spi.ClaimStatus.State.GONE;
import static dev.holdfast.spi.ClaimStatus.State.HELD;
import static dev.holdfast.zookeeper.internal.TestStore.writer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.tck.TcpRelay;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Unless a test sets a short session, it outlasts {@code WAIT_TIMEOUT}, so only the store can have deleted a node. */
class FaultTest extends ServerTestBase {
    private static final LockOptions LONG_SESSION = OPTIONS.withLease(Duration.ofMinutes(5));

    private TcpRelay relay;

    @BeforeEach
    void setUpRelay() {
        relay = startRelay();
    }

    @Test
    void orphanOfLostCreateReplyIsDeletedWithoutRelease() throws Exception {
        TestStore store = closeAfterTest(TestStore.open(urlVia(relay), LONG_SESSION));
        relay.dropReplies();

        store.assertFailsTransiently(() -> store.claim(writer("w1")));
        await().until(() -> listChildren("a").size() == 1);
        relay.heal();

        await().until(() -> listChildren("a").isEmpty());
    }

    @Test
    void lateCreateDoesNotMakeNextClaimBusy() throws Exception {
        TestStore store = closeAfterTest(TestStore.open(urlVia(relay), LONG_SESSION));
        relay.cut();
        store.assertFailsTransiently(() -> store.claim(writer("w1")));

        relay.heal();

        assertThat(store.claim(writer("w2").withoutWaiting())).isEqualTo(HELD);
        assertThat(listChildren("a")).containsExactly("w2-write-lock-0000000002");
    }

    @Test
    void acquireSucceedsAfterLostCreateReply() throws Exception {
        LockClient locks = closeAfterTest(Locks.connect(urlVia(relay), OPTIONS.withLease(Duration.ofMinutes(5))));
        relay.dropReplies();
        CompletableFuture<Hold> waiter = locks.lock("a").acquireAsync(WAIT_TIMEOUT);
        await().until(() -> listChildren("a").size() == 1);
        List<String> unconfirmed = listChildren("a");

        relay.heal();

        assertThat(closeAfterTest(waiter.get()).isValid()).isTrue();
        assertThat(listChildren("a")).hasSize(1).doesNotContainAnyElementsOf(unconfirmed);
    }

    @Test
    void failedDeleteIsRetriedAfterCloseOnSuppliedCurator() throws Exception {
        CuratorFramework curator =
                startCurator(curatorBuilder(hostAndPort(relay)).sessionTimeoutMs(300_000));
        TestStore store = new TestStore(ZooKeeperProvider.createFactory(curator, root), LONG_SESSION);
        store.claim(writer("w1"));
        relay.refuse();
        store.assertFailsTransiently(() -> store.release("w1"));
        store.assertFailsTransiently(() -> store.spi.inspect("a"));
        store.close();
        assertThat(listChildren("a")).hasSize(1);

        relay.heal();

        await().until(() -> listChildren("a").isEmpty());
    }

    @Test
    void sessionExpiryLosesHoldAndClientOpensNewSession() throws Exception {
        LockClient locks = closeAfterTest(Locks.connect(urlVia(relay), OPTIONS.withLease(Duration.ofSeconds(4))));
        LockClient other = connectClient();
        Hold first = locks.lock("a").acquire(WAIT_TIMEOUT);

        relay.cut();
        Hold second = other.lock("a").acquire(WAIT_TIMEOUT);
        assertThat(first.isValid()).isFalse();
        assertThatThrownBy(first::close).isInstanceOf(LockLostException.class);
        CompletableFuture<Hold> third = locks.lock("a").acquireAsync(WAIT_TIMEOUT);
        relay.heal();
        await().until(() -> listChildren("a").size() == 2);
        second.close();

        assertThat(closeAfterTest(third.get()).token()).isGreaterThan(second.token());
    }

    @Test
    void nodeOfAbandonedSessionIsReportedGoneAndDeletedOnRelease() throws Exception {
        CuratorFramework curator =
                startCurator(curatorBuilder(hostAndPort(relay)).sessionTimeoutMs(300_000));
        TestStore store = closeAfterTest(new TestStore(ZooKeeperProvider.createFactory(curator, root), OPTIONS));
        store.claim(writer("w1"));

        // Curator does this after a long disconnect. Without the disconnect, closing the old handle could reach the
        // server.
        ZooKeeper old = curator.getZookeeperClient().getZooKeeper();
        relay.refuse();
        old.getTestable().injectSessionExpiration();
        await().until(() -> !old.equals(curator.getZookeeperClient().getZooKeeper()));
        relay.heal();
        await().until(() -> store.renewalRequests.contains("all")
                && curator.getZookeeperClient().isConnected());

        assertThat(store.renew(writer("w1"))).isEqualTo(GONE);
        assertThat(listChildren("a")).as("until the holder has been told").hasSize(1);
        store.release("w1");
        assertThat(listChildren("a")).isEmpty();
    }

    @Test
    void closingSuppliedCuratorInvalidatesHold() throws Exception {
        CuratorFramework curator =
                startCurator(curatorBuilder(server.hostAndPort()).sessionTimeoutMs(300_000));
        LockOptions options = LONG_SESSION.withStoreTimeout(Duration.ofSeconds(3));
        Hold hold = closeAfterTest(ZooKeeperLocks.connect(curator, root, options))
                .lock("a")
                .acquire(WAIT_TIMEOUT);

        curator.close();

        await().until(() -> !hold.isValid());
    }

    @Test
    void everyOperationTimesOutOnUnresponsiveServer() throws Exception {
        TestStore store = TestStore.open(urlVia(relay), LONG_SESSION);
        store.claim(writer("w1"));
        store.claim(writer("w2"));
        relay.cut();
        store.assertFailsTransiently(
                () -> store.claim(writer("w3")),
                () -> store.renew(writer("w1")),
                () -> store.spi.downgrade(writer("w1")),
                () -> store.release("w2"),
                () -> store.release("unknown"),
                () -> store.spi.inspect("a"),
                () -> store.spi.list("", 1),
                store.spi::warnings);

        store.timeout = Duration.ofSeconds(1);
        assertThat(CompletableFuture.runAsync(store::close, task -> new Thread(task).start()))
                .succeedsWithin(WAIT_TIMEOUT);
    }
}
