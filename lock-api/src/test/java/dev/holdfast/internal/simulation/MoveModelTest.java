package dev.holdfast.internal.simulation;

import static dev.holdfast.internal.simulation.Simulation.MICROSECOND;
import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static dev.holdfast.internal.simulation.SimulationTestBase.LEASE;
import static dev.holdfast.internal.simulation.SimulationTestBase.OPTIONS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockMode;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.client.DefaultLockClient;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.lock.LockEngine;
import dev.holdfast.internal.memory.MemoryServer;
import dev.holdfast.internal.migration.DualWriteStore;
import dev.holdfast.internal.migration.TokenOffsetStore;
import dev.holdfast.internal.simulation.SimulatedNetwork.Fault;
import dev.holdfast.internal.util.Tokens;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A fleet of three is rolled from one store to another, with a rollback, while its users take locks, permits and slots on
 * faulty networks. It takes the seeds of {@link ModelTest}.
 */
class MoveModelTest {
    private static final long TOKEN_OFFSET = 1_000_000;
    private static final int PERMIT_COUNT = 2;
    private static final List<Fault> CALL_FAULTS = List.of(
            Fault.REFUSED,
            Fault.NOT_SENT,
            Fault.REQUEST_LOST,
            Fault.RESPONSE_LOST,
            Fault.RESET,
            Fault.LATE,
            Fault.SLOW);

    enum UrlKind {
        OLD,
        MOVE,
        SHIFT
    }

    enum FaultProfile {
        /** Nothing fails, so nothing may be lost or unavailable. */
        NO_FAULTS,
        /** Single calls fail. */
        TRANSIENT_FAULTS,
        /** One store at a time is also unreachable, for up to two leases. */
        LONG_OUTAGES
    }

