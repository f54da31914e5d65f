package dev.holdfast.internal.simulation;

import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.internal.lock.LockEngine;
import dev.holdfast.internal.memory.MemoryServer;
import dev.holdfast.internal.migration.DualWriteStore;
import dev.holdfast.internal.simulation.SimulatedNetwork.Fault;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Races during a move. Most concern a claim that has waited in the old store, and so reaches the new one in a renewal. */
class MoveRaceTest extends SimulationTestBase {
    private static final Duration LONG_WAIT = Duration.ofMinutes(5);

    private final Client oldClient = newClient("old");
    private final List<SimulatedNetwork> networks = new ArrayList<>();
    private final LockEngine movingEngine = LockEngine.open(
            context -> SimulatedTimeoutStore.wrap(
                    DualWriteStore.open(
                            1_000,
                            newStoreFactory(server),
                            "",
                            newStoreFactory(new MemoryServer(simulation::nanoTime)),
                            context),
                    simulation,
                    TIMEOUT.toNanos()),
            OPTIONS.withLease(Duration.ofSeconds(30)),
            "bridge",
            simulation);
    private final SimulatedNetwork newStore = networks.get(1);

    private StoreFactory newStoreFactory(MemoryServer store) {
        return context -> {
            networks.add(new SimulatedNetwork(simulation, store, context, Integer.MAX_VALUE));
            return networks.get(networks.size() - 1);
        };
    }

    /** Returns an attempt that the old store has just granted. */
    private CompletableFuture<Hold> startClaimInNewStore() throws InterruptedException {
        Hold earlierHold = oldClient.locks().lock("a").acquire(LONG_WAIT);
        CompletableFuture<Hold> attempt =
                movingEngine.getPrimitives().newExclusiveLock("a", false).acquireAsync(LONG_WAIT);
        simulation.sleep(2 * SECOND);
        earlierHold.close();
        simulation.waitUntil(() -> newStore.calls.contains("claim"));
        return attempt;
    }

    @Test
    void readBetweenBothWritesOfRaiseIsNotReportedAsCompetingRaise() {
        simulation.run(() -> {
            Marks marks = movingEngine.getStore().marks().orElseThrow();
            AtomicInteger raiseCount = new AtomicInteger();
            for (SimulatedNetwork network : networks) {
                network.faults = operation -> {
                    if (operation.equals("raise") && raiseCount.incrementAndGet() == 2) {
                        marks.read("job:a");
                    }
                    return Fault.NONE;
                };
            }

            assertThat(marks.raise("job:a", 7, LONG_WAIT).value()).isZero();
        });
    }

    @Test
    void holdUsesShorterLeaseOfNewStore() {
        simulation.run(() -> {
            newStore.maxLease = Duration.ofSeconds(1);
            CompletableFuture<Hold> attempt = startClaimInNewStore();
            simulation.waitUntil(attempt::isDone);
            newStore.injectAlways(Fault.REQUEST_LOST);
            simulation.waitUntil(
                    () -> newStore.directStore.inspect("a").holders().isEmpty());

            assertThat(attempt.join().isValid()).isFalse();
        });
    }

    @Test
    void releaseBeforeClaimReachesNewStoreLeavesNoClaim() {
        simulation.run(() -> {
            newStore.hasSymmetricLatency = true;
            newStore.injectOnce("claim", Fault.SLOW);
            startClaimInNewStore().cancel(false);
            simulation.sleep(SECOND);

            assertThat(newStore.directStore.list("", 9)).isEmpty();
        });
    }

    @Test
    void claimArrivingAfterReleaseIsRemovedWithinTwoSeconds() {
        simulation.run(() -> {
            newStore.injectOnce("claim", Fault.LATE);
            startClaimInNewStore().cancel(false);
            simulation.waitUntil(() -> !newStore.directStore.list("", 9).isEmpty());
            simulation.sleep(2_000 * MILLISECOND);

            assertThat(newStore.directStore.list("", 9)).isEmpty();
        });
    }
}
