package dev.holdfast.internal.semaphore;

import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Hold;
import dev.holdfast.LockListener;
import dev.holdfast.LockMode;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.simulation.SimulatedNetwork.Fault;
import dev.holdfast.internal.simulation.Simulation;
import dev.holdfast.internal.simulation.SimulationTestBase;
import dev.holdfast.internal.util.ReservedNames;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The semaphore on a fake clock. The kit has its rules on real stores, and {@code MoveModelTest} its random faults. */
class SemaphoreTest extends SimulationTestBase {
    private static final Duration LONG_WAIT = Duration.ofMinutes(5);

    private final List<String> events = new ArrayList<>();
    private final Client firstClient = newClient("one", OPTIONS.withListener(new LockListener() {
        @Override
        public void onAcquired(String name, LockMode mode, Duration waited) {
            events.add("acquired " + name + " after " + waited.toSeconds());
        }

        @Override
        public void onReleased(String name, LockMode mode, Duration held) {
            events.add("released " + name + " after " + held.toSeconds());
        }

        @Override
        public void onBusy(String name, LockMode mode, Duration waited) {
            events.add("busy " + name + " after " + waited.toSeconds());
        }
    }));
    private final Client secondClient = newClient("two", OPTIONS);
    private final DistributedSemaphore first = firstClient.locks().semaphore("pool", 1);
    private final DistributedSemaphore second = secondClient.locks().semaphore("pool", 1);

    @Test
    void concurrentAttemptsUpToPermitCountSucceedAndNextFails() {
        simulation.run(() -> {
            DistributedSemaphore large = secondClient.locks().semaphore("pool", 1_000);
            List<CompletableFuture<Hold>> attempts = Stream.generate(() -> large.acquireAsync(Duration.ZERO))
                    .limit(1_000)
                    .toList();
            simulation.waitUntil(() -> attempts.stream().allMatch(CompletableFuture::isDone));

            assertThat(attempts).allMatch(each -> each.join().isValid());
            assertThat(large.tryAcquire()).isEmpty();
        });
    }

    @Test
    void heldGateIsNotReportedAsFullSemaphore() {
        simulation.run(() -> {
            try (Hold gate =
                    secondClient.locks().lock(ReservedNames.toGateName("pool")).acquire(LONG_WAIT)) {
                assertThat(first.tryAcquire()).isPresent();
                assertThat(first.tryAcquire()).isEmpty();
            }
        });
    }

    @Test
    void attemptsBypassingHeldGateTakeEveryPermit() {
        simulation.run(() -> {
            try (Hold gate =
                    secondClient.locks().lock(ReservedNames.toGateName("pool")).acquire(LONG_WAIT)) {
                DistributedSemaphore five = firstClient.locks().semaphore("pool", 5);
                List<CompletableFuture<Hold>> attempts = Stream.generate(() -> five.acquireAsync(Duration.ZERO))
                        .limit(50)
                        .toList();
                simulation.waitUntil(() -> attempts.stream().allMatch(CompletableFuture::isDone));

                assertThat(attempts)
                        .filteredOn(each -> !each.isCompletedExceptionally())
                        .hasSize(5);
            }
        });
    }

    @Test
    void waiterLosingGateReleasesItsClaim() {
        simulation.run(() -> {
            Hold held = second.acquire(LONG_WAIT);
            CompletableFuture<Hold> attemptLosingGate = first.acquireAsync(LONG_WAIT);
            simulation.sleep(SECOND);
            CompletableFuture<Hold> next = second.acquireAsync(LONG_WAIT);
            String gate = ReservedNames.toGateName("pool");
            secondClient
                    .locks()
                    .admin()
                    .forceRelease(
                            gate,
                            secondClient
                                    .locks()
                                    .admin()
                                    .inspect(gate)
                                    .holders()
                                    .getFirst()
                                    .id());
            simulation.sleep(SECOND);
            held.close();

            simulation.waitUntil(next::isDone);
            next.join().close();
            simulation.waitUntil(attemptLosingGate::isDone);
            assertThat(attemptLosingGate.join().isValid()).isTrue();
        });
    }

