package dev.holdfast.zookeeper.internal.queue;

import static dev.holdfast.spi.ClaimStatus.State.BUSY;
import static dev.holdfast.spi.ClaimStatus.State.FAILED;
import static dev.holdfast.spi.ClaimStatus.State.HELD;
import static dev.holdfast.spi.ClaimStatus.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.tck.TcpRelay;
import dev.holdfast.zookeeper.internal.ServerTestBase;
import dev.holdfast.zookeeper.internal.TestStore;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.junit.jupiter.api.Test;

/** Claims and releases that share transactions. */
class BatchTest extends ServerTestBase {

    @Test
    void claimAllOnFreeLocksUsesTransactionZxidAsToken() throws Exception {
        TestStore store = openStore();
        List<Claim> claims =
                IntStream.range(0, 250).mapToObj(i -> claim("c" + i, "n" + i)).toList();

        List<ClaimStatus> results = store.spi.claimAll(claims);

        assertThat(results).map(ClaimStatus::state).containsOnly(HELD);
        assertThat(results.stream().map(ClaimStatus::token).distinct()).hasSize(3);
        for (int i : List.of(0, 99, 100, 249)) {
            String node = root + "/n" + i + "/" + listChildren("n" + i).get(0);
            assertThat(node).contains("/c" + i + "-write-lock-");
            assertThat(observer.checkExists().forPath(node).getCzxid())
                    .isEqualTo(results.get(i).token());
        }
        assertThat(store.spi.releaseAll(claims))
                .allMatch(status -> !status.wasAbsent() && status.failure().isEmpty());
        assertThat(store.spi.list("", 10)).isEmpty();
    }

    @Test
    void claimAllReturnsStatusPerClaimAndDistinctTokensPerLock() throws Exception {
        TestStore otherClient = openStore();
        otherClient.spi.claimAll(List.of(claim("r1", "taken"), claim("r2", "tried")));
        TestStore store = openStore();

        List<ClaimStatus> results = store.spi.claimAll(List.of(
                claim("c1", "twice"),
                claim("c2", "taken"),
                claim("c3", "tried").withoutWaiting(),
                claim("c4", "twice"),
                claim("c5", "free")));

        assertThat(results).map(ClaimStatus::state).containsExactly(HELD, WAITING, BUSY, WAITING, HELD);
        assertThat(listChildren("tried")).hasSize(1);
        store.spi.release("twice", "c1");
        otherClient.spi.release("taken", "r1");
        await().until(() -> store.grants.keySet().containsAll(List.of("c2", "c4")));
        assertThat(store.grants.get("c4")).isGreaterThan(results.get(0).token());
    }

    @Test
    void forbiddenOrDeletedLockDoesNotFailRestOfBatch() throws Exception {
        TestStore store = closeAfterTest(TestStore.open(url(), OPTIONS.withNamespace("n")));
        List<Claim> first = List.of(claim("a1", "a"), claim("b1", "b"), claim("c1", "c"));
        assertThat(store.spi.claimAll(first)).map(ClaimStatus::state).containsOnly(HELD);
        observer.delete().deletingChildrenIfNeeded().forPath(root + "/@n/a");
        observer.setACL()
                .withACL(Arrays.asList(new ACL(Perms.READ, Ids.ANYONE_ID_UNSAFE)))
                .forPath(root + "/@n/b");

        List<ReleaseStatus> releases = store.spi.releaseAll(first);
        List<ClaimStatus> results = store.spi.claimAll(List.of(claim("a2", "a"), claim("b2", "b"), claim("c2", "c")));

        assertThat(releases).map(ReleaseStatus::wasAbsent).containsExactly(true, false, false);
        assertThat(releases).map(status -> status.failure().isPresent()).containsExactly(false, true, false);
        assertThat(results).map(ClaimStatus::state).containsExactly(HELD, FAILED, HELD);
    }

    @Test
    void unreadableClaimDoesNotFailRestOfRenewal() throws Exception {
        TestStore store = openStore();
        List<Claim> claims = List.of(claim("a1", "a"), claim("b1", "b"));
        store.spi.claimAll(claims);
        observer.setACL()
                .withACL(Arrays.asList(new ACL(Perms.ADMIN, Ids.ANYONE_ID_UNSAFE)))
                .forPath(root + "/a/" + listChildren("a").get(0));

        assertThat(store.spi.renew(claims)).map(ClaimStatus::state).containsExactly(FAILED, HELD);
    }

    @Test
    void lostTransactionReplyLeavesNoOrphans() throws Exception {
        TcpRelay relay = startRelay();
        TestStore store = closeAfterTest(TestStore.open(urlVia(relay), OPTIONS.withLease(Duration.ofMinutes(5))));
        // Recently used locks need no existence check, so the dropped reply is the transaction's.
        store.spi.claimAll(List.of(claim("a0", "a"), claim("b0", "b")));
        relay.dropReplies();
        store.timeout = Duration.ofSeconds(1);

        assertThat(store.spi.claimAll(List.of(claim("c1", "a"), claim("c2", "b"))))
                .map(ClaimStatus::state)
                .containsExactly(FAILED, FAILED);
        store.timeout = OPTIONS.storeTimeout();
        await().until(() -> listChildren("a").size() + listChildren("b").size() == 4);
        relay.heal();

        await().until(() -> listChildren("a").size() == 1 && listChildren("b").size() == 1);
        assertThat(store.renew(claim("a0", "a"))).isEqualTo(HELD);
    }

    private static Claim claim(String id, String name) {
        return Claim.of(id, name, LockMode.EXCLUSIVE, WAIT_TIMEOUT, "web-3");
    }
}
