package dev.holdfast.zookeeper.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AclTest extends ServerTestBase {

    @Test
    void newRootAndDescendantsAreRestrictedToUrlUser() throws Exception {
        LockClient locks = connectAs("app:p%40ss:word");
        closeAfterTest(locks.lock("a").acquire(WAIT_TIMEOUT));
        assertThat(locks.admin().inspect("a").holders()).hasSize(1);
        assertThat(locks.admin().check().warnings()).isEmpty();

        assertEveryNodeHas(startCuratorAs("app:p@ss:word"), root, createDigestAcl("app:p@ss:word", Perms.ALL));
    }

    @Test
    void connectWithWrongOrMissingPasswordFailsWithoutLeakingIt() {
        connectAs("app:right");

        Throwable wrong = catchThrowable(() -> connectAs("app:hunter2"));

        assertThat(wrong).isInstanceOf(LockUnavailableException.class).hasMessageContainingAll(root, "password");
        assertThat(Throwables.getStackTrace(wrong)).doesNotContain("hunter2");
        assertThatThrownBy(this::connectClient)
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("password");
    }

    @Test
    void usersInRootAclShareLocks() throws Exception {
        ACL[] both = {createDigestAcl("app:1", Perms.ALL), createDigestAcl("job:2", Perms.ALL)};
        createRoot(both);
        Hold hold = connectAs("app:1").lock("a").acquire(WAIT_TIMEOUT);
        CompletableFuture<Hold> waiter = connectAs("job:2").lock("a").acquireAsync(WAIT_TIMEOUT);
        CuratorFramework app = startCuratorAs("app:1");
        await().until(() -> app.getChildren().forPath(root + "/@n/a").size() == 2);
        assertEveryNodeHas(app, root, both);

        hold.close();

        assertThat(closeAfterTest(waiter.get()).token()).isGreaterThan(hold.token());
    }

    @Test
    void acquireSucceedsWithoutAdminPermission() throws Exception {
        createRoot(createDigestAcl("app:1", Perms.ALL & ~Perms.ADMIN));
        LockClient locks = connectAs("app:1");

        closeAfterTest(locks.lock("a").acquire(WAIT_TIMEOUT));

        assertThat(locks.admin().inspect("a").holders()).hasSize(1);
    }

    @Test
    void lockWithoutPermissionFailsImmediately() throws Exception {
        createRoot(createDigestAcl("app:1", Perms.ALL), createDigestAcl("viewer:2", Perms.READ));
        LockClient app = connectAs("app:1");
        closeAfterTest(app.lock("used").acquire(WAIT_TIMEOUT));
        LockClient viewer = connectAs("viewer:2");

        for (String name : List.of("used", "new")) {
            assertThatThrownBy(viewer.lock(name)::lock)
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContainingAll(root + "/@n/" + name, "permission");
        }
    }

    /** The first release wrote to {@code .clock}, which it made if it could. */
    @ParameterizedTest(name = "the clock exists: {0}")
    @ValueSource(booleans = {true, false})
    void inspectSucceedsWithoutDeletePermission(boolean clockExists) throws Exception {
        ACL app = createDigestAcl("app:1", Perms.ALL);
        ACL viewer = createDigestAcl("viewer:2", Perms.READ | Perms.WRITE | (clockExists ? 0 : Perms.CREATE));
        createRoot(app, viewer);
        CuratorFramework owner = startCuratorAs("app:1");
        closeAfterTest(connectAs("app:1").lock("a").acquire(WAIT_TIMEOUT));
        if (clockExists) {
            owner.create().withACL(Arrays.asList(app, viewer)).forPath(root + "/.clock", new byte[0]);
            owner.setACL()
                    .withACL(Arrays.asList(app, createDigestAcl("viewer:2", Perms.READ)))
                    .forPath(root + "/@n/a");
        }
        ZooKeeper handle = owner.getZookeeperClient().getZooKeeper();
        List<String> before = ZKUtil.listSubTreeBFS(handle, root);
        LockClient locks = connectAs("viewer:2");

        assertThat(locks.admin().list("", 10)).hasSize(1);
        assertThat(locks.admin().inspect("a").holders())
                .singleElement()
                .satisfies(holder -> assertThat(holder.age()).isPositive().isLessThan(WAIT_TIMEOUT.multipliedBy(4)));
        assertThat(ZKUtil.listSubTreeBFS(handle, root)).isEqualTo(before);
    }

    @Test
    void checkWarnsOfWorldWritableRootWithCredentials() throws Exception {
        createRoot(Ids.OPEN_ACL_UNSAFE.get(0));

        assertThat(connectAs("app:1").admin().check().warnings())
                .singleElement()
                .asString()
                .contains(root, "anyone");
    }

    @Test
    void suppliedCuratorCredentialsAndAclProviderApply() throws Exception {
        ACLProvider creatorOnly = new ACLProvider() {
            @Override
            public List<ACL> getDefaultAcl() {
                return Ids.OPEN_ACL_UNSAFE;
            }

            @Override
            public List<ACL> getAclForPath(String path) {
                return path.startsWith(root) ? Ids.CREATOR_ALL_ACL : getDefaultAcl();
            }
        };
        CuratorFramework curator = startCurator(curatorBuilder(server.hostAndPort())
                .authorization("digest", "app:1".getBytes(UTF_8))
                .aclProvider(creatorOnly)
                .namespace(root.substring(1)));

        closeAfterTest(closeAfterTest(ZooKeeperLocks.connect(curator, "/locks", OPTIONS))
                .lock("a")
                .acquire(WAIT_TIMEOUT));

        assertEveryNodeHas(
                startCuratorAs("app:1"), ZKPaths.makePath(root, "locks"), createDigestAcl("app:1", Perms.ALL));
    }

    private LockClient connectAs(String credentials) {
        return closeAfterTest(Locks.connect(url().replace("//", "//" + credentials + "@"), OPTIONS.withNamespace("n")));
    }

    private CuratorFramework startCuratorAs(String credentials) {
        return startCurator(curatorBuilder(server.hostAndPort()).authorization("digest", credentials.getBytes(UTF_8)));
    }

    private void createRoot(ACL... acl) throws Exception {
        observer.create().withACL(Arrays.asList(acl)).forPath(root);
    }

    private static void assertEveryNodeHas(CuratorFramework reader, String top, ACL... acl) throws Exception {
        List<String> paths = ZKUtil.listSubTreeBFS(reader.getZookeeperClient().getZooKeeper(), top);
        assertThat(paths).anyMatch(path -> path.contains("-lock-"));
        for (String path : paths) {
            assertThat(reader.getACL().forPath(path)).as(path).containsExactlyInAnyOrder(acl);
        }
    }
}