    static LongStream generateSeeds() {
        return ModelTest.generateSeeds(18);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("generateSeeds")
    @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void movingFleetConformsToModel(long seed) {
        SimulationTestBase.disableLogging();
        Run run = new Run(seed);
        run.simulation.run(run::execute);
    }

    private static final class Member {
        final List<SimulatedNetwork> networks = new ArrayList<>();
        final List<Simulation.Task> users = new ArrayList<>();
        String name;
        LockEngine engine;
        LockClient locks;
        boolean stopping;
    }

    private static final class Run {
        final Simulation simulation;
        private final FaultProfile faultProfile;
        private final LockModel model;
        private final MemoryServer oldStore;
        private final MemoryServer newStore;
        /** The new store's leases may be the shorter, which a claim learns only when it gets there. */
        private final Duration newLease;

        private final List<Member> fleet = new ArrayList<>();
        private final List<Hold> permits = new ArrayList<>();
        private final Set<Instant> startedSlots = new HashSet<>();
        private final Instant firstSlot = Instant.now();
        private final long startNanos;
        private SimulatedNetwork disconnectedNetwork;
        private int memberCount;
        private int shiftedHoldCount;
        private boolean isFinished;

        Run(long seed) {
            simulation = new Simulation(seed);
            faultProfile = List.of(FaultProfile.values()).get(Math.floorMod(seed, 3));
            model = new LockModel(name -> faultProfile != FaultProfile.NO_FAULTS);
            oldStore = new MemoryServer(simulation::readFastClock);
            newStore = new MemoryServer(simulation::readFastClock);
            newLease = simulation.nextBoolean(0.5) ? LEASE : LEASE.dividedBy(2);
            startNanos = simulation.nanoTime();
        }

        void execute() {
            for (int i = 0; i < 3; i++) {
                fleet.add(startMember(UrlKind.OLD));
            }
            if (faultProfile == FaultProfile.LONG_OUTAGES) {
                simulation.spawn(this::causeOutages);
            }
            redeploy(0, UrlKind.MOVE);
            redeploy(1, UrlKind.MOVE);
            redeploy(0, UrlKind.OLD);
            for (UrlKind url : List.of(UrlKind.MOVE, UrlKind.SHIFT)) {
                for (int i = 0; i < 3; i++) {
                    redeploy(i, url);
                }
            }
            isFinished = true;
            simulation.sleep(LEASE.toNanos());
            fleet.forEach(this::stopMember);
            assertThat(shiftedHoldCount).isPositive();
            assertThat(permits).isNotEmpty();
            assertThat(startedSlots).isNotEmpty();
            model.checkHolds();
        }

        private void redeploy(int index, UrlKind url) {
            simulation.sleep(simulation.nextNanosUpTo(LEASE.toNanos()));
            stopMember(fleet.get(index));
            fleet.set(index, startMember(url));
        }

        private Member startMember(UrlKind url) {
            Member member = new Member();
            member.name = "member" + memberCount++;
            StoreFactory from = newStoreFactory(member, oldStore, LEASE);
            StoreFactory to = newStoreFactory(member, newStore, newLease);
            StoreFactory store = switch (url) {
                case OLD -> from;
                case MOVE -> context -> withTimeout(DualWriteStore.open(TOKEN_OFFSET, from, "", to, context));
                case SHIFT -> context -> withTimeout(TokenOffsetStore.open(TOKEN_OFFSET, to, context));
            };
            member.engine = LockEngine.open(store, OPTIONS.withClientName(member.name), member.name, simulation);
            member.locks = new DefaultLockClient(member.engine);
            for (int i = 0; i < 3; i++) {
                member.users.add(simulation.spawn(() -> runUser(member)));
            }
            return member;
        }

        private LockStore withTimeout(LockStore store) {
            return SimulatedTimeoutStore.wrap(store, simulation, SimulationTestBase.TIMEOUT.toNanos());
        }

        private StoreFactory newStoreFactory(Member member, MemoryServer server, Duration lease) {
            return context -> {
                SimulatedNetwork network =
                        new SimulatedNetwork(simulation, server, context, simulation.nextBoolean(0.7) ? 1 : 1_000);
                network.maxLease = lease;
                if (faultProfile != FaultProfile.NO_FAULTS) {
                    network.partialFailureRate = 0.05;
                    network.pushLossRate = 0.2;
                    network.latencyNanos = simulation.nextBoolean(0.5) ? 20 * MILLISECOND : 300 * MICROSECOND;
                    network.faults = operation -> nextFault(member, network);
                }
                member.networks.add(network);
                return network;
            };
        }

        private Fault nextFault(Member member, SimulatedNetwork network) {
            if (isFinished || (member.stopping && member.users.isEmpty())) {
                return Fault.NONE;
            }
            return network.equals(disconnectedNetwork)
                    ? Fault.REQUEST_LOST
                    : simulation.nextBoolean(0.05) ? pickRandom(CALL_FAULTS) : Fault.NONE;
        }

        private void causeOutages() {
            while (!isFinished) {
                simulation.sleep(simulation.nextNanosUpTo(LEASE.toNanos()));
                disconnectedNetwork = pickRandom(pickRandom(fleet).networks);
                simulation.sleep(simulation.nextNanosUpTo(2 * LEASE.toNanos()));
                disconnectedNetwork = null;
            }
        }

        /** Rule 3.5, in both stores: once a client's users are done, nothing of it is left after two seconds. */
        private void stopMember(Member member) {
            member.stopping = true;
            member.users.forEach(Simulation.Task::join);
            member.users.clear();
            simulation.sleep(
                    SimulatedNetwork.MAX_ARRIVAL_DELAY_NANOS + 2 * SimulationTestBase.TIMEOUT.toNanos() + 2 * SECOND);
            for (SimulatedNetwork network : member.networks) {
                assertThat(network.directStore.list("", 100))
                        .flatMap(lock -> Stream.concat(lock.holders().stream(), lock.waiters().stream())
                                .toList())
                        .extracting(ClaimInfo::clientName)
                        .doesNotContain(member.name);
            }
            assertThat(member.engine.isEmpty()).isTrue();
            member.locks.close();
        }

        private void runUser(Member member) throws InterruptedException {
            while (!member.stopping) {
                try {
                    switch (simulation.random.nextInt(6)) {
                        case 0 -> takePermit(member);
                        case 1 -> startSlot(member);
                        default -> takeLock(member);
                    }
                } catch (LockUnavailableException | LockLostException e) {
                    assertThat(faultProfile).as("%s", e).isNotEqualTo(FaultProfile.NO_FAULTS);
                }
                simulation.sleep(simulation.nextNanosUpTo(SECOND));
            }
        }

        private void takeLock(Member member) throws InterruptedException {
            String name = pickRandom(List.of("a", "a", "b"));
            DistributedLock read = member.locks.readWriteLock(name).readLock();
            DistributedLock lock = pickRandom(List.of(member.locks.lock(name), member.locks.fairLock(name), read));
            Optional<Hold> granted = simulation.nextBoolean(0.5)
                    ? lock.tryAcquire(nextWait())
                    : awaitOrCancel(lock.acquireAsync(nextWait()));
            if (granted.isPresent()) {
                Hold hold = granted.get();
                LockMode mode = lock.equals(read) ? LockMode.SHARED : LockMode.EXCLUSIVE;
                LockModel.TrackedHold tracked = model.recordGrant(hold, member.name, mode, false);
                shiftedHoldCount += hold.token() >> Tokens.PASS_BITS > TOKEN_OFFSET ? 1 : 0;
                for (int steps = simulation.nextBoolean(0.05) ? 60 : 1; steps > 0; steps--) {
                    simulation.sleep(simulation.nextNanosUpTo(200 * MILLISECOND));
                    member.networks.forEach(network -> tracked.checkAgainst(network.directStore.inspect(name)));
                }
                tracked.release(hold::close);
            }
        }

        private void takePermit(Member member) throws InterruptedException {
            var semaphore = member.locks.semaphore("pool", PERMIT_COUNT);
            Duration wait = nextWait();
            long start = simulation.nanoTime();
            Optional<Hold> granted = simulation.nextBoolean(0.5)
                    ? semaphore.tryAcquire(wait)
                    : awaitOrCancel(semaphore.acquireAsync(wait));
            assertThat(simulation.nanoTime() - start)
                    .isLessThan(wait.plus(SimulationTestBase.TIMEOUT).toNanos() + 25 * MILLISECOND);
            if (granted.isPresent()) {
                try (Hold permit = granted.get()) {
                    permits.add(permit);
                    assertThat(permits).filteredOn(Hold::isValid).hasSizeLessThanOrEqualTo(PERMIT_COUNT);
                    simulation.sleep(simulation.nextNanosUpTo(2 * SECOND));
                }
            }
        }

        private void startSlot(Member member) {
            // Each node's clock is up to two slots behind.
            Instant slot =
                    firstSlot.plusSeconds((simulation.nanoTime() - startNanos) / SECOND - simulation.random.nextInt(3));
            member.locks.job("report").tryStart(slot).ifPresent(hold -> {
                try (hold) {
                    assertThat(startedSlots).allMatch(slot::isAfter);
                    startedSlots.add(slot);
                }
            });
        }

        private Optional<Hold> awaitOrCancel(CompletableFuture<Hold> attempt) {
            long cancelNanos = simulation.nanoTime() + nextWait().toNanos();
            Scheduler.ScheduledTask cancel =
                    simulation.scheduleAt(cancelNanos, () -> simulation.spawn(() -> attempt.cancel(false)));
            simulation.waitUntil(attempt::isDone);
            cancel.cancel();
            return attempt.isCompletedExceptionally() ? Optional.empty() : Optional.of(attempt.join());
        }

        /** None, or from 100 µs to three seconds, each order of magnitude as likely as the next. */
        private Duration nextWait() {
            return Duration.ofNanos(
                    simulation.nextBoolean(0.15)
                            ? 0
                            : (long) (100 * MICROSECOND * Math.pow(30_000, simulation.random.nextDouble())));
        }

        private <T> T pickRandom(List<T> choices) {
            return choices.get(simulation.random.nextInt(choices.size()));
        }
    }
}
