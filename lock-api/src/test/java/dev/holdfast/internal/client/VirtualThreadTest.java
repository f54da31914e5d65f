package dev.holdfast.internal.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockListener;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.internal.memory.MemoryServer;
import dev.holdfast.internal.memory.MemoryStore;
import dev.holdfast.internal.simulation.SimulationTestBase;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import jdk.management.VirtualThreadSchedulerMXBean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Rule 11.5. {@code -Dholdfast.saturations=N} sets how often all carrier threads are occupied. */
@Timeout(600)
@SuppressWarnings({"LockNotBeforeTry", "ThreadPriorityCheck"}) // yield() lets the spinning threads reach a carrier.
class VirtualThreadTest {
    private static final Duration LONG_WAIT = Duration.ofMinutes(10);
    private static final int PROGRESS_TIMEOUT_SECONDS = 30;
    private static final int KEPT_HOLD_COUNT = 5;
    private static final LockOptions OPTIONS = LockOptions.defaults()
            .withLease(Duration.ofHours(1))
            .withStoreTimeout(Duration.ofMinutes(1))
            .withListener(new LockListener() {});

    private final Semaphore keptHoldRenewals = new Semaphore(0);
    private final Set<String> operationsOnVirtualThreads = ConcurrentHashMap.newKeySet();
    private volatile StoreContext storeContext;

    @Test
    void renewalAndLossProceedWhileAllCarriersAreOccupied() throws Exception {
        SimulationTestBase.disableLogging();
        AtomicBoolean stopped = new AtomicBoolean();
        try (LockClient client = Locks.connect(this::openRecordingStore, OPTIONS);
                ExecutorService users = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Hold> keptHolds = new ArrayList<>();
            for (int i = 0; i < KEPT_HOLD_COUNT; i++) {
                keptHolds.add(client.lock("kept " + i).acquire(LONG_WAIT));
            }
            List<Future<?>> results = new ArrayList<>();
            for (int i = 0; i < 12; i++) {
                int user = i;
                results.add(users.submit(() -> {
                    while (!stopped.get()) {
                        useLocks(client, user);
                        Thread.yield();
                    }
                    return null;
                }));
            }
            try {
                for (int round = 0; round < Integer.getInteger("holdfast.saturations", 2_000); round++) {
                    String description = "saturation " + round;
                    occupyAllCarriersDuring(() -> assertRenewalAndLossProceed(client, description));
                }
            } finally {
                stopped.set(true);
            }
            for (Future<?> result : results) {
                result.get();
            }
            assertThat(keptHolds).allMatch(Hold::isValid).allSatisfy(Hold::close);
        }
    }

    private static void useLocks(LockClient client, int user) throws Exception {
        switch (user % 6) {
            case 0 -> client.lock("kept " + user % KEPT_HOLD_COUNT).tryAcquire(Duration.ofNanos(1_000));
            case 1 -> client.fairLock("contended").acquireAsync(LONG_WAIT).get().close();
            case 2 -> client.semaphore("permits", 1).acquire(LONG_WAIT).close();
            case 3 ->
                client.acquireAll(List.of("contended", "own " + user), LONG_WAIT)
                        .close();
            default -> {
                DistributedLock lock = client.lock(user % 6 == 4 ? "contended" : "own " + user);
                lock.lock();
                lock.unlock();
            }
        }
    }

