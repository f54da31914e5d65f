package dev.holdfast.zookeeper.internal;

import static dev.holdfast.spi.ClaimStatus.State.GONE;
import static dev.holdfast.spi.ClaimStatus.State.HELD;
import static dev.holdfast.spi.ClaimStatus.State.WAITING;
import static dev.holdfast.zookeeper.internal.TestStore.writer;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Asserts the number of requests per operation, from the server's counter for the session. */
class RequestCountTest extends ServerTestBase {
    private ZooKeeper handle;
    private TestStore store;

    @BeforeEach
    void connect() throws Exception {
        // A session this long sends no heartbeat while a test counts.
        CuratorFramework curator =
                startCurator(curatorBuilder(server.hostAndPort()).sessionTimeoutMs(600_000));
        store = closeAfterTest(new TestStore(ZooKeeperProvider.createFactory(curator, root), OPTIONS));
        handle = curator.getZookeeperClient().getZooKeeper();
    }

    @Test
    void uncontendedClaimAndReleaseUseThreeRequests() throws Exception {
        // A non-claim child prevents the server from removing the lock's container during the test.
        observer.create().creatingParentsIfNeeded().forPath(root + "/a/keep");
        store.claim(writer("w1"));
        store.release("w1");

        assertThat(countRequests(() -> {
                    assertThat(store.claim(writer("w2"))).isEqualTo(HELD);
                    assertThat(store.release("w2")).isTrue();
                }))
                .isEqualTo(3);
    }

    @Test
    void claimAllAndReleaseAllSendHundredNodesPerRequest() throws Exception {
        List<Claim> claims = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            claims.add(Claim.of("c" + i, "n" + i, LockMode.EXCLUSIVE, WAIT_TIMEOUT, "web-3"));
        }

        assertThat(countRequests(() -> assertThat(store.spi.claimAll(claims)).allMatch(each -> each.state() == HELD)))
                .as("the root, and twice each a read, a transaction and a read")
                .isEqualTo(7);
        assertThat(countRequests(() -> store.spi.releaseAll(claims))).isEqualTo(2);
    }

    @Test
    void renewReadsHundredNodesPerRequest() throws Exception {
        List<Claim> claims = new ArrayList<>();
        List<ClaimStatus.State> expected = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            Claim claim = Claim.of("c" + i, "n" + i / 2, LockMode.EXCLUSIVE, WAIT_TIMEOUT, "web-3");
            store.claim(claim);
            claims.add(claim);
            expected.add(i % 2 == 0 ? HELD : WAITING);
        }
        assertThat(openStore().spi.release("n75", "c151")).isTrue();
        expected.set(151, GONE);

        long requests = countRequests(() ->
                assertThat(store.spi.renew(claims)).map(ClaimStatus::state).isEqualTo(expected));

        assertThat(requests)
                .as("a write, three reads, and the end of one watch")
                .isEqualTo(5);
    }

    @Test
    void listReadsShortQueuesInBulkAndLongQueuesSeparately() throws Exception {
        for (int i = 0; i < 80; i++) {
            store.claim(Claim.of("c" + i, "n" + i, LockMode.EXCLUSIVE, WAIT_TIMEOUT, "web-3"));
        }
        store.spi.release("n0", "c0");
        for (int i = 0; i < 20; i++) {
            store.claim(writer("w" + i));
        }
        assertThat(store.spi.inspect("a").waiters()).hasSize(19);

        long requests = countRequests(() -> assertThat(store.spi.list("", 100))
                .hasSize(80)
                .allSatisfy(
                        lock -> assertThat(lock.waiters()).hasSize(lock.name().equals("a") ? 19 : 0)));

        assertThat(requests)
                .as("a sync, two for the names, one for the lengths, two for the queues, the claims and the clock")
                .isEqualTo(8);
    }

    private long countRequests(Runnable calls) throws Exception {
        long before = readRequestNumber();
        calls.run();
        return readRequestNumber() - before - 1;
    }

    /** Makes one request and returns its number in the session. Pings have none. */
    private long readRequestNumber() throws Exception {
        handle.exists(root, false);
        Pattern line = Pattern.compile("sid=0x%x,.*lcxid=0x(\\p{XDigit}+)".formatted(handle.getSessionId()));
        Matcher session = line.matcher(server.sendCommand("cons"));
        assertThat(session.find()).isTrue();
        return Long.parseLong(session.group(1), 16);
    }
}
