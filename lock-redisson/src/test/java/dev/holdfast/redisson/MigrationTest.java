package dev.holdfast.redisson;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redisson.RedissonFixtures.LockKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RAtomicLong;
import org.redisson.api.RFencedLock;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;

/** Each difference from Redisson that docs/migrating.md states, and its way to move a fenced lock. */
@SuppressWarnings("LockNotBeforeTry") // Each test has a name of its own, and the server ends with the class.
class MigrationTest {
    @AutoClose
    private static RedisServer server;

    @AutoClose
    private final TestClients clients = new TestClients();

    private final RedissonClient redisson = clients.newRedisson(RedissonFixtures.newConfig(server));
    private final LockClient locks = clients.connect(redisson, LockOptions.defaults());
    private final String name = RedissonFixtures.newName();

    @BeforeAll
    static void start() {
        server = RedisServer.start();
    }

    @Test
    void reentryExtendsRedissonLeaseButNotHoldLimit() {
        RLock nativeSide = redisson.getLock(name + "-theirs");
        nativeSide.lock(10, SECONDS);
        nativeSide.lock(600, SECONDS);
        assertThat(nativeSide.remainTimeToLive()).isGreaterThan(10_000);

        DistributedLock holdfastSide = locks.lock(name);
        holdfastSide.holdAtMost(Duration.ofSeconds(1)).lock();
        holdfastSide.holdAtMost(Duration.ofMinutes(10)).lock();
        waitUntil(TIMEOUT, () -> !holdfastSide.isHeldByCurrentThread());
    }

    @Test
    void redissonLeaseOutlivesShutdownButLimitedHoldDoesNot() {
        RedissonClient leaving = Redisson.create(RedissonFixtures.newConfig(server));
        leaving.getLock(name + "-theirs").lock(600, SECONDS);
        leaving.shutdown();
        assertThat(redisson.getLock(name + "-theirs").isLocked()).isTrue();

        try (LockClient closing =
                RedissonLocks.connect(redisson, LockOptions.defaults().withStoreTimeout(Duration.ofSeconds(1)))) {
            closing.lock(name).holdAtMost(Duration.ofMinutes(10)).lock();
        }
        assertThat(redisson.getLock(name).isLocked()).isFalse();
    }

    @Test
    void upgradeThrowsWhereRedissonReturnsFalse() {
        LockKind.READ.getLock(redisson, name).lock();
        assertThat(LockKind.WRITE.getLock(redisson, name).tryLock()).isFalse();
        LockKind.READ.getLock(redisson, name).unlock();

        LockKind.READ.getLock(locks, name).lock();
        assertThatThrownBy(LockKind.WRITE.getLock(locks, name)::tryLock)
                .isInstanceOf(IllegalMonitorStateException.class);
        LockKind.READ.getLock(locks, name).unlock();
    }

    @Test
    void bothTokenSeriesIncreaseDuringFencedLockMigration() throws Exception {
        RFencedLock notMoved = redisson.getFencedLock(name);
        RAtomicLong counter = redisson.getAtomicLong("redisson_lock_token:{" + name + "}");
        List<Long> oldSeries = new ArrayList<>();
        List<Long> newSeries = new ArrayList<>();
        for (int round = 0; round < 3; round++) {
            oldSeries.add(notMoved.lockAndGetToken());
            notMoved.unlock();
            try (Hold firstRelease = locks.lock(name).acquire(TIMEOUT)) {
                oldSeries.add(counter.incrementAndGet());
                assertThat(firstRelease.isValid()).isTrue();
                newSeries.add(firstRelease.token());
            }
        }
        try (Hold secondRelease = locks.lock(name).acquire(TIMEOUT)) {
            newSeries.add(secondRelease.token());
        }

        assertThat(oldSeries).containsExactly(1L, 2L, 3L, 4L, 5L, 6L);
        assertThat(newSeries).isSorted().doesNotHaveDuplicates().allMatch(token -> token > 1L << 53);
    }
}