    /** It runs on another thread, so that a blocked monitor fails the test and does not hang it. */
    private void assertRenewalAndLossProceed(LockClient client, String description) {
        CountDownLatch lost = new CountDownLatch(1);
        keptHoldRenewals.drainPermits();
        Thread.ofPlatform().daemon().start(() -> {
            storeContext.renewAllNow();
            client.lock(description)
                    .holdAtMost(Duration.ofNanos(100_000))
                    .tryAcquire()
                    .orElseThrow()
                    .onLost(_ -> lost.countDown());
        });
        try {
            assertThat(keptHoldRenewals.tryAcquire(KEPT_HOLD_COUNT, PROGRESS_TIMEOUT_SECONDS, SECONDS))
                    .as("renewals in %s", description)
                    .isTrue();
            assertThat(lost.await(PROGRESS_TIMEOUT_SECONDS, SECONDS))
                    .as("onLost in %s", description)
                    .isTrue();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static void occupyAllCarriersDuring(Runnable action) throws InterruptedException {
        int carrierCount = ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class)
                .getParallelism();
        CountDownLatch mounted = new CountDownLatch(carrierCount);
        AtomicBoolean finished = new AtomicBoolean();
        for (int i = 0; i < carrierCount; i++) {
            Thread.startVirtualThread(() -> {
                mounted.countDown();
                while (!finished.get()) {
                    Thread.onSpinWait();
                }
            });
        }
        try {
            mounted.await();
            action.run();
        } finally {
            finished.set(true);
        }
    }

    @Test
    void futuresCompleteWhileAllCarriersAreOccupied() throws Exception {
        try (LockClient client = Locks.connect(this::openRecordingStore, OPTIONS)) {
            occupyAllCarriersDuring(() -> assertThat(CompletableFuture.allOf(
                            client.lock("a").acquireAsync(LONG_WAIT).thenCompose(Hold::closeAsync),
                            client.semaphore("b", 1).acquireAsync(LONG_WAIT).thenCompose(Hold::closeAsync)))
                    .succeedsWithin(PROGRESS_TIMEOUT_SECONDS, SECONDS));
        }
    }

    @Test
    void storeIsNeverCalledOnVirtualThread() throws Exception {
        callOnVirtualThread(() -> {
            try (LockClient client = Locks.connect(this::openRecordingStore, OPTIONS)) {
                for (int user = 0; user < 6; user++) {
                    useLocks(client, user == 0 ? 5 : user);
                }
                var readWriteLock = client.readWriteLock("downgraded");
                readWriteLock.writeLock().lock();
                readWriteLock.readLock().lock();
                readWriteLock.writeLock().unlock();
                readWriteLock.readLock().unlock();
                client.job("job").tryStart(Instant.now()).orElseThrow().close();
                client.admin().check();
                return client.admin().list("", 10);
            }
        });
        assertThat(operationsOnVirtualThreads).isEmpty();
    }

    @Test
    void callbacksUseContextClassLoaderOfConnectingThread() throws Exception {
        try (URLClassLoader applicationLoader =
                        new URLClassLoader(new URL[0], getClass().getClassLoader());
                LockClient client = callOnVirtualThread(() -> {
                    Thread.currentThread().setContextClassLoader(applicationLoader);
                    return Locks.connect("memory:class-loader");
                })) {
            CompletableFuture<ClassLoader> inOnElected = new CompletableFuture<>();
            CompletableFuture<ClassLoader> inOnLost = new CompletableFuture<>();
            try (Election _ = client.elect("election", _ -> inOnElected.complete(getContextClassLoader()))) {
                assertThat(inOnElected.get()).isSameAs(applicationLoader);
            }

            Hold hold = client.lock("a").holdAtMost(LONG_WAIT).acquire(LONG_WAIT);
            hold.onLost(_ -> inOnLost.complete(getContextClassLoader()));
            CompletableFuture<ClassLoader> inStage = new CompletableFuture<>();
            var _ = client.lock("a").acquireAsync(LONG_WAIT).thenAccept(next -> {
                next.close();
                inStage.complete(getContextClassLoader());
            });
            client.admin()
                    .forceRelease(
                            "a",
                            client.admin().inspect("a").holders().getFirst().id());

            assertThat(inOnLost.get()).isSameAs(applicationLoader);
            assertThat(inStage.get()).isSameAs(applicationLoader);
        }
    }

    private static ClassLoader getContextClassLoader() {
        return Thread.currentThread().getContextClassLoader();
    }

    private static <T> T callOnVirtualThread(Callable<T> task) throws Exception {
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            return executor.submit(task).get();
        }
    }

    private LockStore openRecordingStore(StoreContext context) {
        storeContext = context;
        recordOperation("open");
        MemoryStore store = new MemoryStore(new MemoryServer(System::nanoTime), context);
        return (LockStore) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {LockStore.class}, (_, method, arguments) -> {
                    recordOperation(method.getName());
                    if (method.getName().equals("renew")) {
                        keptHoldRenewals.release((int) ((List<?>) arguments[0])
                                .stream()
                                        .filter(claim -> ((Claim) claim).name().startsWith("kept "))
                                        .count());
                    }
                    return method.invoke(store, arguments);
                });
    }

    private void recordOperation(String operation) {
        // These two return a constant, and make no call to the server.
        if (Thread.currentThread().isVirtual()
                && !Set.of("marks", "keepsTimeout").contains(operation)) {
            operationsOnVirtualThreads.add(operation);
        }
    }
}
