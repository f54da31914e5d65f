package dev.holdfast.internal.job;

import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedJob;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.simulation.SimulatedNetwork.Fault;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Jobs under the faults that only a simulated store can time exactly. The kit has the rest. */
class JobTest extends SimulationTestBase {
    private final Instant slot = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    private final Client firstClient = newClient("one", OPTIONS);
    private final Client secondClient = newClient("two", OPTIONS);
    private final DistributedJob first = firstClient.locks().job("report");
    private final DistributedJob second = secondClient.locks().job("report");

    @Test
    void lateNodeOnlyReadsMark() {
        simulation.run(() -> {
            first.tryStart(slot).orElseThrow().close();

            assertThat(second.tryStart(slot)).isEmpty();
            assertThat(secondClient.network().calls).containsExactly("read");
        });
    }

    @Test
    void brieflyHeldLockDoesNotSkipSlot() {
        simulation.run(() -> {
            Hold late = secondClient.locks().lock("report").tryAcquire().orElseThrow();
            simulation.spawnAfter(100 * MILLISECOND, late::close);

            assertThat(first.tryStart(slot)).isPresent();
            assertThat(second.tryStart(slot.plusSeconds(1))).isEmpty();
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"RESPONSE_LOST", "REQUEST_LOST", "RESET", "LATE", "NOT_SENT"})
    void slotStartsOnceWhenRaiseFailsOnce(Fault fault) {
        simulation.run(() -> {
            firstClient.network().injectOnce("raise", fault);
            first.tryStart(slot).orElseThrow().close();

            assertThat(second.tryStart(slot)).isEmpty();
        });
    }

    @Test
    void runnerWithDroppedClaimDoesNotStartBesideSuccessor() {
        simulation.run(() -> {
            List<Optional<Hold>> successor = new ArrayList<>();
            // The first runner has read the mark under its lock, and stalls before its raise.
            firstClient.network().faults = operation -> {
                if (operation.equals("raise")) {
                    String claim = firstClient
                            .network()
                            .directStore
                            .inspect("report")
                            .holders()
                            .getFirst()
                            .id();
                    firstClient.network().directStore.release("report", claim);
                    secondClient.network().injectOnce("raise", Fault.REQUEST_LOST);
                    simulation.spawn(() -> successor.add(second.tryStart(slot)));
                    simulation.waitUntil(() -> secondClient.network().calls.contains("raise"));
                }
                return Fault.NONE;
            };

            assertThatThrownBy(() -> first.tryStart(slot)).isInstanceOf(LockLostException.class);
            simulation.waitUntil(() -> !successor.isEmpty());
            assertThat(successor.getFirst()).isPresent();
        });
    }

    @Test
    void outageThrowsAndReleasesLock() {
        simulation.run(() -> {
            firstClient.network().faults = operation -> operation.equals("raise") ? Fault.REFUSED : Fault.NONE;

            assertThatThrownBy(() -> first.tryStart(slot)).isInstanceOf(LockUnavailableException.class);
            assertThat(second.tryStart(slot)).isPresent();
        });
    }

    @Test
    void runUntilDoneRetriesThroughOutageWithinWait() {
        simulation.run(() -> {
            firstClient.network().injectAlways(Fault.REFUSED);
            simulation.spawnAfter(5 * SECOND, () -> firstClient.network().injectAlways(Fault.NONE));

            assertThat(first.runUntilDone(slot, Duration.ofSeconds(10), hold -> {}))
                    .isTrue();
        });
    }

    @Test
    void workOutlivingItsHoldIsNotRecordedAsDone() {
        simulation.run(() -> {
            DistributedJob limited = first.holdAtMost(Duration.ofMillis(100));

            assertThatThrownBy(() -> limited.runUntilDone(slot, Duration.ZERO, hold -> simulation.sleep(SECOND)))
                    .isInstanceOf(LockLostException.class);
            assertThat(second.runUntilDone(slot, Duration.ZERO, hold -> {})).isTrue();
        });
    }

    @Test
    void gapIsMeasuredByStoreClock() {
        simulation.run(() -> {
            first.tryStartAfter(Duration.ofSeconds(60)).orElseThrow().close();
            simulation.sleep(60 * SECOND - 20 * MILLISECOND);
            assertThat(second.tryStartAfter(Duration.ofSeconds(60))).isEmpty();
            simulation.sleep(20 * MILLISECOND);
            assertThat(second.tryStartAfter(Duration.ofSeconds(60))).isPresent();
        });
    }

    @Test
    void slotOrGapOutOfRangeIsRejectedWithCause() {
        simulation.run(() -> {
            for (Instant bad : List.of(Instant.MAX, Instant.MIN, Instant.EPOCH, slot.plusSeconds(600))) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> first.tryStart(bad))
                        .withMessageContaining("the store's clock");
            }
            for (Duration bad : List.of(Duration.ZERO, Duration.ofNanos(1), Duration.ofSeconds(Long.MAX_VALUE))) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> first.tryStartAfter(bad))
                        .withMessageContaining("from 1 ms to 366 days");
            }
            assertThat(firstClient.locks().admin().lastStart("report")).isEmpty();
        });
    }
}
