package dev.holdfast.internal.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockListener;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.internal.memory.MemoryServer;
import dev.holdfast.internal.memory.MemoryStore;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreFactory;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The parts that a simulation replaces: real threads and the real clock. */
@Timeout(120)
class RealThreadTest {
    private static final Duration LONG_WAIT = Duration.ofMinutes(1);

    @Test
    void threadsOfSeveralClientsLoseNoUpdate() throws Exception {
        long[] counter = new long[1];
        ExecutorService threads = Executors.newCachedThreadPool();
        try (LockClient one = Locks.connect("memory:updates");
                LockClient two = Locks.connect("memory:updates")) {
            List<Callable<Void>> users = Stream.of(one, one, one, two, two, two)
                    .map(client -> (Callable<Void>) () -> {
                        for (int i = 0; i < 20_000; i++) {
                            Lock lock = i % 100 == 0 ? client.fairLock("a") : client.lock("a");
                            lock.lock();
                            try {
                                counter[0]++;
                            } finally {
                                lock.unlock();
                            }
                        }
                        return null;
                    })
                    .toList();
            for (Future<Void> user : threads.invokeAll(users)) {
                user.get();
            }
            assertThat(counter[0]).isEqualTo(120_000);
            await().until(() -> ((DefaultLockClient) one).engine().isEmpty()
                    && ((DefaultLockClient) two).engine().isEmpty());
        } finally {
            threads.shutdown();
        }
    }

    @Test
    void blockedLossActionsDelayNoOthers() throws Exception {
        CountDownLatch allRunning = new CountDownLatch(100);
        try (LockClient locks = Locks.connect("memory:callbacks")) {
            for (int i = 0; i < 100; i++) {
                locks.lock("name " + i)
                        .holdAtMost(Duration.ofSeconds(1))
                        .acquire(LONG_WAIT)
                        .onLost(cause -> {
                            allRunning.countDown();
                            await().atMost(LONG_WAIT).until(() -> allRunning.getCount() == 0);
                        });
            }
            assertThat(allRunning.await(1, TimeUnit.MINUTES)).isTrue();
        }
    }

    @Test
    void blockingAndThrowingListenerGetsAllEventsInOrder() throws Exception {
        List<String> events = new CopyOnWriteArrayList<>();
        Semaphore gate = new Semaphore(0);
        LockListener listener = (LockListener) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {LockListener.class}, (proxy, method, arguments) -> {
                    gate.acquire();
                    events.add(method.getName() + " " + arguments[0] + " " + arguments[1]);
                    throw new IllegalStateException("A faulty listener");
                });
        try (LockClient locks =
                Locks.connect("memory:events", LockOptions.defaults().withListener(listener))) {
            try (Hold hold = locks.readWriteLock("a").readLock().acquire(LONG_WAIT)) {
                assertThat(locks.lock("a").tryAcquire()).isEmpty();
            }
            gate.release(3);
            await().until(() -> events.size() == 3);
        }
        assertThat(events).containsExactly("onAcquired a SHARED", "onBusy a EXCLUSIVE", "onReleased a SHARED");
    }

    @Test
    void callIgnoringTimeoutIsAbandonedAndLateClaimReleased() {
        Semaphore gate = new Semaphore(0);
        CountDownLatch arrived = new CountDownLatch(1);
        StoreFactory hanging = newStoreWithoutTimeout((operation, call) -> {
            if (!operation.equals("claim")) {
                return call.call();
            }
            gate.acquire();
            Object response = call.call();
            arrived.countDown();
            return response;
        });
        LockOptions options = LockOptions.defaults().withLease(Duration.ofHours(1));
        try (LockClient locks = Locks.connect(hanging, options.withStoreTimeout(Duration.ofMillis(500)))) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> locks.lock("a").tryAcquire())
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("did not answer within 500 ms");
            assertThat(Thread.interrupted()).isTrue();
            gate.release(10);
            await().until(() -> arrived.getCount() == 0);
            await().ignoreExceptions().until(() -> locks.admin().list("", 1).isEmpty());
        }
    }

    @Test
    void hangingCallsLeaveWorkersForRenewals() throws Exception {
        Semaphore gate = new Semaphore(0);
        AtomicInteger renewalCount = new AtomicInteger();
        StoreFactory hanging = newStoreWithoutTimeout((operation, call) -> {
            if (operation.equals("inspect")) {
                gate.acquire();
            } else if (operation.equals("renew")) {
                renewalCount.incrementAndGet();
            }
            return call.call();
        });
        LockOptions options = LockOptions.defaults().withLease(Duration.ofSeconds(6));
        ExecutorService users = Executors.newCachedThreadPool();
        try (LockClient locks = Locks.connect(hanging, options.withStoreTimeout(Duration.ofSeconds(1)))) {
            Hold hold = locks.lock("a").acquire(LONG_WAIT);
            users.invokeAll(Collections.nCopies(300, () -> locks.admin().inspect("b")));
            renewalCount.set(0);
            await().atMost(LONG_WAIT).until(() -> renewalCount.get() > 0 || !hold.isValid());
            assertThat(hold.isValid()).isTrue();
            gate.release(300);
            hold.close();
        } finally {
            users.shutdown();
        }
    }

    private interface Interceptor {
        Object intercept(String operation, Callable<Object> call) throws Exception;
    }

    private static StoreFactory newStoreWithoutTimeout(Interceptor interceptor) {
        return context -> {
            MemoryStore store = new MemoryStore(new MemoryServer(System::nanoTime), context);
            return (LockStore) Proxy.newProxyInstance(
                    RealThreadTest.class.getClassLoader(),
                    new Class<?>[] {LockStore.class},
                    (proxy, method, arguments) -> method.getName().equals("keepsTimeout")
                            ? false
                            : interceptor.intercept(method.getName(), () -> method.invoke(store, arguments)));
        };
    }

    @Test
    void closeLeavesNoThread() throws Exception {
        LockClient locks = Locks.connect("memory:threads?store-timeout=200ms");
        String prefix = "holdfast-" + locks.toString().replaceAll(".*\\[(\\w+),.*", "$1");
        Supplier<List<Thread>> threads = () -> Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith(prefix))
                .toList();
        Hold hold = locks.lock("a").acquireAsync(LONG_WAIT).get();
        assertThat(threads.get()).isNotEmpty().allMatch(Thread::isDaemon);
        locks.close();
        assertThat(hold.isValid()).isFalse();
        await().until(() -> threads.get().isEmpty());
    }
}
