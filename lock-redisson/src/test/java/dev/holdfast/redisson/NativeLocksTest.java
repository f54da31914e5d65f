package dev.holdfast.redisson;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static dev.holdfast.redisson.RedissonFixtures.getResult;
import static dev.holdfast.redisson.RedissonFixtures.newName;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockMode;
import dev.holdfast.LockOptions;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redisson.RedissonFixtures.LockKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;

/** Holdfast beside Redisson's own locks. */
@SuppressWarnings("LockNotBeforeTry") // Each test has a name of its own, and the server ends with the class.
class NativeLocksTest {
    private static final long OWNER = 1;
    private static final long OTHER_OWNER = 2;
    /** Longer than any test waits, so that a native waiter gets in only by being woken. */
    private static final long LEASE_SECONDS = 600;

    private static RedisServer server;
    private static RedissonClient redisson;
    private static LockClient locks;

    private final String name = newName();

    @BeforeAll
    static void start() {
        server = RedisServer.start();
        redisson = Redisson.create(RedissonFixtures.newConfig(server));
        locks = RedissonLocks.connect(redisson, LockOptions.defaults().withLease(Duration.ofSeconds(LEASE_SECONDS)));
    }

    @AfterAll
    static void stop() {
        locks.close();
        redisson.shutdown();
        server.close();
    }

    static Stream<Arguments> conflicts() {
        return Stream.of(LockKind.values())
                .flatMap(holdfastSide -> Stream.of(LockKind.values())
                        .filter(nativeSide -> holdfastSide != LockKind.READ || nativeSide != LockKind.READ)
                        .flatMap(nativeSide ->
                                Stream.of("plain", "{tag}").map(form -> Arguments.of(holdfastSide, nativeSide, form))));
    }

    @ParameterizedTest
    @MethodSource("conflicts")
    void holdBlocksNativeClientAndReleaseWakesIt(LockKind holdfastSide, LockKind nativeSide, String form)
            throws Exception {
        RLock other = nativeSide.getLock(redisson, form + name);
        Hold hold = holdfastSide.getLock(locks, form + name).acquire(TIMEOUT);
        assertThat(getResult(other.tryLockAsync(OTHER_OWNER))).isFalse();

        Future<Void> waiter = other.lockAsync(LEASE_SECONDS, SECONDS, OWNER);
        waitUntil(
                TIMEOUT,
                () -> !RedisGroup.sendCommand(server, "PUBSUB CHANNELS *" + name + "*")
                        .isEmpty());
        assertThat(waiter).isNotDone();
        hold.close();

        getResult(waiter);
        getResult(other.unlockAsync(OWNER));
    }

    @ParameterizedTest
    @MethodSource("conflicts")
    void nativeHoldBlocksClaimUntilReleased(LockKind holdfastSide, LockKind nativeSide, String form) throws Exception {
        RLock other = nativeSide.getLock(redisson, form + name);
        DistributedLock lock = holdfastSide.getLock(locks, form + name);
        getResult(other.lockAsync(LEASE_SECONDS, SECONDS, OWNER));
        assertThat(lock.tryAcquire()).isEmpty();

        Future<Hold> waiter = lock.acquireAsync(TIMEOUT);
        waitUntil(TIMEOUT, () -> locks.admin().inspect(form + name).waiters().size() == 1);
        assertThat(waiter).isNotDone();
        getResult(other.unlockAsync(OWNER));

        getResult(waiter).close();
        assertThat(other.isLocked()).isFalse();
    }

    @Test
    void readersOfBothSidesShareAndReleaseInEitherOrder() throws Exception {
        RLock reader = LockKind.READ.getLock(redisson, name);
        RLock writer = LockKind.WRITE.getLock(redisson, name);
        Hold first = LockKind.READ.getLock(locks, name).acquire(TIMEOUT);
        assertThat(reader.tryLock()).isTrue();
        reader.unlock();
        assertThat(writer.tryLock()).as("while our reader remains").isFalse();

        assertThat(reader.tryLock()).isTrue();
        first.close();
        assertThat(getResult(writer.tryLockAsync(OTHER_OWNER + 1000)))
                .as("while their reader remains")
                .isFalse();
        assertThat(locks.lock(name).tryAcquire()).isEmpty();

        Hold second = LockKind.READ.getLock(locks, name).tryAcquire().orElseThrow();
        reader.unlock();
        second.close();
        assertThat(server.send("EXISTS " + name)).contains("0");
    }

    @Test
    void nativeReaderReleaseKeepsRenewedReader() throws Exception {
        try (LockClient shortLeaseClient =
                        RedissonLocks.connect(redisson, LockOptions.defaults().withLease(Duration.ofSeconds(3)));
                Hold hold = LockKind.READ.getLock(shortLeaseClient, name).acquire(TIMEOUT)) {
            waitUntil(
                    TIMEOUT,
                    () -> shortLeaseClient
                                    .admin()
                                    .inspect(name)
                                    .holders()
                                    .get(0)
                                    .age()
                                    .toSeconds()
                            >= 4);
            RLock reader = LockKind.READ.getLock(redisson, name);
            reader.lock();
            reader.unlock();
            assertThat(LockKind.WRITE.getLock(redisson, name).tryLock()).isFalse();
            assertThat(hold.isValid()).isTrue();
        }
    }

    @Test
    void nativeReaderWithoutLeaseKeyStillBlocksWriter() throws Exception {
        getResult(LockKind.READ.getLock(redisson, name).lockAsync(LEASE_SECONDS, SECONDS, OWNER));
        assertThat(server.send("DEL {" + name + "}:" + redisson.getId() + ":" + OWNER + ":rwlock_timeout:1"))
                .isEqualTo(":1");
        LockKind.READ.getLock(locks, name).acquire(TIMEOUT).close();
        assertThat(locks.lock(name).tryAcquire()).isEmpty();
    }

