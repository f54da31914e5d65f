package dev.holdfast.zookeeper.internal;

import static dev.holdfast.spi.ClaimStatus.State.HELD;
import static dev.holdfast.zookeeper.internal.TestStore.writer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.ZooKeeperEnsemble;
import dev.holdfast.fixtures.ZooKeeperServer;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.TcpRelay;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults between servers. Each test starts three JVMs, so they run one by one. */
@Tag("slow")
@Execution(ExecutionMode.SAME_THREAD)
class EnsembleTest extends ServerTestBase {
    /** With this setting, a partitioned member continues to serve reads for a minute. */
    private static final String LONG_SYNC_LIMIT = "syncLimit=300";

    @Test
    void renewalRequiresLeaderAndSurvivesElection() throws Exception {
        ZooKeeperEnsemble ensemble = closeAfterTest(ZooKeeperEnsemble.start(LONG_SYNC_LIMIT));
        ZooKeeperServer leader = ensemble.awaitLeader();
        CuratorFramework onFollower =
                startCurator(curatorBuilder(ensemble.awaitFollower().hostAndPort()));
        LockClient locks = connect(ensemble.connectString(), false, OPTIONS);
        Hold hold = locks.lock("b").acquire(WAIT_TIMEOUT);
        TestStore store = openStoreOn(onFollower);
        store.claim(writer("w1"));

        leader.freeze();
        assertThat(onFollower.getChildren().forPath(root + "/a")).hasSize(1);
        store.assertFailsTransiently(() -> store.renew(writer("w1")));

        leader.kill();
        ensemble.awaitServing();
        await().ignoreExceptionsInstanceOf(StoreException.class).until(() -> store.renew(writer("w1")) == HELD);
        assertThat(locks.lock("b").tryAcquire(Duration.ofSeconds(3))).isEmpty();
        hold.close();
        assertThat(closeAfterTest(locks.lock("b").acquire(WAIT_TIMEOUT)).token())
                .isGreaterThan(hold.token());
    }

    @ParameterizedTest(name = "frozen: {0}")
    @ValueSource(booleans = {true, false})
    void clientsFailOverFromFrozenOrPartitionedFollowerAndKeepHolds(boolean frozen) throws Exception {
        ZooKeeperEnsemble ensemble = closeAfterTest(ZooKeeperEnsemble.startPartitionable(LONG_SYNC_LIMIT));
        ZooKeeperServer follower = ensemble.awaitFollower();
        TcpRelay toLeader = closeAfterTest(TcpRelay.to(ensemble.awaitLeader().address()));
        toLeader.refuse();
        String servers = follower.hostAndPort() + "," + hostAndPort(toLeader);
        List<Hold> holds = new ArrayList<>();
        for (boolean supplied : List.of(false, true)) {
            holds.add(connect(servers, supplied, LockOptions.defaults())
                    .lock("a" + supplied)
                    .acquire(WAIT_TIMEOUT));
        }
        toLeader.heal();

        if (frozen) {
            follower.freeze();
        } else {
            ensemble.isolate(follower);
        }

        // No validity exceeds 18 s, so a hold that is still valid was renewed through another server.
        Thread.sleep(19_000);
        assertThat(holds).map(Hold::isValid).containsExactly(true, true);
        holds.forEach(Hold::close);
    }

    @Test
    void partitionedLeaderServesReadsButRenewsNoHold() throws Exception {
        ZooKeeperEnsemble ensemble = closeAfterTest(ZooKeeperEnsemble.startPartitionable(LONG_SYNC_LIMIT));
        ZooKeeperServer leader = ensemble.awaitLeader();
        CuratorFramework curator = startCurator(curatorBuilder(leader.hostAndPort()));
        TestStore supplied = openStoreOn(curator);
        TestStore byUrl = closeAfterTest(TestStore.open("zookeeper://" + leader.hostAndPort() + root, OPTIONS));
        supplied.claim(writer("w1"));
        byUrl.claim(writer("w2"));
        TestStore adminClient = openStoreOn(startCurator(curatorBuilder(leader.hostAndPort())));

        ensemble.isolate(leader);

        assertThat(curator.getChildren().forPath(root + "/a")).hasSize(2);
        // A new leader may have granted a lock that is free here, or raised a mark.
        adminClient.assertFailsTransiently(() -> adminClient.spi.inspect("free"));
        adminClient.assertFailsTransiently(
                () -> adminClient.spi.marks().orElseThrow().read("a"));
        supplied.assertFailsTransiently(() -> supplied.renew(writer("w1")));
        byUrl.assertFailsTransiently(() -> byUrl.renew(writer("w2")));
        ensemble.close();
    }

    @Test
    void readOnlyServerNeitherRenewsNorGrants() throws Exception {
        ZooKeeperEnsemble ensemble = closeAfterTest(ZooKeeperEnsemble.startPartitionable(
                "-Dreadonlymode.enabled=true", "localSessionsEnabled=true", "localSessionsUpgradingEnabled=true"));
        ZooKeeperServer follower = ensemble.awaitFollower();
        var readOnlyBuilder =
                curatorBuilder(follower.hostAndPort()).sessionTimeoutMs(120_000).canBeReadOnly(true);
        TestStore holder = openStoreOn(startCurator(readOnlyBuilder));
        holder.claim(writer("w1"));

        ensemble.isolate(follower);
        await().until(() -> follower.queryMode().equals(Optional.of("read-only")));
        CuratorFramework reader = startCurator(readOnlyBuilder);
        TestStore readOnlyStore = openStoreOn(reader);

        assertThat(reader.getChildren().forPath(root + "/a")).hasSize(1);
        holder.assertFailsTransiently(() -> holder.renew(writer("w1")));
        assertThatThrownBy(() -> readOnlyStore.claim(writer("w2"))).hasMessageContaining("read-only");
        assertThatThrownBy(() -> readOnlyStore.spi.inspect("a")).hasMessageContaining("read-only");
        ensemble.close();
    }

