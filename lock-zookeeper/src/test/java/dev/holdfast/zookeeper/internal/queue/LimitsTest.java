package dev.holdfast.zookeeper.internal.queue;

import static dev.holdfast.spi.ClaimStatus.State.HELD;
import static dev.holdfast.spi.ClaimStatus.State.WAITING;
import static dev.holdfast.zookeeper.internal.TestStore.writer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockMode;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.StoreException;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import dev.holdfast.zookeeper.internal.InProcessServer;
import dev.holdfast.zookeeper.internal.ServerTestBase;
import dev.holdfast.zookeeper.internal.TestStore;
import dev.holdfast.zookeeper.internal.ZooKeeperProvider;
import dev.holdfast.zookeeper.internal.layout.Contender;
import dev.holdfast.zookeeper.internal.session.Session;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.client.ZKClientConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LimitsTest extends ServerTestBase {

    @Test
    void clientRenewsTenThousandHolds() throws Exception {
        LockClient locks = closeAfterTest(Locks.connect(url(), OPTIONS.withLease(Duration.ofSeconds(15))));
        ExecutorService threads = Executors.newFixedThreadPool(16);
        closeAfterTest(threads::shutdownNow);
        List<Callable<Hold>> acquires = IntStream.range(0, 10_000)
                .<Callable<Hold>>mapToObj(i -> () -> locks.lock("orders:" + i).acquire(WAIT_TIMEOUT))
                .toList();
        List<Hold> holds = new ArrayList<>();
        for (Future<Hold> hold : threads.invokeAll(acquires)) {
            holds.add(hold.get());
        }

        await().during(Duration.ofSeconds(10)).until(() -> holds.stream().allMatch(Hold::isValid));

        assertThat(locks.admin().list("orders:", 20_000)).hasSize(10_000);
        for (Future<Object> release : threads.invokeAll(
                holds.stream().map(hold -> Executors.callable(hold::close)).toList())) {
            release.get();
        }
    }

    @Test
    void fullQueueRejectsNewClaimAndKeepsExistingClaims() throws Exception {
        CuratorFramework curator = startCurator();
        TestStore store = closeAfterTest(new TestStore(ZooKeeperProvider.createFactory(curator, root), OPTIONS));
        store.claim(writer("first"));
        Op longestName = Op.create(
                root + "/a/" + Contender.formatPrefix("x".repeat(40), LockMode.EXCLUSIVE),
                new byte[0],
                ZooDefs.Ids.OPEN_ACL_UNSAFE,
                CreateMode.PERSISTENT_SEQUENTIAL);
        for (int remaining = ClaimBatch.MAX_QUEUE_LENGTH - 2; remaining > 0; remaining -= 500) {
            curator.getZookeeperClient()
                    .getZooKeeper()
                    .multi(Collections.nCopies(Math.min(remaining, 500), longestName));
        }
        assertThat(store.claim(writer("last"))).isEqualTo(WAITING);

        assertThatThrownBy(() -> store.claim(writer("over")))
                .isInstanceOfSatisfying(
                        StoreException.class, e -> assertThat(e.isTransient()).isFalse())
                .hasMessageContaining("has 10000 claims already");

        await().until(() ->
                observer.checkExists().forPath(root + "/a").getNumChildren() == ClaimBatch.MAX_QUEUE_LENGTH);
        assertThat(store.renew(writer("first"))).isEqualTo(HELD);
        assertThat(store.renew(writer("last"))).isEqualTo(WAITING);
    }

    @Test
    void claimIsRejectedAtSessionPathByteLimit() {
        TestStore store = openStore();
        List<Claim> claims = new ArrayList<>();

        Throwable failure = catchThrowable(() -> {
            for (int i = 0; i < 1_100; i++) {
                Claim claim = Claim.of("c" + i, "/".repeat(508) + i, LockMode.EXCLUSIVE, WAIT_TIMEOUT, "web-3");
                store.claim(claim);
                claims.add(claim);
            }
        });

        assertThat(failure).isInstanceOf(StoreException.class).hasMessageContaining("1500000 bytes");
        assertThat(claims).hasSizeGreaterThan(900);
        assertThat(store.spi.renew(claims.subList(0, 500))).allMatch(status -> status.state() == HELD);
        assertThat(store.spi.list("", 3)).as("a listing of over 1 MiB").hasSize(3);
        store.spi.release(claims.get(0).name(), claims.get(0).id());
        store.spi.release(claims.get(1).name(), claims.get(1).id());
        assertThat(store.claim(writer("w1"))).isEqualTo(HELD);
    }

    @Test
    void listIsRejectedAboveJuteMaxBuffer() throws Exception {
        ZKClientConfig small = new ZKClientConfig();
        small.setProperty(ZKClientConfig.JUTE_MAXBUFFER, "1024");
        LockClient locks = closeAfterTest(ZooKeeperLocks.connect(
                startCurator(curatorBuilder(server.hostAndPort()).zkClientConfig(small)), root, OPTIONS));
        LockClient holder = connectClient();
        for (int i = 0; i < 20; i++) {
            closeAfterTest(holder.lock("a" + i).acquire(WAIT_TIMEOUT));
        }

        assertThatThrownBy(() -> locks.admin().list("", 1))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("jute.maxbuffer");
    }

    @Test
    void serverRemovesIdleAndUnusedContainers(@TempDir Path directory) throws Exception {
        InProcessServer local =
                closeAfterTest(InProcessServer.start(directory, server.address().getHostString()));
        TestStore store = closeAfterTest(TestStore.open(local.url(root), OPTIONS.withNamespace("n")));
        CuratorFramework curator = startCurator(curatorBuilder(local.hostAndPort()));
        Session session = new Session(curator.getZookeeperClient().getZooKeeper(), local.hostAndPort());
        long first = store.spi.claim(writer("w1")).token();
        session.createContainer(root + "/@n/unused", ZooDefs.Ids.OPEN_ACL_UNSAFE)
                .get()
                .getOrThrow();
        store.release("w1");

        await().until(() -> {
            local.removeIdleContainers();
            return curator.getChildren().forPath(root).isEmpty();
        });

        assertThat(store.spi.claim(writer("w2")).token()).isGreaterThan(first);
    }

    @Test
    void sequenceOverflowDrainsQueueAndResetsSequence(@TempDir Path directory) throws Exception {
        InProcessServer local =
                closeAfterTest(InProcessServer.start(directory, server.address().getHostString()));
        TestStore store = closeAfterTest(TestStore.open(local.url(root), OPTIONS));
        store.claim(writer("w1"));
        local.getDataTree().setCversionPzxid(root + "/a", Integer.MAX_VALUE - 1, local.getZxid());

        assertThat(store.claim(writer("w2"))).isEqualTo(WAITING);
        assertThatThrownBy(() -> store.claim(writer("w3"))).hasMessageContaining("sequence numbers");
        store.release("w1");
        await().until(() -> store.grants.containsKey("w2"));
        assertThatThrownBy(() -> store.claim(writer("w4"))).hasMessageContaining("sequence numbers");
        store.release("w2");

        assertThat(store.spi.claim(writer("w5")).token()).isGreaterThan(store.grants.get("w2"));
        assertThat(store.claim(writer("w6"))).isEqualTo(WAITING);
    }
}
