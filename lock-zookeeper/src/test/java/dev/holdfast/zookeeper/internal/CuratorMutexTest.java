package dev.holdfast.zookeeper.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.ZipException;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holdfast and Curator's own recipe, on one path. */
class CuratorMutexTest extends ServerTestBase {
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    void mutexExcludesAllLockTypesUntilReleased() throws Exception {
        InterProcessMutex mutex = new InterProcessMutex(startCurator(), root + "/orders:42");
        LockClient locks = connectClient();
        mutex.acquire();

        assertThat(locks.lock("orders:42").tryAcquire(Duration.ofMillis(200))).isEmpty();
        assertThat(locks.fairLock("orders:42").tryAcquire()).isEmpty();
        assertThat(locks.readWriteLock("orders:42").readLock().tryAcquire()).isEmpty();

        CompletableFuture<Hold> waiter = locks.lock("orders:42").acquireAsync(WAIT_TIMEOUT);
        await().until(() -> listChildren("orders:42").size() == 2);
        assertThat(waiter).isNotDone();
        mutex.release();
        assertThat(closeAfterTest(waiter.get()).isValid()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void holdExcludesMutexUntilClosed(boolean shared) throws Exception {
        InterProcessMutex mutex = new InterProcessMutex(startCurator(), root + "/a");
        DistributedReadWriteLock lock = connectClient().readWriteLock("a");
        Hold hold = (shared ? lock.readLock() : lock.writeLock()).acquire(WAIT_TIMEOUT);

        assertThat(mutex.acquire(200, MILLISECONDS)).isFalse();

        Future<Boolean> waiter = threads.submit(() -> mutex.acquire(30, SECONDS));
        await().until(() -> listChildren("a").size() == 2);
        assertThat(waiter).isNotDone();
        hold.close();
        assertThat(waiter.get()).isTrue();
    }

    @Test
    void mutexAndLockNeverOverlapUnderContention() throws Exception {
        AtomicInteger holderCount = new AtomicInteger();
        Runnable work = () -> {
            assertThat(holderCount.incrementAndGet()).isOne();
            LockSupport.parkNanos(1_000_000);
            holderCount.decrementAndGet();
        };
        List<Callable<Void>> contenders = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            InterProcessMutex mutex = new InterProcessMutex(startCurator(), root + "/a");
            DistributedLock lock = connectClient().lock("a");
            contenders.add(() -> repeat(mutex::acquire, work, mutex::release));
            contenders.add(() -> repeat(lock::lock, work, lock::unlock));
        }

        for (Future<Void> contender : threads.invokeAll(contenders)) {
            contender.get();
        }
        assertThat(listChildren("a")).isEmpty();
    }

    @Test
    void adminInspectsAndReleasesMutexNode() throws Exception {
        new InterProcessMutex(startCurator(), root + "/a").acquire();
        LockClient locks = connectClient();

        ClaimInfo holder = locks.admin().inspect("a").holders().get(0);

        assertThat(holder.clientName()).startsWith("Curator");
        assertThat(locks.admin().forceRelease("a", "../a/" + holder.id())).isFalse();
        assertThat(locks.admin().forceRelease("a", holder.id())).isTrue();
        assertThat(listChildren("a")).isEmpty();
    }

    @Test
    void mutexWithCompressionIsExcludedButCannotWait() throws Exception {
        CuratorFramework nonDefaultCurator = startCurator(nonDefaultCuratorBuilder(server.hostAndPort()));
        InterProcessMutex mutex = new InterProcessMutex(nonDefaultCurator, "/locks/a");
        LockClient locks = closeAfterTest(ZooKeeperLocks.connect(nonDefaultCurator, "/locks", OPTIONS));
        Hold hold = locks.lock("a").acquire(WAIT_TIMEOUT);

        assertThatThrownBy(mutex::acquire).isInstanceOf(ZipException.class);
        assertThat(locks.admin().check().warnings()).singleElement().asString().contains("enableCompression");

        hold.close();
        mutex.acquire();
        assertThat(locks.lock("a").tryAcquire()).isEmpty();
        assertThat(locks.admin().inspect("a").holders())
                .map(ClaimInfo::clientName)
                .containsExactly("Curator");
    }

    private static Void repeat(Step lock, Runnable work, Step unlock) throws Exception {
        for (int i = 0; i < 50; i++) {
            lock.run();
            try {
                work.run();
            } finally {
                unlock.run();
            }
        }
        return null;
    }

    private interface Step {
        void run() throws Exception;
    }
}
