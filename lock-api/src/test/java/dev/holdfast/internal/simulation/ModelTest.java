package dev.holdfast.internal.simulation;

import static dev.holdfast.internal.simulation.Simulation.MICROSECOND;
import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockMode;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.simulation.SimulatedNetwork.Fault;
import dev.holdfast.internal.util.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random users on a faulty network, checked against {@link LockModel}. {@code -Dholdfast.model.seeds=N} runs more seeds, and
 * {@code -Dholdfast.model.first=S} starts from a failed one.
 */
class ModelTest {
    private static final List<String> NAMES = List.of("a", "a", "a", "b", "far/c");
    private static final int BURST_SIZE = 150;
    private static final List<Fault> NO_EFFECT_FAULTS = List.of(Fault.REFUSED, Fault.NOT_SENT, Fault.REQUEST_LOST);
    private static final List<Fault> IN_DOUBT_FAULTS =
            List.of(Fault.REFUSED, Fault.REQUEST_LOST, Fault.RESPONSE_LOST, Fault.LATE);

    enum FaultProfile {
        /** Nothing fails, so nothing may be lost or unavailable. */
        NO_FAULTS,
        /** Single calls fail, and short outages pass, so nothing may be lost. */
        TRANSIENT_FAULTS,
        /** Outages outlast leases, and clients close while in use. */
        LONG_OUTAGES,
        /** One partition hangs for leases on end, so nothing may be lost or unavailable in the other. */
        PARTITION_HANGS
    }

    enum AcquireMethod {
        HOLD,
        FUTURE,
        TRY_LOCK,
        LOCK
    }

    static LongStream generateSeeds() {
        return generateSeeds(48);
    }

