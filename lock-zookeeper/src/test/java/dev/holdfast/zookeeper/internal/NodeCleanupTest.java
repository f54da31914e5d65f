package dev.holdfast.zookeeper.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockMode;
import dev.holdfast.Locks;
import dev.holdfast.spi.Claim;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.zookeeper.ZKUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests which nodes a client leaves behind. */
class NodeCleanupTest extends ServerTestBase {

    @ParameterizedTest(name = "supplied: {0}")
    @ValueSource(booleans = {false, true})
    void adminOnlyClientCreatesNoNodes(boolean supplied) throws Exception {
        LockClient adminClient = connect(server.hostAndPort(), supplied, OPTIONS.withAdminOnly());

        assertThat(adminClient.admin().list("", 10)).isEmpty();
        assertThat(adminClient.admin().inspect("a").holders()).isEmpty();
        assertThat(adminClient.admin().forceRelease("a", "x")).isFalse();

        assertThat(observer.checkExists().forPath(root)).isNull();
    }

    @Test
    void inspectAndListLeaveNodesUnchanged() throws Exception {
        LockClient locks = connectClient();
        closeAfterTest(locks.lock("a").acquire(WAIT_TIMEOUT));
        List<String> before = listTree();

        assertThat(locks.admin().list("", 10)).hasSize(1);
        assertThat(locks.admin().inspect("a").holders()).hasSize(1);
        assertThat(locks.admin().inspect("b").holders()).isEmpty();

        assertThat(listTree()).isEqualTo(before);
    }

    @ParameterizedTest(name = "supplied: {0}")
    @ValueSource(booleans = {false, true})
    void mutexIsAcquirableAfterItsPathWasUsedAsRoot(boolean supplied) throws Exception {
        InterProcessMutex mutex = new InterProcessMutex(startCurator(), root);
        LockClient locks = connect(server.hostAndPort(), supplied, OPTIONS);
        try (Hold hold = locks.lock("-sorts-first").acquire(WAIT_TIMEOUT)) {
            assertThat(locks.admin().inspect(hold.name()).holders()).hasSize(1);
        }

        locks.close();

        assertThat(mutex.acquire(15, SECONDS)).isTrue();
        assertThat(connectClient().admin().check().warnings())
                .singleElement()
                .asString()
                .contains("Curator mutex", "parent");
    }

    /** This server has no container manager, so only the client can delete a container. */
    @Test
    void sweeperBoundsIdleContainersAndKeepsForeignNodes(@TempDir Path directory) throws Exception {
        InProcessServer local =
                closeAfterTest(InProcessServer.start(directory, server.address().getHostString()));
        startCurator(curatorBuilder(local.hostAndPort()))
                .create()
                .creatingParentsIfNeeded()
                .forPath(root + "/n0");
        TestStore store = TestStore.open(local.url(root), OPTIONS);
        AtomicInteger next = new AtomicInteger();

        for (var worker : runConcurrently(32, () -> {
            for (int i = next.getAndIncrement(); i < 5_000; i = next.getAndIncrement()) {
                store.claim(Claim.of("c" + i, "n" + i, LockMode.EXCLUSIVE, WAIT_TIMEOUT, "web-3"));
                store.spi.release("n" + i, "c" + i);
            }
            return true;
        })) {
            worker.get();
        }

        await().untilAsserted(() -> assertThat(
                        local.getDataTree().getNode(root).getChildren().size())
                .isLessThanOrEqualTo(4_096 + 1));
        store.close();
        assertThat(local.getDataTree().getNode(root).getChildren()).containsExactly("n0");
    }

    @Test
    void sweeperKeepsNodeThatReplacedIdleContainer() throws Exception {
        LockClient locks = closeAfterTest(Locks.connect(url() + "?names=paths", OPTIONS));
        locks.lock("/settings").acquire(WAIT_TIMEOUT).close();
        // The server does this within a minute.
        observer.delete().quietly().forPath(root + "/settings");
        observer.create().forPath(root + "/settings", "precious".getBytes(UTF_8));

        locks.close();

        assertThat(readData("settings")).isEqualTo("precious");
    }

    private List<String> listTree() throws Exception {
        return ZKUtil.listSubTreeBFS(observer.getZookeeperClient().getZooKeeper(), root);
    }
}
