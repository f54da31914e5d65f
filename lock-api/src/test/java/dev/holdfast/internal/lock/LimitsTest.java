package dev.holdfast.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Rules 11.2 and 11.4 with real threads: the limits, and users' code that blocks. */
@Timeout(240)
class LimitsTest {
    private static final Duration LONG_WAIT = Duration.ofMinutes(3);

    @Test
    void blockedStagesPreventNeitherRenewalNorLossNotification() throws Exception {
        SimulationTestBase.disableLogging();
        Semaphore gate = new Semaphore(0);
        AtomicInteger running = new AtomicInteger();
        try (LockClient locks = Locks.connect("memory:blocked-stages?lease=6s");
                LockClient other = Locks.connect("memory:blocked-stages")) {
            Hold unrelated = locks.lock("unrelated").acquire(LONG_WAIT);
            List<String> names =
                    IntStream.range(0, 10_000).mapToObj(i -> "name " + i).toList();
            List<CompletableFuture<Boolean>> stages = new ArrayList<>();
            // They are taken at first, so that each stage is attached before its future completes.
            try (HoldGroup blockingHolds = other.acquireAll(names, LONG_WAIT)) {
                names.forEach(name ->
                        stages.add(locks.lock(name).acquireAsync(LONG_WAIT).thenApply(hold -> {
                            running.incrementAndGet();
                            gate.acquireUninterruptibly();
                            try (hold) {
                                return hold.isValid();
                            }
                        })));
            }
            await().atMost(LONG_WAIT).until(() -> running.get() == 512);

            CountDownLatch lost = new CountDownLatch(1);
            locks.lock("limited")
                    .holdAtMost(Duration.ofSeconds(6))
                    .acquire(LONG_WAIT)
                    .onLost(cause -> lost.countDown());
            lost.await();
            assertThat(running).hasValue(512);
            gate.release(names.size());
            assertThat(stages).allMatch(CompletableFuture::join);
            unrelated.close();
        }
    }

    @Test
    void manyStagesMayEachBlockOnNestedAttempt() throws Exception {
        CountDownLatch enoughStagesBlocked = new CountDownLatch(512);
        try (LockClient locks = Locks.connect("memory:nested")) {
            List<String> names =
                    IntStream.range(0, 600).mapToObj(i -> "outer " + i).toList();
            List<CompletableFuture<Void>> stages = new ArrayList<>();
            try (HoldGroup blockingHolds = locks.acquireAll(names, LONG_WAIT)) {
                names.forEach(name ->
                        stages.add(locks.fairLock(name).acquireAsync(LONG_WAIT).thenAccept(outer -> {
                            enoughStagesBlocked.countDown();
                            try {
                                enoughStagesBlocked.await();
                            } catch (InterruptedException e) {
                                throw new AssertionError(e);
                            }
                            locks.lock("inner " + name)
                                    .acquireAsync(LONG_WAIT)
                                    .join()
                                    .close();
                            outer.closeAsync().join();
                        })));
            }
            CompletableFuture.allOf(stages.toArray(CompletableFuture<?>[]::new)).get();
            assertThat(locks.admin().list("", 1)).isEmpty();
        }
    }

    @Test
    void attemptBeyondWaiterLimitFailsUntilOthersAreCancelled() throws Exception {
        try (LockClient locks = Locks.connect("memory:cap");
                Hold hold = locks.lock("a").acquire(LONG_WAIT)) {
            DistributedLock lock = locks.lock("a");
            List<CompletableFuture<Hold>> waiting = new ArrayList<>();
            for (int i = 0; i < LockAcquirer.MAX_WAITERS; i++) {
                waiting.add(lock.acquireAsync(Duration.ofDays(365_000)));
            }
            assertThat(waiting).noneMatch(CompletableFuture::isDone);
            assertThatThrownBy(() -> lock.acquireAsync(LONG_WAIT).getNow(null))
                    .hasCauseInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("200000 attempts waiting");
            assertThatThrownBy(lock::lock).isInstanceOf(LockUnavailableException.class);
            assertThat(hold.isValid()).isTrue();

            // From the back: a search from the front for each would outlast the test.
            Collections.reverse(waiting);
            waiting.forEach(attempt -> attempt.cancel(false));
            assertThat(lock.tryAcquire(Duration.ofMillis(1))).isEmpty();
        }
    }

    @Test
    void urlBeyondLengthLimitIsRejected() {
        assertThatThrownBy(() -> Locks.connect("memory:" + "a".repeat(20_000)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("at most 16384 characters");
    }

    @Test
    void adminOnlyClientListsButCannotLock() throws Exception {
        try (LockClient locks = Locks.connect("memory:admin-only");
                LockClient adminClient = Locks.connect(
                        "memory:admin-only", LockOptions.defaults().withAdminOnly());
                Hold hold = locks.lock("a").acquire(LONG_WAIT)) {
            assertThat(adminClient.admin().list("", 10)).hasSize(1);
            assertThatThrownBy(adminClient.lock("b")::tryLock).isInstanceOf(IllegalStateException.class);
            assertThatThrownBy(adminClient.admin()::check).isInstanceOf(IllegalStateException.class);
        }
    }
}