    /** The follower forwards the claim immediately, but reports the contact only at the leader's next ping. */
    @Test
    void validityAfterIdlePeriodEndsBeforeLeaderExpiresSession() throws Exception {
        ZooKeeperEnsemble ensemble = closeAfterTest(ZooKeeperEnsemble.startPartitionable("tickTime=2000"));
        ZooKeeperServer follower = ensemble.awaitFollower();
        TcpRelay relay = closeAfterTest(TcpRelay.to(follower.address()));
        LockClient otherClient = connect(ensemble.awaitLeader().hostAndPort(), false, OPTIONS);
        TestStore store =
                openStoreOn(startCurator(curatorBuilder(hostAndPort(relay)).sessionTimeoutMs(18_000)));
        store.claim(writer("w0"));
        store.release("w0");
        relay.cut();
        Thread.sleep(10_500);
        relay.heal();

        long startNanos = System.nanoTime();
        ClaimStatus result = store.spi.claim(writer("w1"));
        ensemble.isolate(follower);
        CompletableFuture<Long> grantNanos = otherClient
                .lock("a")
                .acquireAsync(WAIT_TIMEOUT)
                .thenApply(hold -> {
                    closeAfterTest(hold);
                    return System.nanoTime();
                });

        assertThat(result.state()).isEqualTo(HELD);
        assertThat(Duration.ofNanos(grantNanos.get() - startNanos)).isGreaterThan(result.validFor());
        follower.kill();
    }

    @Test
    void connectRejectsLocalSessionsWithoutUpgrading() {
        ZooKeeperEnsemble ensemble = closeAfterTest(ZooKeeperEnsemble.start("localSessionsEnabled=true"));

        for (ZooKeeperServer member : List.of(ensemble.awaitLeader(), ensemble.awaitFollower())) {
            for (boolean supplied : List.of(false, true)) {
                assertThatThrownBy(() -> connect(member.hostAndPort(), supplied, OPTIONS))
                        .isInstanceOf(LockUnavailableException.class)
                        .hasMessageContaining("localSessionsUpgradingEnabled");
            }
        }
    }

    @Test
    void locksWorkWithNonDefaultSettings() throws Exception {
        ZooKeeperEnsemble ensemble = closeAfterTest(ZooKeeperEnsemble.start(
                "localSessionsEnabled=true",
                "localSessionsUpgradingEnabled=true",
                "tickTime=1000",
                "minSessionTimeout=1500",
                "maxSessionTimeout=9000",
                "extendedTypesEnabled=true",
                "-Dznode.container.checkIntervalMs=10",
                "-Dreadonlymode.enabled=true"));
        String follower = ensemble.awaitFollower().hostAndPort();
        LockClient byUrl = closeAfterTest(Locks.connect("zookeeper://" + follower + root + "/locks", OPTIONS));
        LockClient supplied = closeAfterTest(ZooKeeperLocks.connect(
                startCurator(nonDefaultCuratorBuilder(ensemble.awaitLeader().hostAndPort())), "/locks", OPTIONS));

        long token = 0;
        for (int i = 0; i < 20; i++) {
            try (Hold hold = (i % 2 == 0 ? byUrl : supplied).lock("a").acquire(WAIT_TIMEOUT)) {
                LockClient other = i % 2 == 0 ? supplied : byUrl;
                assertThat(other.lock("a").tryAcquire()).isEmpty();
                assertThat(other.admin().inspect("a").holders()).hasSize(1);
                assertThat(hold.token()).isGreaterThan(token);
                token = hold.token();
            }
        }

        Hold kept = closeAfterTest(byUrl.lock("a").acquire(WAIT_TIMEOUT));
        await().during(Duration.ofSeconds(7)).until(kept::isValid);
        assertThat(byUrl.admin().check().warnings()).singleElement().asString().contains("9000 ms");
    }

    @Test
    void connectRejectsSessionShorterThanTwoTicks() throws Exception {
        ZooKeeperEnsemble ensemble = closeAfterTest(ZooKeeperEnsemble.start("tickTime=3000", "minSessionTimeout=1000"));
        String follower = ensemble.awaitFollower().hostAndPort();
        String url = "zookeeper://" + follower + root;
        LockOptions shortSession = OPTIONS.withLease(Duration.ofMillis(5_900));
        CuratorFramework curator = startCurator(curatorBuilder(follower).sessionTimeoutMs(5_900));

        assertThatThrownBy(() -> closeAfterTest(Locks.connect(url, shortSession)))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContainingAll("two ticks", "minSessionTimeout");
        assertThatThrownBy(() -> openStoreOn(curator)).hasMessageContaining("two ticks");
        assertThat(closeAfterTest(TestStore.open(url, shortSession.withAdminOnly()))
                        .spi
                        .warnings())
                .singleElement()
                .asString()
                .contains("two ticks");
        closeAfterTest(Locks.connect(url, OPTIONS.withLease(Duration.ofSeconds(6))))
                .lock("a")
                .acquire(WAIT_TIMEOUT)
                .close();
    }

    private TestStore openStoreOn(CuratorFramework curator) {
        return closeAfterTest(new TestStore(ZooKeeperProvider.createFactory(curator, root), OPTIONS));
    }
}