    @Test
    void releaseKeepsApplicationFields() throws Exception {
        try (Hold hold = locks.lock(name).acquire(TIMEOUT)) {
            server.send("HSET " + name + " balance 1800000000");
        }
        assertThat(RedisGroup.sendCommand(server, "HGETALL " + name)).containsExactly("balance", "1800000000");
    }

    @Test
    void readerAfterForceUnlockLeavesNoOwnerlessHash() throws Exception {
        Hold broken = LockKind.READ.getLock(locks, name).acquire(TIMEOUT);
        LockKind.READ.getLock(redisson, name).forceUnlock();
        LockKind.READ.getLock(locks, name).acquire(TIMEOUT).close();
        assertThatThrownBy(broken::close).isInstanceOf(LockLostException.class);
        assertThat(RedisGroup.sendCommand(server, "KEYS *" + name + "*")).isEmpty();
    }

    @Test
    void claimFailsWithoutLeaseKeyPermission() {
        server.send("ACL SETUSER narrow on >password ~name-* ~holdfast-redisson:* &* +@all");
        try (LockClient restrictedClient =
                Locks.connect("redisson://narrow:password@" + server.hostAndPort() + "?store-timeout=20s")) {
            assertThatThrownBy(LockKind.READ.getLock(restrictedClient, name)::lock)
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("{<name>}:*");
        }
    }

    @Test
    void deadNativeReaderExpiresOneLeaseAfterOurReader() throws Exception {
        try (LockClient shortLeaseClient =
                        RedissonLocks.connect(redisson, LockOptions.defaults().withLease(Duration.ofSeconds(3)));
                Hold hold = LockKind.READ.getLock(shortLeaseClient, name).acquire(TIMEOUT)) {
            getResult(LockKind.READ.getLock(redisson, name).lockAsync(300, MILLISECONDS, OWNER));
        }
        locks.lock(name).acquire(TIMEOUT).close();
        assertThat(server.send("EXISTS " + name)).contains("0");
    }

    @Test
    void downgradeWakesNativeReaders() throws Exception {
        DistributedReadWriteLock lock = locks.readWriteLock(name);
        lock.writeLock().lock();
        Future<Void> reader = LockKind.READ.getLock(redisson, name).lockAsync(LEASE_SECONDS, SECONDS, OWNER);
        waitUntil(
                TIMEOUT,
                () -> !RedisGroup.sendCommand(server, "PUBSUB CHANNELS *" + name + "*")
                        .isEmpty());
        lock.readLock().lock();
        lock.writeLock().unlock();

        getResult(reader);
        assertThat(getResult(LockKind.WRITE.getLock(redisson, name).tryLockAsync(OTHER_OWNER)))
                .isFalse();
        lock.readLock().unlock();
    }

    @Test
    void nativeForceUnlockIsReportedAsLoss() throws Exception {
        Hold hold = locks.lock(name).acquire(TIMEOUT);
        RLock other = redisson.getLock(name);
        other.forceUnlock();
        other.lock();

        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        assertThat(other.isHeldByCurrentThread()).isTrue();
        other.unlock();
    }

    @ParameterizedTest
    @EnumSource
    void adminInspectsAndForceReleasesNativeHolder(LockKind nativeSide) throws Exception {
        getResult(nativeSide.getLock(redisson, name).lockAsync(LEASE_SECONDS, SECONDS, OWNER));
        assertThatThrownBy(() -> locks.lock(name).acquire(Duration.ZERO))
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageContaining("Redisson client " + redisson.getId());
        ClaimInfo holder = locks.admin().inspect(name).holders().get(0);
        assertThat(holder.mode()).isEqualTo(nativeSide == LockKind.READ ? LockMode.SHARED : LockMode.EXCLUSIVE);

        assertThat(locks.admin().forceRelease(name, "mode")).isFalse();
        assertThat(locks.admin().forceRelease(name, holder.id())).isTrue();
        locks.lock(name).tryAcquire().orElseThrow().close();
    }

    @Test
    void namespacedLockDoesNotExcludeNativeLock() {
        redisson.getLock(name).lock();
        try (LockClient namespacedClient =
                RedissonLocks.connect(redisson, LockOptions.defaults().withNamespace("apart"))) {
            assertThat(namespacedClient.lock(name).tryAcquire())
                    .isPresent()
                    .get()
                    .satisfies(Hold::close);
        }
        redisson.getLock(name).unlock();
    }

    @Test
    void claimRejectsKeyOfOtherTypeWithoutChangingIt() {
        server.send("SET " + name + " 50");
        assertThatThrownBy(locks.lock(name)::lock)
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("key of a string");
        assertThat(RedisGroup.sendCommand(server, "GET " + name)).containsExactly("50");
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "FAIR", "WRITE"})
    void noUpdateIsLostWhenBothSidesContend(LockKind kind) throws Exception {
        int[] counter = {0};
        List<Lock> users = List.of(
                locks.lock(name), locks.fairLock(name), kind.getLock(redisson, name), kind.getLock(redisson, name));
        List<FutureTask<Void>> tasks = new ArrayList<>();
        for (Lock user : users) {
            tasks.add(new FutureTask<>(() -> {
                for (int i = 0; i < 100; i++) {
                    user.lock();
                    try {
                        int previousValue = counter[0];
                        Thread.sleep(1);
                        counter[0] = previousValue + 1;
                    } finally {
                        user.unlock();
                    }
                }
                return null;
            }));
        }
        tasks.forEach(task -> new Thread(task).start());
        for (FutureTask<Void> task : tasks) {
            task.get(2, TimeUnit.MINUTES);
        }
        assertThat(counter[0]).isEqualTo(400);
    }
}
