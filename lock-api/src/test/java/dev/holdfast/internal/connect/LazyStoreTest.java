package dev.holdfast.internal.connect;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedJob;
import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.internal.memory.MemoryProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreFactory;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class LazyStoreTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final LockOptions LAZY = LockOptions.defaults().withFailFast(false);

    private final Queue<String> storeCalls = new ConcurrentLinkedQueue<>();
    private final CompletableFuture<Boolean> storeClosed = new CompletableFuture<>();
    private volatile StoreFactory factory = _ -> {
        throw StoreException.notSent("Connection refused", null);
    };
    private final StoreFactory currentFactory = context -> factory.open(context);

    @AutoClose
    private final LockClient locks = Locks.connect(currentFactory, LAZY);

    @Test
    void attemptsFailAtOnceWhileUnconnected() {
        assertThatThrownBy(() -> locks.lock("a").lock())
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("unavailable since start-up: Connection refused");
        assertThatThrownBy(() -> locks.semaphore("a", 1).acquire(Duration.ofDays(1)))
                .isInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(() -> locks.job("a").tryStart(Instant.now())).isInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(() -> locks.admin().lastStart("a")).isInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(() -> locks.admin().check()).isInstanceOf(LockUnavailableException.class);
    }

    @Test
    void objectsCreatedWhileUnconnectedWorkAfterConnecting() throws Exception {
        Instant slot = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        DistributedJob job = locks.job("report");
        DistributedSemaphore semaphore = locks.semaphore("model", 1);
        CompletableFuture<Hold> term = new CompletableFuture<>();
        Election election = locks.elect("leader", term::complete);
        assertThatThrownBy(election::leader).isInstanceOf(LockUnavailableException.class);

        factory = this::openRecordingStore;

        Hold elected = term.get(TIMEOUT.toSeconds(), SECONDS);
        assertThat(election.term()).contains(elected);
        try (Hold _ = job.tryStart(slot).orElseThrow();
                Hold _ = semaphore.acquire(TIMEOUT)) {
            assertThat(semaphore.tryAcquire()).isEmpty();
        }
        assertThat(locks.admin().lastStart("report")).contains(slot);
        assertThat(storeCalls).contains("callsBeforeBatching");
        locks.close();
        assertThat(storeClosed).isDone();
    }

    @Test
    void rejectedClaimIsNotReleasedAfterConnecting() throws Exception {
        assertThatThrownBy(() -> locks.lock("a").tryLock()).isInstanceOf(LockUnavailableException.class);
        factory = this::openRecordingStore;
        CompletableFuture<Hold> term = new CompletableFuture<>();
        locks.elect("leader", term::complete);
        term.get(TIMEOUT.toSeconds(), SECONDS);

        locks.close();

        assertThat(storeCalls).containsOnlyOnce("claim", "release");
    }

    @Test
    void storeThatOpensAfterCloseIsClosed() throws Exception {
        CompletableFuture<Boolean> opening = new CompletableFuture<>();
        CompletableFuture<Boolean> clientClosed = new CompletableFuture<>();
        factory = context -> {
            opening.complete(true);
            clientClosed.join();
            return openRecordingStore(context);
        };
        opening.get(TIMEOUT.toSeconds(), SECONDS);

        locks.close();
        clientClosed.complete(true);

        assertThat(storeClosed).succeedsWithin(TIMEOUT);
        assertThatIllegalStateException().isThrownBy(() -> locks.elect("a", _ -> {}));
    }

    @Test
    void closeInterruptsConnectInProgress() throws Exception {
        CompletableFuture<Thread> connectThread = new CompletableFuture<>();
        factory = _ -> {
            connectThread.complete(Thread.currentThread());
            try {
                Thread.sleep(TIMEOUT.multipliedBy(2));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            throw StoreException.notSent("Connection timed out", null);
        };
        Thread thread = connectThread.get(TIMEOUT.toSeconds(), SECONDS);

        locks.close();

        assertThat(thread.join(TIMEOUT)).isTrue();
    }

    @Test
    void connectThrowsForPermanentFailureAndMalformedUrl() {
        factory = _ -> {
            throw StoreException.permanentFailure("Wrong password", null);
        };
        assertThatThrownBy(() -> Locks.connect(currentFactory, LAZY))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("Wrong password");
        assertThatIllegalArgumentException().isThrownBy(() -> Locks.connect("memory:?unknown=1", LAZY));
    }

    /** An inherited default method would hide the real store's version. */
    @Test
    void overridesEveryStoreMethod() {
        assertThat(LazyStore.class.getMethods()).noneMatch(method -> method.getDeclaringClass() == LockStore.class);
    }

    private LockStore openRecordingStore(StoreContext context) {
        LockStore store = new MemoryProvider().open("memory:" + UUID.randomUUID(), context);
        return (LockStore) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {LockStore.class}, (_, method, arguments) -> {
                    storeCalls.add(method.getName());
                    if (method.getName().equals("close")) {
                        storeClosed.complete(true);
                    }
                    try {
                        return method.invoke(store, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}
