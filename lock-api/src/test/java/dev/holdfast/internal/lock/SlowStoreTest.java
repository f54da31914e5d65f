package dev.holdfast.internal.lock;

import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockListener;
import dev.holdfast.LockMode;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.simulation.SimulatedNetwork.Fault;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Groups and limited holds on a store that is slow or briefly unreachable. */
class SlowStoreTest extends SimulationTestBase {
    private static final LockOptions DEFAULTS = LockOptions.defaults();

    private final Client local = newClient("local", DEFAULTS);

    @Test
    void acquireAllDeadlineCoversAttemptsAndReleases() {
        simulation.run(() -> {
            local.network().latencyNanos = SECOND;
            List<String> names = List.of("a", "b", "c", "d", "e", "f", "g", "h");
            long startNanos = simulation.nanoTime();
            assertThatThrownBy(() -> local.locks().acquireAll(names, Duration.ofMillis(500)))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("of the group's 8 locks");
            assertThat(simulation.nanoTime() - startNanos).isLessThan(3_501 * MILLISECOND);
            simulation.sleep(2 * SECOND);
            assertThat(local.network().directStore.list("", 10)).isEmpty();
        });
    }

    @Test
    void groupReportsNoLossAfterNormalClose() {
        simulation.run(() -> {
            HoldGroup group = local.locks().acquireAll(List.of("a", "z"), LEASE);
            AtomicInteger lossCount = new AtomicInteger();
            group.get("a").onLost(cause -> lossCount.incrementAndGet());
            local.network()
                    .directStore
                    .removeClaim(
                            "a",
                            local.locks()
                                    .admin()
                                    .inspect("a")
                                    .holders()
                                    .getFirst()
                                    .id());
            local.network().latencyNanos = 100 * MILLISECOND;
            local.network().faults = operation ->
                    Collections.frequency(local.network().calls, "release") == 0 ? Fault.NOT_SENT : Fault.SLOW;
            group.close();
            simulation.sleep(10 * SECOND);
            assertThat(lossCount).hasValue(0);
        });
    }

    @Test
    void oneSecondLimitIsKeptAt650MillisecondsLatency() {
        simulation.run(() -> {
            Client slow = newClient("slow", DEFAULTS.withStoreTimeout(Duration.ofMillis(722)));
            slow.network().injectAlways(Fault.SLOW);
            slow.network().hasSymmetricLatency = true;
            Hold hold = slow.locks().lock("a").holdAtMost(Duration.ofSeconds(1)).acquire(Duration.ofSeconds(10));
            simulation.sleep(990 * MILLISECOND);
            assertThat(hold.isValid()).isTrue();
        });
    }

    @Test
    void latencyAboveLeaseFailsWithCause() {
        simulation.run(() -> {
            Client slow = newClient("slow", DEFAULTS.withStoreTimeout(Duration.ofMillis(1050)));
            slow.network().injectAlways(Fault.SLOW);
            slow.network().hasSymmetricLatency = true;
            DistributedLock lock = slow.locks().lock("a").holdAtMost(Duration.ofSeconds(1));
            assertThatThrownBy(() -> lock.acquire(Duration.ofSeconds(4)))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("take too long for a lease of 1 s");
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 150, 290, 310, 500, 690, 990})
    void limitedHoldSurvivesOutageOfThreeQuartersOfLimit(int startMillis) {
        simulation.run(() -> {
            Hold hold =
                    local.locks().lock("a").holdAtMost(Duration.ofSeconds(3)).acquire(LEASE);
            simulation.spawnAfter(startMillis * MILLISECOND, () -> {
                local.network().injectAlways(Fault.REFUSED);
                simulation.sleep(2_300 * MILLISECOND);
                local.network().injectAlways(Fault.NONE);
            });
            simulation.sleep(2_999 * MILLISECOND);
            assertThat(hold.isValid()).isTrue();
            simulation.sleep(2 * MILLISECOND);
            assertThat(hold.isValid()).isFalse();
        });
    }

    @ParameterizedTest
    @CsvSource({"1, 3000, 280, 2300", "20, 2000, 100, 1300", "200, 6000, 590, 3900"})
    void limitedHoldsSurviveOutageWithLostRequests(int holdCount, int limitMillis, int startMillis, int outageMillis) {
        simulation.run(() -> {
            long startNanos = simulation.nanoTime();
            List<CompletableFuture<Hold>> holds = IntStream.range(0, holdCount)
                    .mapToObj(i -> local.locks()
                            .lock("name " + i)
                            .holdAtMost(Duration.ofMillis(limitMillis))
                            .acquireAsync(LEASE))
                    .toList();
            simulation.sleep(startMillis * MILLISECOND);
            local.network().injectAlways(Fault.REQUEST_LOST);
            simulation.sleep(outageMillis * MILLISECOND);
            local.network().injectAlways(Fault.NONE);
            simulation.sleep(startNanos + limitMillis * MILLISECOND - simulation.nanoTime());
            assertThat(holds).allMatch(hold -> hold.join().isValid());
        });
    }

    @Test
    void listenerGetsReleaseEventBeforeNextGrant() {
        List<String> events = new ArrayList<>();
        LockListener listener = new LockListener() {
            @Override
            public void onAcquired(String name, LockMode mode, Duration waited) {
                events.add("acquired");
            }

            @Override
            public void onReleased(String name, LockMode mode, Duration held) {
                events.add("released");
            }
        };
        simulation.run(() -> {
            Client clientWithListener = newClient("with-listener", DEFAULTS.withListener(listener));
            Hold first = clientWithListener.locks().fairLock("a").acquire(LEASE);
            CompletableFuture<Hold> second =
                    clientWithListener.locks().fairLock("a").acquireAsync(LEASE);
            simulation.sleep(MILLISECOND);
            clientWithListener.network().injectOnce("release", Fault.SLOW);
            clientWithListener.network().hasSymmetricLatency = true;
            first.close();
            simulation.sleep(MILLISECOND);
            assertThat(second).isCompleted();
            assertThat(events).containsExactly("acquired", "released", "acquired");
        });
    }
}
