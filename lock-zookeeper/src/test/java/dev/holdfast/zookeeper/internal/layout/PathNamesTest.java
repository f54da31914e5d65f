package dev.holdfast.zookeeper.internal.layout;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import dev.holdfast.zookeeper.internal.ServerTestBase;
import java.util.Arrays;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.zookeeper.ZooDefs.Perms;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Names that are the paths of Curator's mutexes. */
class PathNamesTest extends ServerTestBase {

    @ParameterizedTest
    @ValueSource(strings = {"", "/orders/42", "/100%/.hidden/@me", "/票 1/a%2Fb"})
    void lockAndMutexExcludeEachOtherOnAnyPath(String underRoot) throws Exception {
        CuratorFramework curator = startCurator();
        String path = root + underRoot;

        assertExcludeEachOther(closeAfterTest(ZooKeeperLocks.connectByPath(curator, OPTIONS)), path, curator, path);
        String noRoot = "zookeeper://" + server.hostAndPort() + "?names=paths";
        assertExcludeEachOther(closeAfterTest(Locks.connect(noRoot, OPTIONS)), path, curator, path);
    }

    @Test
    void pathIsNormalizedAndResolvedAgainstNamespaceOrRoot() throws Exception {
        CuratorFramework nonDefaultCurator = startCurator(nonDefaultCuratorBuilder(server.hostAndPort()));
        CuratorFramework plain =
                startCurator(curatorBuilder(server.hostAndPort()).namespace(nonDefaultCurator.getNamespace()));

        assertExcludeEachOther(
                closeAfterTest(ZooKeeperLocks.connectByPath(nonDefaultCurator)), "/orders/42", plain, "/orders/42");
        for (String name : List.of("orders/42", "/orders//42/")) {
            assertExcludeEachOther(connectByPath(), name, plain, "/orders/42");
        }
    }

    @Test
    void nestedPathsAreDistinctLocksAndAreListed() throws Exception {
        LockClient locks = connectByPath();
        for (String name : List.of("/a/b/c", "/a", "/a/b", "/ab", "/x/y")) {
            closeAfterTest(locks.lock(name).tryAcquire().orElseThrow());
        }
        observer.create()
                .withACL(Arrays.asList(createDigestAcl("other:1", Perms.ALL)))
                .forPath(root + "/a/private");

        assertThat(locks.admin().list("", 10))
                .map(LockInfo::name)
                .containsExactlyInAnyOrder("/a", "/a/b", "/a/b/c", "/ab", "/x/y");
        assertThat(locks.admin().list("/a/", 10)).map(LockInfo::name).containsExactlyInAnyOrder("/a/b", "/a/b/c");
        assertThat(locks.admin().list("x", 10)).map(LockInfo::name).containsExactly("x/y");
        assertThat(locks.admin().list("/a", 2)).hasSize(2);
        assertThat(locks.admin().check().warnings()).isEmpty();
    }

    @Test
    void singleSegmentPathIsSameLockAsEncodedName() throws Exception {
        closeAfterTest(connectClient().lock("orders:42").acquire(WAIT_TIMEOUT));

        assertThat(connectByPath().lock("/orders:42").tryAcquire()).isEmpty();
    }

    @Test
    void closeDeletesAncestorContainers() throws Exception {
        LockClient locks = connectByPath();
        locks.lock("/users/42/profile").acquire(WAIT_TIMEOUT).close();

        locks.close();

        assertThat(observer.getChildren().forPath(root)).isEmpty();
    }

    @Test
    void invalidPathNamespaceOrOptionIsRejected() {
        LockClient locks = connectByPath();

        for (String name : List.of("/", "/a/../b", "/🔒", "/a/x-lock-0000000001")) {
            assertThatThrownBy(locks.lock(name)::lock)
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("names are ZooKeeper paths");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ZooKeeperLocks.connectByPath(observer, OPTIONS.withNamespace("n")))
                .withMessageContaining("no namespace");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Locks.connect(url() + "?names=path"))
                .withMessageContaining("encoded or paths");
    }

    private LockClient connectByPath() {
        return closeAfterTest(Locks.connect(url() + "?names=paths", OPTIONS));
    }

    private static void assertExcludeEachOther(LockClient locks, String name, CuratorFramework curator, String path)
            throws Exception {
        InterProcessMutex mutex = new InterProcessMutex(curator, path);
        Hold hold = locks.fairLock(name).acquire(WAIT_TIMEOUT);
        assertThat(mutex.acquire(100, MILLISECONDS)).isFalse();
        hold.close();

        assertThat(mutex.acquire(30, SECONDS)).isTrue();
        assertThat(locks.lock(name).tryAcquire()).isEmpty();
        assertThat(locks.admin().inspect(name).holders()).hasSize(1);
        mutex.release();
    }
}