    @Test
    void limitAndEventsStartAtGrantOfPermit() {
        simulation.run(() -> {
            Hold held = second.acquire(LONG_WAIT);
            assertThatThrownBy(() -> first.acquire(Duration.ofSeconds(2)))
                    .isInstanceOfSatisfying(
                            LockTimeoutException.class,
                            busy -> assertThat(busy.holders())
                                    .singleElement()
                                    .matches(holder -> holder.clientName().equals("two")));
            simulation.spawnAfter(10 * SECOND, held::close);

            first.holdAtMost(Duration.ofSeconds(3)).acquire(LONG_WAIT).close();
            Hold limited = first.holdAtMost(Duration.ofSeconds(3)).acquire(LONG_WAIT);
            simulation.sleep(2_900 * MILLISECOND);
            assertThat(limited.isValid()).isTrue();
            simulation.sleep(200 * MILLISECOND);
            assertThat(limited.isValid()).isFalse();
            assertThat(events)
                    .containsExactly(
                            "busy pool after 2",
                            "acquired pool after 10",
                            "released pool after 0",
                            "acquired pool after 0");
        });
    }

    @Test
    void localReleaseWakesWaiterBeforeNextPoll() {
        simulation.run(() -> {
            Hold held = first.acquire(LONG_WAIT);
            CompletableFuture<Hold> waiter = first.acquireAsync(LONG_WAIT);
            simulation.sleep(20 * SECOND);
            int callCount = firstClient.network().calls.size();
            simulation.waitUntil(() -> firstClient.network().calls.lastIndexOf("inspect") >= callCount);
            held.close();
            simulation.sleep(10 * MILLISECOND);

            assertThat(waiter).isCompleted();
        });
    }

    @Test
    void hangingOrDenyingStoreFailsAsUnavailableByDeadline() {
        simulation.run(() -> {
            firstClient.network().injectAlways(Fault.REQUEST_LOST);
            long startNanos = simulation.nanoTime();
            assertThatThrownBy(() -> first.tryAcquire(Duration.ofSeconds(1)))
                    .isInstanceOf(LockUnavailableException.class);
            assertThat(simulation.nanoTime() - startNanos).isBetween(SECOND, SECOND + TIMEOUT.toNanos() + MILLISECOND);

            secondClient.network().faults = operation -> operation.equals("inspect") ? Fault.DENIED : Fault.NONE;
            assertThatThrownBy(() -> second.acquire(LONG_WAIT)).hasMessageContaining("Denied");
        });
    }

    @Test
    void interruptEndsWaitAndLeavesNoClaim() {
        simulation.run(() -> {
            Hold held = second.acquire(LONG_WAIT);
            Simulation.Task waiter = simulation.spawn(
                    () -> assertThatThrownBy(() -> first.acquire(LONG_WAIT)).isInstanceOf(InterruptedException.class));
            simulation.sleep(SECOND);
            waiter.interrupt();
            waiter.join();
            simulation.sleep(10 * MILLISECOND);
            held.close();

            assertThat(firstClient.network().directStore.list("", 9)).isEmpty();
        });
    }

    @Test
    void closeFailsPermitWaitersImmediately() {
        simulation.run(() -> {
            second.acquire(LONG_WAIT);
            List<CompletableFuture<Hold>> waiters =
                    List.of(first.acquireAsync(LONG_WAIT), first.acquireAsync(LONG_WAIT));
            simulation.sleep(SECOND);
            long startNanos = simulation.nanoTime();
            firstClient.locks().close();

            assertThat(simulation.nanoTime() - startNanos).isLessThan(TIMEOUT.toNanos() / 2);
            assertThat(waiters)
                    .allSatisfy(
                            waiter -> assertThatThrownBy(waiter::join).hasCauseInstanceOf(IllegalStateException.class));
            assertThatThrownBy(first::tryAcquire).isInstanceOf(IllegalStateException.class);
        });
    }

    @Test
    void longestNamesGetDistinctGatesAndPermitCountIsValidated() {
        assertThat(ReservedNames.toGateName("x".repeat(512)))
                .hasSizeLessThan(512)
                .isNotEqualTo(ReservedNames.toGateName("x".repeat(511) + "y"));
        for (int permits : List.of(0, -1, 1_001)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> firstClient.locks().semaphore("pool", permits))
                    .withMessageContaining("1 to 1,000");
        }
    }
}