    static LongStream generateSeeds(int defaultCount) {
        long first = Long.getLong("holdfast.model.first", 0);
        return LongStream.range(first, first + Long.getLong("holdfast.model.seeds", defaultCount));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("generateSeeds")
    @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void engineConformsToModel(long seed) {
        Run run = new Run(seed);
        run.simulation.run(run::execute);
    }

    private static final class Run extends SimulationTestBase {
        private final FaultProfile faultProfile;
        private final LockModel model;
        private final List<Client> clients = new ArrayList<>();
        private final List<Simulation.Task> users = new ArrayList<>();
        private final Map<Client, List<Fault>> outages = new HashMap<>();
        private boolean isFinished;

        Run(long seed) {
            super(seed, Simulation::readFastClock);
            faultProfile = List.of(FaultProfile.values()).get(Math.floorMod(seed, 4));
            model = new LockModel(name -> faultProfile == FaultProfile.LONG_OUTAGES || isInHangingPartition(name));
        }

        private boolean isInHangingPartition(String name) {
            return faultProfile == FaultProfile.PARTITION_HANGS && name.startsWith("far/");
        }

        private boolean isFaultFree(String name) {
            return faultProfile == FaultProfile.NO_FAULTS
                    || (faultProfile == FaultProfile.PARTITION_HANGS && !isInHangingPartition(name));
        }

        void execute() {
            for (String name : List.of("x", "y", "z")) {
                LockOptions options = OPTIONS.withListener(model);
                Client client =
                        simulation.nextBoolean(0.5) ? newBatchingClient(name, options) : newClient(name, options);
                clients.add(client);
                if (faultProfile == FaultProfile.PARTITION_HANGS) {
                    long phaseNanos = simulation.nextNanosUpTo(10 * SECOND);
                    client.network().hangingNames = lock -> !isFinished
                            && isInHangingPartition(lock)
                            && Math.floorMod((simulation.nanoTime() + phaseNanos) / (10 * SECOND), 2) == 0;
                } else if (faultProfile != FaultProfile.NO_FAULTS) {
                    client.network().partialFailureRate = 0.05;
                    client.network().pushLossRate = 0.2;
                    client.network().maxPushDelayNanos = simulation.nextBoolean(0.3) ? 5 * SECOND : MILLISECOND;
                    client.network().faults = operation -> nextFault(client);
                    simulation.spawn(() -> causeOutages(client));
                }
                for (int i = 0; i < 3; i++) {
                    int user = users.size();
                    users.add(simulation.spawn(() -> runUser(client, users.get(user))));
                }
            }
            simulation.spawn(this::interruptUsers);
            Simulation.Task burst =
                    simulation.spawnAfter(simulation.nextNanosUpTo(5 * SECOND), () -> runBurst(pickRandom(clients)));
            if (faultProfile == FaultProfile.LONG_OUTAGES) {
                simulation.sleep(simulation.nextNanosUpTo(20 * SECOND));
                clients.getFirst().locks().close();
                model.checkClosed(clients.getFirst().name());
            }
            users.forEach(Simulation.Task::join);
            burst.join();
            isFinished = true;
            // A closed client's last claims may have to expire. Otherwise rule 3.5 allows two seconds.
            simulation.sleep(SimulatedNetwork.MAX_ARRIVAL_DELAY_NANOS
                    + (faultProfile == FaultProfile.LONG_OUTAGES ? LEASE.toNanos() : 2 * SECOND));
            for (Client client : clients) {
                assertThat(client.network().directStore.list("", 10)).isEmpty();
                assertThat(client.engine().isEmpty()).isTrue();
            }
            model.checkEnd();
        }

        private Fault nextFault(Client client) {
            if (isFinished) {
                return Fault.NONE;
            } else if (outages.containsKey(client)) {
                return pickRandom(outages.get(client));
            }
            List<Fault> faults =
                    List.of(Fault.REFUSED, Fault.RESPONSE_LOST, Fault.RESET, Fault.LATE, Fault.DUPLICATED, Fault.SLOW);
            return simulation.nextBoolean(0.08) ? pickRandom(faults) : Fault.NONE;
        }

        private void causeOutages(Client client) {
            while (!isFinished) {
                simulation.sleep(LEASE.toNanos() + simulation.nextNanosUpTo(5 * SECOND));
                if (faultProfile == FaultProfile.LONG_OUTAGES) {
                    // The last response before the outage is slow, so its lease began well before it arrived.
                    outages.put(client, List.of(Fault.SLOW));
                    simulation.sleep(LEASE.toNanos() / 2);
                }
                outages.put(client, simulation.nextBoolean(0.5) ? NO_EFFECT_FAULTS : IN_DOUBT_FAULTS);
                simulation.sleep(simulation.nextNanosUpTo(
                        faultProfile == FaultProfile.LONG_OUTAGES ? 2 * LEASE.toNanos() : LEASE.toNanos() / 4));
                outages.remove(client);
            }
        }

        /** More attempts at once than may be in flight, so that calls queue and batches form. */
        private void runBurst(Client client) {
            Map<String, CompletableFuture<Hold>> attempts = new LinkedHashMap<>();
            for (int i = 0; i < BURST_SIZE; i++) {
                String name = (i % 2 == 0 ? "burst " : "far/burst ") + i;
                attempts.put(name, client.locks().lock(name).acquireAsync(Duration.ofMillis(i % 3 * 50L)));
            }
            simulation.waitUntil(() -> attempts.values().stream().allMatch(CompletableFuture::isDone));
            List<Simulation.Task> holders = new ArrayList<>();
            attempts.forEach((name, attempt) -> {
                if (attempt.isCompletedExceptionally()) {
                    assertThat(isFaultFree(name)).as("refused %s", name).isFalse();
                } else {
                    LockModel.TrackedHold tracked =
                            model.recordGrant(attempt.join(), client.name(), LockMode.EXCLUSIVE, false);
                    holders.add(simulation.spawnAfter(2 * SECOND, () -> tracked.release(tracked.hold()::close)));
                }
            });
            holders.forEach(Simulation.Task::join);
        }

        private void interruptUsers() {
            while (!isFinished) {
                simulation.sleep(nextDurationNanos());
                pickRandom(users).interrupt();
            }
        }

        private void runUser(Client client, Simulation.Task self) {
            for (int i = 0; i < 30; i++) {
                String name = pickRandom(NAMES);
                try {
                    acquireAndRelease(client, name);
                } catch (InterruptedException e) {
                    assertThat(self.interrupted).isTrue();
                    self.interrupted = false;
                } catch (LockUnavailableException e) {
                    assertThat(isFaultFree(name)).as("%s", e).isFalse();
                } catch (IllegalStateException e) {
                    assertThat(client.engine().getPrimitives().isClosed()).isTrue();
                }
                assertThat(Thread.currentThread().isInterrupted())
                        .as("the interrupt flag")
                        .isEqualTo(self.interrupted);
                if (simulation.nextBoolean(0.3)) {
                    simulation.sleep(nextDurationNanos());
                }
            }
        }

        private void acquireAndRelease(Client client, String name) throws InterruptedException {
            DistributedLock read = client.locks().readWriteLock(name).readLock();
            DistributedLock plain = client.locks().lock(name);
            DistributedLock kind =
                    pickRandom(List.of(plain, plain, plain, client.locks().fairLock(name), read));
            LockMode mode = kind.equals(read) ? LockMode.SHARED : LockMode.EXCLUSIVE;
            boolean limited = simulation.nextBoolean(0.1);
            long limitNanos = limited ? 1 + nextDurationNanos() : Nanos.FOREVER;
            DistributedLock lock = limited ? kind.holdAtMost(Duration.ofNanos(limitNanos)) : kind;
            long waitNanos = simulation.nextBoolean(0.15) ? 0 : nextDurationNanos();
            int responseCount = client.network().responseCount;
            AcquireMethod method = pickRandom(List.of(AcquireMethod.values()));
            Hold hold = switch (method) {
                case HOLD ->
                    assertWithinDeadline(
                            waitNanos,
                            () -> lock.tryAcquire(Duration.ofNanos(waitNanos)).orElse(null));
                case FUTURE -> acquireAsync(lock, waitNanos);
                case TRY_LOCK ->
                    assertWithinDeadline(
                            waitNanos, () -> lock.tryLock(waitNanos, TimeUnit.NANOSECONDS) ? lock.currentHold() : null);
                case LOCK -> {
                    lock.lock();
                    yield lock.currentHold();
                }
            };
            if (hold == null) {
                // A plain lock may be busy for a holder in the same client.
                assertThat(method == AcquireMethod.FUTURE
                                || kind.equals(plain)
                                || client.network().responseCount > responseCount)
                        .as("busy only after a response from the store")
                        .isTrue();
                return;
            }
            assertThat(hold.isValid()
                            || method == AcquireMethod.FUTURE
                            || limited
                            || client.engine().getPrimitives().isClosed())
                    .as("valid when granted")
                    .isTrue();
            long limitEndNanos = simulation.nanoTime() + limitNanos;
            LockModel.TrackedHold tracked = model.recordGrant(hold, client.name(), mode, limited);
            simulateWork(client, tracked);
            assertThat(hold.isValid() && simulation.nanoTime() - limitEndNanos >= 0)
                    .as("valid past its limit")
                    .isFalse();
            if (lock.holdCount() == 0) {
                tracked.release(hold::close);
            } else if (mode == LockMode.EXCLUSIVE && hold.isValid() && simulation.nextBoolean(0.3)) {
                read.lock();
                assertThat(read.currentHold().token()).isEqualTo(hold.token());
                tracked.downgrade(lock::unlock);
                if (isFaultFree(name) && hold.isValid()) {
                    assertThat(client.network().directStore.inspect(name).holders())
                            .allMatch(holder -> holder.mode() == LockMode.SHARED);
                }
                simulateWork(client, tracked);
                tracked.release(read::unlock);
            } else {
                tracked.release(lock::unlock);
            }
        }

        private void simulateWork(Client client, LockModel.TrackedHold tracked) {
            boolean isLong = simulation.nextBoolean(0.03);
            // A long hold is checked often enough to see the store's expiry overtake the local deadline.
            int stepCount = isLong && faultProfile == FaultProfile.LONG_OUTAGES ? 200 : 1;
            long stepNanos = isLong ? 2 * LEASE.toNanos() / stepCount : nextDurationNanos() / 20;
            for (int i = 0; i < stepCount; i++) {
                simulation.sleep(stepNanos);
                tracked.checkAgainst(
                        client.network().directStore.inspect(tracked.hold().name()));
            }
        }

        private interface Attempt {
            Hold acquire() throws InterruptedException;
        }

        /** Rule 3.2, to the time that a thread takes to wake. */
        private Hold assertWithinDeadline(long waitNanos, Attempt attempt) throws InterruptedException {
            long startNanos = simulation.nanoTime();
            try {
                Hold hold = attempt.acquire();
                assertThat(hold != null || simulation.nanoTime() - startNanos >= waitNanos)
                        .as("timed out no earlier than its wait")
                        .isTrue();
                return hold;
            } finally {
                assertThat(simulation.nanoTime() - startNanos)
                        .isLessThan(waitNanos + TIMEOUT.toNanos() + 200 * MICROSECOND);
            }
        }

        private Hold acquireAsync(DistributedLock lock, long waitNanos) {
            CompletableFuture<Hold> future = lock.acquireAsync(Duration.ofNanos(waitNanos));
            if (simulation.nextBoolean(0.5)) {
                simulation.sleep(nextDurationNanos());
                future.cancel(false);
            }
            simulation.waitUntil(future::isDone);
            return future.isCompletedExceptionally() ? null : future.join();
        }

        /** From a microsecond to about four seconds, each order of magnitude as likely as the next. */
        private long nextDurationNanos() {
            return (long) (MICROSECOND * Math.pow(4_000_000, simulation.random.nextDouble()));
        }

        private <T> T pickRandom(List<T> choices) {
            return choices.get(simulation.random.nextInt(choices.size()));
        }
    }
}
