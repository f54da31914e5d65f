package dev.holdfast.zookeeper.internal.queue;

import static dev.holdfast.spi.ClaimStatus.State.BUSY;
import static dev.holdfast.spi.ClaimStatus.State.GONE;
import static dev.holdfast.spi.ClaimStatus.State.HELD;
import static dev.holdfast.spi.ClaimStatus.State.WAITING;
import static dev.holdfast.zookeeper.internal.TestStore.reader;
import static dev.holdfast.zookeeper.internal.TestStore.writer;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.ClaimInfo;
import dev.holdfast.zookeeper.internal.ServerTestBase;
import dev.holdfast.zookeeper.internal.TestStore;
import dev.holdfast.zookeeper.internal.ZooKeeperProvider;
import java.util.List;
import java.util.Set;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.locks.Revoker;
import org.junit.jupiter.api.Test;

/** Nothing polls here, so each grant comes from a watch. The server itself says which nodes are watched. */
class WatchTest extends ServerTestBase {

    @Test
    void eachWaiterWatchesOnlyItsBlocker() {
        TestStore store = openStore();
        List.of(writer("w1"), reader("r2"), reader("r3"), writer("w4"), writer("w5"))
                .forEach(store::claim);
        awaitWatchesOn("w1", "r3", "w4");

        store.release("w1");
        await().until(() -> store.grants.keySet().equals(Set.of("r2", "r3")));
        store.release("r3");
        awaitWatchesOn("r2", "w4");
        store.release("w4");
        awaitWatchesOn("r2");
        assertThat(store.grants).containsOnlyKeys("r2", "r3");

        store.release("r2");
        await().until(() -> store.grants.containsKey("w5"));
        awaitWatchesOn();
    }

    @Test
    void watchIsRemovedWithLastWaiterAndNonWaitingClaimSetsNone() throws Exception {
        openStore().claim(writer("w1"));
        TestStore store = openStore();
        store.claim(reader("r2"));
        store.claim(reader("r3"));

        store.release("r2");
        assertThat(store.claim(writer("t4").withoutWaiting())).isEqualTo(BUSY);
        assertThat(listWatchedClaims()).containsExactly("w1");

        store.release("r3");
        assertThat(store.claim(reader("t5").withoutWaiting())).isEqualTo(BUSY);
        assertThat(listWatchedClaims()).isEmpty();
        assertThat(listChildren("a")).hasSize(1);
    }

    @Test
    void closingOneStoreKeepsWatchOfAnotherOnSameSession() {
        CuratorFramework curator = startCurator();
        TestStore holder = openStore();
        TestStore closedStore = new TestStore(ZooKeeperProvider.createFactory(curator, root), OPTIONS);
        TestStore remainingStore =
                closeAfterTest(new TestStore(ZooKeeperProvider.createFactory(curator, root), OPTIONS));
        holder.claim(writer("w1"));
        closedStore.claim(reader("r2"));
        remainingStore.claim(reader("r3"));

        closedStore.close();
        await().until(() -> listChildren("a").size() == 2);
        holder.release("w1");

        await().until(() -> remainingStore.grants.containsKey("r3"));
    }

    @Test
    void downgradeGrantsReadersAndKeepsQueuePositionAndToken() {
        TestStore holder = openStore();
        TestStore others = openStore();
        long token = holder.spi.claim(writer("w1")).token();
        others.claim(reader("r2"));

        holder.spi.downgrade(writer("w1"));

        await().until(() -> others.grants.containsKey("r2"));
        assertThat(others.claim(reader("r3").withoutWaiting())).isEqualTo(HELD);
        assertThat(others.claim(writer("w4"))).isEqualTo(WAITING);
        assertThat(others.spi.inspect("a").holders()).map(ClaimInfo::id).containsExactly("w1", "r2", "r3");
        awaitWatchesOn("r3");
        others.release("r2");
        others.release("r3");
        awaitWatchesOn("w1");
        assertThat(others.renew(writer("w4"))).isEqualTo(WAITING);
        assertThat(holder.spi.renew(List.of(writer("w1"))).get(0).token()).isEqualTo(token);
    }

    @Test
    void foreignWriteToHolderNodeGrantsNothing() throws Exception {
        TestStore store = openStore();
        store.claim(writer("w1"));
        store.claim(reader("r2"));

        Revoker.attemptRevoke(observer, root + "/a/w1-write-lock-0000000001");

        awaitWatchesOn("w1");
        assertThat(store.renew(reader("r2"))).isEqualTo(WAITING);
        assertThat(store.grants).isEmpty();
    }

    @Test
    void forceReleasedWaiterIsNotGranted() {
        TestStore store = openStore();
        store.claim(writer("w1"));
        store.claim(writer("w2"));

        assertThat(openStore().release("w2")).isTrue();
        store.release("w1");

        await().until(() -> store.renewalRequests.contains("w2"));
        assertThat(store.grants).isEmpty();
        assertThat(store.renew(writer("w2"))).isEqualTo(GONE);
    }

    @Test
    void renewGrantsClaimAfterMissedWatchEvent() {
        CuratorFramework curator =
                startCurator(curatorBuilder(server.hostAndPort()).zookeeperFactory(WatchDroppingZooKeeper::new));
        TestStore store = closeAfterTest(new TestStore(ZooKeeperProvider.createFactory(curator, root), OPTIONS));
        TestStore holder = openStore();
        holder.claim(writer("w1"));
        store.claim(reader("r2"));
        store.claim(writer("w3"));
        assertThat(store.renew(reader("r2"))).isEqualTo(WAITING);

        holder.spi.downgrade(writer("w1"));
        assertThat(store.renew(reader("r2"))).isEqualTo(HELD);
        store.release("r2");
        assertThat(store.renew(writer("w3"))).isEqualTo(WAITING);
        awaitWatchesOn("w1");
        holder.release("w1");

        assertThat(store.renew(writer("w3"))).isEqualTo(HELD);
        assertThat(store.grants).isEmpty();
    }

    private void awaitWatchesOn(String... ids) {
        await().untilAsserted(() -> assertThat(listWatchedClaims()).containsExactlyInAnyOrder(ids));
    }

    /** Returns the ids of the claims that are watched, and the whole path of any other node that is. */
    private List<String> listWatchedClaims() {
        return server.sendCommand("wchp")
                .lines()
                .filter(path -> (path + "/").startsWith(root + "/"))
                .map(path -> path.replaceAll(".*/(\\w+)-(read|write)-lock-\\d+", "$1"))
                .toList();
    }
}
