package dev.holdfast.zookeeper.internal.layout;

import static dev.holdfast.zookeeper.internal.TestStore.reader;
import static dev.holdfast.zookeeper.internal.TestStore.writer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.zookeeper.internal.ServerTestBase;
import dev.holdfast.zookeeper.internal.TestStore;
import java.time.Duration;
import java.util.Map;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.Test;

/** Pins version 1 of the layout. A change that fails here would let two releases hold one lock. */
class LayoutTest extends ServerTestBase {

    @Test
    void nodesMatchDocumentedLayout() throws Exception {
        TestStore store = openStore();
        long token = store.spi.claim(writer("w1")).token();
        store.claim(reader("r1"));
        store.spi.inspect("a");

        assertThat(observer.getChildren().forPath(root)).containsExactly("a");
        assertThat(listChildren("a")).containsExactlyInAnyOrder("w1-write-lock-0000000001", "r1-read-lock-0000000002");
        assertThat(readData("a/w1-write-lock-0000000001")).isEqualTo("write web-3");
        assertThat(readData("a/r1-read-lock-0000000002")).isEqualTo("read web-3");
        Stat node = observer.checkExists().forPath(root + "/a/w1-write-lock-0000000001");
        assertThat(node.getCzxid()).isEqualTo(token);
        assertThat(node.getEphemeralOwner()).isNotZero();

        store.spi.downgrade(writer("w1"));
        assertThat(readData("a/w1-write-lock-0000000001")).isEqualTo("read web-3");
    }

    @Test
    void namesAndNamespacesAreEncodedAsDocumented() throws Exception {
        LockClient locks = closeAfterTest(Locks.connect(url(), OPTIONS.withNamespace("eu/west")));
        Map<String, String> segments = Map.of(
                "orders:42", "orders:42",
                "a/b 100%", "a%2Fb 100%25",
                "..", "%2E.",
                "@me@", "%40me@",
                "票+é\n", "票+é%0A",
                "🔒", "%F0%9F%94%92");
        for (String name : segments.keySet()) {
            closeAfterTest(locks.lock(name).acquire(WAIT_TIMEOUT));
        }

        assertThat(listChildren("@eu%2Fwest")).containsExactlyInAnyOrderElementsOf(segments.values());
        assertThat(locks.admin().list("", 10)).map(LockInfo::name).hasSameElementsAs(segments.keySet());
        assertThat(connectClient().admin().list("", 10)).isEmpty();
    }

    @Test
    void rootCreatedByFirstReleaseIsUsedUnchanged() throws Exception {
        observer.create().creatingParentsIfNeeded().forPath(root + "/.layout", "1".getBytes(UTF_8));
        observer.create().forPath(root + "/.clock", new byte[0]);
        LockClient locks = connectClient();

        closeAfterTest(locks.lock("a").acquire(WAIT_TIMEOUT));

        assertThat(locks.admin().list("", 10)).map(LockInfo::name).containsExactly("a");
        assertThat(observer.getChildren().forPath(root)).containsExactlyInAnyOrder(".layout", ".clock", "a");
    }

    @Test
    void unknownLayoutVersionIsRejectedAndUnchanged() throws Exception {
        observer.create().creatingParentsIfNeeded().forPath(root + "/.layout", "2".getBytes(UTF_8));

        assertThatThrownBy(this::connectClient)
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("layout version 2");
        assertThat(observer.getChildren().forPath(root)).containsExactly(".layout");
    }

    @Test
    void deletedRootIsRecreatedAndTokensIncrease() throws Exception {
        TestStore store = closeAfterTest(TestStore.open(url(), OPTIONS.withNamespace("n")));
        long first = store.spi.claim(writer("w1")).token();

        observer.delete().deletingChildrenIfNeeded().forPath(root);

        assertThat(store.spi.claim(writer("w2")).token()).isGreaterThan(first);
        assertThat(store.renew(writer("w1"))).isEqualTo(ClaimStatus.State.GONE);
        assertThat(observer.checkExists().forPath(root)).isNotNull();
    }

    @Test
    void claimAgeUsesServerTimestamps() throws Exception {
        TestStore store = openStore();
        store.claim(writer("w1"));

        long before = observer.setData().forPath(root).getMtime();
        Duration age = store.spi.inspect("a").holders().get(0).age();
        long after = observer.setData().forPath(root).getMtime();

        long created = observer.checkExists()
                .forPath(root + "/a/w1-write-lock-0000000001")
                .getCtime();
        assertThat(age.toMillis()).isBetween(before - created, after - created);
    }
}
