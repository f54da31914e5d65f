package dev.holdfast.zookeeper.internal.marks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreException;
import dev.holdfast.zookeeper.internal.ServerTestBase;
import dev.holdfast.zookeeper.internal.TestStore;
import dev.holdfast.zookeeper.internal.layout.ParentNodes;
import dev.holdfast.zookeeper.internal.layout.ZooKeeperLayout;
import dev.holdfast.zookeeper.internal.session.Session;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** ZooKeeper-specific behaviour of marks, jobs and semaphores. The contract kit covers the rest. */
class MarksTest extends ServerTestBase {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration ONE_MILLISECOND = Duration.ofMillis(1);

    private Marks openMarks(String url) {
        return closeAfterTest(TestStore.open(url, OPTIONS)).spi.marks().orElseThrow();
    }

    private String pathOf(String key) {
        return new ZooKeeperLayout(root, "", false).markPath(key);
    }

    @Test
    void markMatchesDocumentedLayout() throws Exception {
        Instant time = openMarks(url()).raise("job:a", Long.MAX_VALUE, HOUR).storeTime();

        assertThat(readData(".marks/c5/c5e2f027cd47ccefe3e17b090a30cedd85e1130c92569b840be3fb65b0053ed9"))
                .isEqualTo(Long.MAX_VALUE + " " + time.plus(HOUR).toEpochMilli() + " /job:a");
    }

    @Test
    void readAndCheckLeaveNoNodesWhenLockHasTemporaryNodeName() throws Exception {
        LockClient locks = connectClient();
        closeAfterTest(locks.lock("-").acquire(WAIT_TIMEOUT));
        closeAfterTest(locks.lock(".now").acquire(WAIT_TIMEOUT));

        assertThat(locks.admin().lastStart("a")).isEmpty();
        assertThat(locks.admin().check().warnings()).noneMatch(warning -> warning.contains("mark"));

        assertThat(observer.getChildren().forPath(root)).noneMatch(node -> node.startsWith("."));
    }

    @Test
    void adminOnlyClientReadsMarkWithoutRoot() throws Exception {
        assertThat(closeAfterTest(Locks.connect(url() + "/deep", OPTIONS.withAdminOnly()))
                        .admin()
                        .lastStart("a"))
                .isEmpty();
        assertThat(observer.checkExists().forPath(root)).isNull();
    }

    @Test
    void raiseSweepsExpiredMarksOfOtherNamespaces() throws Exception {
        closeAfterTest(TestStore.open(url(), OPTIONS.withNamespace("gone")))
                .spi
                .marks()
                .orElseThrow()
                .raise("old", 1, ONE_MILLISECOND);
        String old = new ZooKeeperLayout(root, "gone", false).markPath("old");

        // A client sweeps one bucket a second, so new ones are quicker.
        await().pollInterval(Duration.ofMillis(20)).until(() -> {
            openMarks(url()).raise("live", 1, HOUR);
            return observer.checkExists().forPath(old) == null;
        });

        assertThat(openMarks(url()).read("live").value()).isOne();
    }

    @ParameterizedTest(name = "swept by another first: {0}")
    @ValueSource(booleans = {false, true})
    void sweepKeepsConcurrentlyRaisedMark(boolean sweptFirst) throws Exception {
        Marks marks = openMarks(url());
        marks.raise("a", 9, ONE_MILLISECOND);
        await().until(() -> marks.read("a").value() == 0);
        Session session = new Session(observer.getZookeeperClient().getZooKeeper(), "test");
        String bucket = ParentNodes.getParent(pathOf("a"));
        List<Op> late = new MarkSweeper(new ZooKeeperLayout(root, "", false))
                .findExpired(session, bucket, Long.MAX_VALUE)
                .join();
        assertThat(late).isNotEmpty();

        if (sweptFirst) {
            assertThat(session.multi(bucket, late).join().code()).isEqualTo(Code.OK);
        }
        assertThat(marks.raise("a", 2, HOUR).value()).isZero();

        assertThat(session.multi(bucket, late).join().code()).isEqualTo(Code.BADVERSION);
        assertThat(marks.read("a").value()).isEqualTo(2);
    }

    @Test
    void marksInheritRootAclAndAreReadableWithoutCreatePermission() throws Exception {
        List<ACL> acl = Arrays.asList(
                createDigestAcl("app:secret", Perms.ALL), createDigestAcl("ops:secret", Perms.READ | Perms.WRITE));
        observer.create().withACL(acl).forPath(root, new byte[0]);
        Marks ops = openMarks(url().replace("://", "://ops:secret@"));
        assertThat(ops.read("a").value()).isZero();

        openMarks(url().replace("://", "://app:secret@")).raise("a", 7, HOUR);

        assertThat(ops.read("a").value()).isEqualTo(7);
        assertThatExceptionOfType(StoreException.class)
                .isThrownBy(() -> ops.raise("b", 1, HOUR))
                .withMessageContaining("denied access")
                .matches(failure -> !failure.isTransient());
        var owner = startCurator(
                curatorBuilder(server.hostAndPort()).authorization("digest", "app:secret".getBytes(UTF_8)));
        for (String path : List.of(root + "/.marks", ParentNodes.getParent(pathOf("a")), pathOf("a"))) {
            assertThat(owner.getACL().forPath(path)).isEqualTo(acl);
        }
    }

    @Test
    void raiseRejectsNodeWithForeignData() throws Exception {
        Marks marks = openMarks(url());
        observer.create().creatingParentsIfNeeded().forPath(pathOf("a"), "some other text".getBytes(UTF_8));

        assertThatExceptionOfType(StoreException.class)
                .isThrownBy(() -> marks.raise("a", 1, HOUR))
                .withMessageContaining("did not write");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void jobsPermitsAndCheckWorkWithPathNames(boolean withoutRoot) throws Exception {
        String url = withoutRoot ? "zookeeper://" + server.hostAndPort() : url();
        String namePrefix = withoutRoot ? root : "";
        LockClient locks = closeAfterTest(Locks.connect(url + "?names=paths", OPTIONS));
        locks.admin().check();
        Instant slot = Instant.now();

        locks.job(namePrefix + "/jobs/a").tryStart(slot).orElseThrow().close();
        assertThat(locks.job(namePrefix + "/jobs/a").tryStart(slot)).isEmpty();
        for (String name : List.of("/pool/a", "/pool/b/", "/pool/" + "c".repeat(506 - namePrefix.length()))) {
            try (Hold permit =
                    locks.semaphore(namePrefix + name, 1).tryAcquire().orElseThrow()) {
                assertThat(locks.semaphore(namePrefix + name, 1).tryAcquire()).isEmpty();
                assertThat(locks.admin().list(namePrefix + "/", 10))
                        .map(LockInfo::name)
                        .contains((namePrefix + name).replaceAll("/$", ""));
                assertThat(permit.isValid()).isTrue();
            }
        }
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> locks.lock(".marks/ab").tryAcquire())
                .withMessageContaining("/.marks");
    }
}
