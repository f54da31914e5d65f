package dev.holdfast.redisson;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static dev.holdfast.redisson.RedissonFixtures.getResult;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.fixtures.RedisReplicas;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redisson.RedissonFixtures.LockKind;
import dev.holdfast.redisson.TestClients.ClientType;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.SubscriptionMode;

/** Holdfast and native clients that contend for one lock continuously. */
@Tag("slow")
class StarvationTest {
    private static final int GRANT_COUNT = 200;

    @AutoClose
    private static RedisServer server;

    @AutoClose
    private final TestClients clients = new TestClients();

    private final RedissonClient redisson = clients.newRedisson(RedissonFixtures.newConfig(server));
    private final LockClient locks = clients.connect(ClientType.URL, server.address(), LockOptions.defaults());
    private final String name = RedissonFixtures.newName();

    @BeforeAll
    static void start() {
        server = RedisServer.start();
    }

    /** How many of the grants each side had. */
    record GrantCounts(int holdfastSide, int nativeSide) {}

    /** Starts the threads a few milliseconds apart, so that readers overlap. Each holds for 20 ms at a time. */
    static GrantCounts runContenders(Lock holdfastSide, int holdfastThreadCount, Lock nativeSide, int nativeThreadCount)
            throws Exception {
        AtomicInteger holdfastGrants = new AtomicInteger();
        AtomicInteger nativeGrants = new AtomicInteger();
        List<FutureTask<Void>> users = new ArrayList<>();
        for (int i = 0; i < holdfastThreadCount + nativeThreadCount; i++) {
            Lock lock = i < holdfastThreadCount ? holdfastSide : nativeSide;
            AtomicInteger grants = i < holdfastThreadCount ? holdfastGrants : nativeGrants;
            FutureTask<Void> user = new FutureTask<>(() -> {
                while (holdfastGrants.get() + nativeGrants.get() < GRANT_COUNT) {
                    lock.lock();
                    try {
                        grants.incrementAndGet();
                        Thread.sleep(20);
                    } finally {
                        lock.unlock();
                    }
                }
                return null;
            });
            users.add(user);
            new Thread(user).start();
            Thread.sleep(5);
        }
        for (FutureTask<Void> user : users) {
            user.get(120, SECONDS);
        }
        return new GrantCounts(holdfastGrants.get(), nativeGrants.get());
    }

    static void assertNeitherStarves(GrantCounts counts) {
        assertThat(Math.min(counts.holdfastSide(), counts.nativeSide()))
                .as("%s", counts)
                .isGreaterThan(GRANT_COUNT / 20);
    }

    @ParameterizedTest
    @CsvSource({
        "PLAIN,2,PLAIN,2",
        "FAIR,2,PLAIN,2",
        "PLAIN,1,PLAIN,4",
        "FAIR,2,FAIR,2",
        "PLAIN,1,FAIR,4",
        "WRITE,2,WRITE,2",
        "READ,4,WRITE,1"
    })
    void neitherSideStarves(LockKind holdfastSide, int holdfastThreadCount, LockKind nativeSide, int nativeThreadCount)
            throws Exception {
        assertNeitherStarves(runContenders(
                holdfastSide.getLock(locks, name),
                holdfastThreadCount,
                nativeSide.getLock(redisson, name),
                nativeThreadCount));
    }

    @Test
    void waiterSubscribesToNativeReleasesOnlyWhileWaiting() throws Exception {
        RLock nativeSide = redisson.getLock(name);
        getResult(nativeSide.lockAsync(1));
        Future<Hold> waiter = locks.lock(name).acquireAsync(TIMEOUT);
        waitUntil(TIMEOUT, () -> server.send("PUBSUB NUMPAT").equals(":1"));

        getResult(nativeSide.unlockAsync(1));
        getResult(waiter).close();
        waitUntil(TIMEOUT, () -> server.send("PUBSUB NUMPAT").equals(":0"));
    }

    @Test
    void nativeWaiterSubscribedOnReplicaGetsNoTurn() throws Exception {
        try (RedisReplicas group = RedisReplicas.start(1, "--appendonly", "no");
                TestClients own = new TestClients()) {
            RedisServer replica = group.replicas().get(0);
            Config config = RedissonFixtures.newConfig();
            config.useMasterSlaveServers()
                    .setMasterAddress(group.url())
                    .addSlaveAddress(replica.url())
                    .setSubscriptionMode(SubscriptionMode.SLAVE);
            LockClient holdfastSide = own.connect(RedissonFixtures.toRedissonUrl(group.url()), LockOptions.defaults());
            Hold first = holdfastSide.fairLock(name).acquire(TIMEOUT);
            Future<Void> nativeSide = own.newRedisson(config).getLock(name).lockAsync(1);
            waitUntil(
                    TIMEOUT,
                    () -> !sendCommand(replica, "PUBSUB CHANNELS *" + name + "*")
                            .isEmpty());
            Future<Hold> second = holdfastSide.fairLock(name).acquireAsync(TIMEOUT);
            waitUntil(
                    TIMEOUT, () -> holdfastSide.admin().inspect(name).waiters().size() == 1);

            first.close();

            try (Hold next = getResult(second)) {
                assertThat(nativeSide).isNotDone();
            }
            getResult(nativeSide);
        }
    }

    @Test
    void nativeReadersOvertakeWaitingWritersOfBothSides() throws Exception {
        RLock reader = LockKind.READ.getLock(redisson, name);
        getResult(reader.lockAsync(1));
        Future<Hold> holdfastSide = locks.lock(name).acquireAsync(TIMEOUT);
        Future<Void> nativeSide = LockKind.WRITE.getLock(redisson, name).lockAsync(2);
        waitUntil(
                TIMEOUT,
                () -> locks.admin().inspect(name).waiters().size() == 1
                        && !sendCommand(server, "PUBSUB CHANNELS *" + name + "*")
                                .isEmpty());

        assertThat(getResult(reader.tryLockAsync(3))).isTrue();
        assertThat(holdfastSide).isNotDone();
        assertThat(nativeSide).isNotDone();
        holdfastSide.cancel(false);
        nativeSide.cancel(false);
    }
}
