package dev.holdfast.internal.lock;

import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.Locks;
import dev.holdfast.internal.client.DefaultLockClient;
import dev.holdfast.internal.simulation.SimulatedNetwork.Fault;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code withLockAsync}, {@code closeAsync}, {@code validFor}, {@code extendLimit}, and what exceptions tell. */
class HoldTest extends SimulationTestBase {
    private final Client local = newClient("local");
    private final Client remote = newClient("remote");
    private final DistributedLock lock = local.locks().lock("a");

    private boolean isFree() {
        return remote.network().directStore.list("", 1).isEmpty();
    }

    @Test
    void closeAsyncCompletesWithinTimeoutWhenStoreHangs() {
        simulation.run(() -> {
            Hold hold = lock.acquire(LEASE);
            local.network().injectOnce("release", Fault.REQUEST_LOST);
            long startNanos = simulation.nanoTime();
            CompletableFuture<Void> closing = hold.closeAsync();
            assertThat(simulation.nanoTime()).isEqualTo(startNanos);
            assertThat(hold.validFor()).isZero();
            simulation.sleep(TIMEOUT.toNanos() + MILLISECOND);
            assertThat(closing).isCompleted();
            simulation.waitUntil(this::isFree);
        });
    }

    @Test
    void closeAsyncReportsLossDetectedByRelease() {
        simulation.run(() -> {
            Hold hold = lock.acquire(LEASE);
            remote.network()
                    .directStore
                    .removeClaim(
                            "a",
                            remote.locks()
                                    .admin()
                                    .inspect("a")
                                    .holders()
                                    .getFirst()
                                    .id());
            CompletableFuture<Void> closing = hold.closeAsync();
            simulation.waitUntil(closing::isDone);
            assertThatThrownBy(closing::join)
                    .cause()
                    .isInstanceOfSatisfying(
                            LockLostException.class,
                            e -> assertThat(e.lockName()).contains("a"));
        });
    }

    @Test
    void disconnectedHoldExpiresExactlyAtValidFor() {
        simulation.run(() -> {
            Hold hold = lock.acquire(LEASE);
            local.network().injectAlways(Fault.REQUEST_LOST);
            simulation.sleep(hold.validFor().toNanos() - 1);
            assertThat(hold.isValid()).isTrue();
            simulation.sleep(1);
            assertThat(hold.isValid()).isFalse();
        });
    }

    @Test
    void extendLimitNeverShortensAndFailsAfterExpiry() {
        simulation.run(() -> {
            Hold hold = lock.holdAtMost(Duration.ofSeconds(1)).acquire(LEASE);
            simulation.sleep(SECOND / 2);
            hold.extendLimit(Duration.ofSeconds(10));
            hold.extendLimit(Duration.ofSeconds(1));
            simulation.sleep(10 * SECOND - 1);
            assertThat(hold.isValid()).isTrue();
            simulation.sleep(1);
            assertThatThrownBy(() -> hold.extendLimit(LEASE)).isInstanceOf(LockLostException.class);
        });
    }

    @Test
    void cancelDoesNotReleaseWhileWorkRuns() {
        simulation.run(() -> {
            CompletableFuture<String> work = new CompletableFuture<>();
            CompletableFuture<String> result = lock.withLockAsync(LEASE, hold -> work);
            simulation.sleep(MILLISECOND);
            result.cancel(true);
            simulation.sleep(2 * LEASE.toNanos());
            assertThat(isFree()).isFalse();
            work.complete("done");
            simulation.waitUntil(this::isFree);
        });
    }

    @Test
    void withLockAsyncCompletesAfterReleaseWithFailureOfWork() {
        simulation.run(() -> {
            CompletableFuture<Object> failing = local.locks().lock("a").withLockAsync(LEASE, hold -> {
                throw new ArithmeticException();
            });
            simulation.waitUntil(failing::isDone);
            assertThatThrownBy(failing::join).hasCauseInstanceOf(ArithmeticException.class);
            assertThat(isFree()).isTrue();
            CompletableFuture<Boolean> isFreeOnCompletion = lock.withLockAsync(
                            LEASE, CompletableFuture::completedFuture)
                    .thenApply(hold -> isFree());
            simulation.waitUntil(isFreeOnCompletion::isDone);
            assertThat(isFreeOnCompletion).isCompletedWithValue(true);
        });
    }

    @Test
    void timeoutExceptionContainsLockNameAndHolders() {
        simulation.run(() -> {
            remote.locks().lock("a").lock();
            assertThatThrownBy(() -> lock.acquire(Duration.ZERO))
                    .isInstanceOfSatisfying(LockTimeoutException.class, e -> {
                        assertThat(e.lockName()).contains("a");
                        assertThat(e.holders())
                                .singleElement()
                                .matches(holder -> holder.clientName().equals("remote"));
                    });
        });
    }

    @Test
    @Timeout(120)
    void cancellationsRacingWithGrantLeaveNoHold() throws Exception {
        AtomicInteger started = new AtomicInteger();
        try (LockClient locks = Locks.connect("memory:cancelled")) {
            long delayNanos = 20_000;
            for (int i = 0; i < 10_000; i++) {
                CompletableFuture<Integer> result = locks.lock("name " + i)
                        .withLockAsync(LEASE, hold -> CompletableFuture.completedFuture(started.incrementAndGet()));
                int before = started.get();
                for (long endNanos = System.nanoTime() + delayNanos;
                        System.nanoTime() - endNanos < 0 && !result.isDone(); ) {
                    Thread.onSpinWait();
                }
                result.cancel(false);
                // The delay converges on the time of the grant.
                delayNanos =
                        Math.min(started.get() > before ? delayNanos * 9 / 10 : delayNanos * 11 / 10 + 100, 2_000_000);
            }
            await().atMost(Duration.ofMinutes(1)).until(((DefaultLockClient) locks).engine()::isEmpty);
            assertThat(locks.admin().list("", 1)).isEmpty();
            assertThat(started.get()).isBetween(1, 9_999);
        }
    }

    @Test
    void garbageCollectedOpenHoldIsLoggedAndStaysHeld() throws Exception {
        List<String> lines = new CopyOnWriteArrayList<>();
        Handler handler = new Handler() {
            @Override
            public void publish(LogRecord line) {
                lines.add(line.getMessage());
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
        Logger log = Logger.getLogger("dev.holdfast");
        log.addHandler(handler);
        log.setLevel(Level.WARNING);
        try (LockClient locks = Locks.connect("memory:dropped?lease=4s&store-timeout=100ms");
                Hold kept = locks.lock("kept").acquire(LEASE)) {
            locks.lock("closed").acquire(LEASE).close();
            locks.lock("dropped").acquire(LEASE);
            await().atMost(Duration.ofMinutes(1))
                    .pollInterval(Duration.ofMillis(500))
                    .until(() -> {
                        System.gc();
                        return lines.stream().anyMatch(line -> line.contains("\"dropped\" was garbage-collected"));
                    });
            assertThat(lines).noneMatch(line -> line.contains("\"kept\"") || line.contains("\"closed\""));
            assertThat(locks.lock("dropped").tryAcquire()).isEmpty();
        } finally {
            log.removeHandler(handler);
            disableLogging();
        }
    }
}
