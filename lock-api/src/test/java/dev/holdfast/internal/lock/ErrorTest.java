package dev.holdfast.internal.lock;

import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockListener;
import dev.holdfast.LockLostException;
import dev.holdfast.LockOptions;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.memory.MemoryServer;
import dev.holdfast.internal.memory.MemoryStore;
import dev.holdfast.internal.simulation.Simulation;
import dev.holdfast.internal.simulation.SimulationTestBase;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreFactory;
import java.io.File;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rule 11.4: after an {@link Error}, every attempt ends, every hold is renewed or reported lost, and no name stays locked. */
class ErrorTest {

    /** Throws at random from {@code scheduleAt} and {@code execute}, and retries a timer task as the real scheduler does. */
    private static final class FaultyScheduler implements Scheduler {
        private final Simulation simulation;
        private double failureRate;
        private int errorCount;

        FaultyScheduler(Simulation simulation) {
            this.simulation = simulation;
        }

        private void throwAtRandom() {
            if (simulation.nextBoolean(failureRate)) {
                throw new OutOfMemoryError("Simulated");
            }
        }

        @Override
        public ScheduledTask scheduleAt(long timeNanos, Runnable task) {
            throwAtRandom();
            return simulation.scheduleAt(timeNanos, () -> runWithRetry(task));
        }

        private void runWithRetry(Runnable task) {
            try {
                task.run();
            } catch (OutOfMemoryError e) {
                recordError();
                simulation.scheduleAt(nanoTime() + 100 * MILLISECOND, () -> runWithRetry(task));
            }
        }

        @Override
        public void execute(ExecutorKind kind, Runnable task) {
            throwAtRandom();
            simulation.execute(kind, () -> {
                try {
                    task.run();
                } catch (OutOfMemoryError e) {
                    recordError();
                }
            });
        }

        @Override
        public long nanoTime() {
            return simulation.nanoTime();
        }

        @Override
        public void park(Object blocker) {
            simulation.park(blocker);
        }

        @Override
        public void parkUntil(Object blocker, long timeNanos) {
            simulation.parkUntil(blocker, timeNanos);
        }

        @Override
        public void unpark(Thread thread) {
            simulation.unpark(thread);
        }

        @Override
        public void sleepBriefly() {
            simulation.sleepBriefly();
        }

        @Override
        public ThreadFactory newThreadFactory(String role) {
            return simulation.newThreadFactory(role);
        }

        @Override
        public void recordError() {
            errorCount++;
        }

        @Override
        public int getErrorCount() {
            return errorCount;
        }

        @Override
        public void close(long timeoutNanos) {}
    }

    static LongStream generateSeeds() {
        return LongStream.range(0, Long.getLong("holdfast.model.seeds", 30));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("generateSeeds")
    @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void clientRecoversFromErrorsAtRandomSchedulerCalls(long seed) {
        SimulationTestBase environment = new SimulationTestBase(seed, Simulation::nanoTime);
        Simulation simulation = environment.simulation;
        FaultyScheduler scheduler = new FaultyScheduler(simulation);
        simulation.run(() -> {
            LockOptions options = SimulationTestBase.OPTIONS.withListener(new LockListener() {});
            SimulationTestBase.Client local =
                    environment.newClient("local", options, seed % 2 == 0 ? 2 : Integer.MAX_VALUE, scheduler);
            local.network().pushLossRate = 1;
            Hold kept = local.locks().lock("kept").acquire(SimulationTestBase.LEASE);
            AtomicInteger lossCount = new AtomicInteger();
            kept.onLost(cause -> lossCount.incrementAndGet());

            scheduler.failureRate = seed % 3 == 0 ? 1 : 0.2;
            simulation.spawnAfter(simulation.nextNanosUpTo(6 * SECOND), () -> scheduler.failureRate = 0);
            IntStream.range(0, 6)
                    .mapToObj(user -> simulation.spawn(() -> runUser(simulation, local.locks(), user)))
                    .toList()
                    .forEach(Simulation.Task::join);
            simulation.waitUntil(() -> scheduler.failureRate == 0);
            simulation.sleep(3 * SECOND);

            assertThat(lossCount).hasValue(kept.isValid() ? 0 : 1);
            if (kept.isValid()) {
                kept.close();
            }
            assertThat(local.network().directStore.list("", 10)).isEmpty();
            assertThat(local.engine().isEmpty()).isTrue();
        });
    }

    @Test
    void resetReportsHoldsLostAndFailsWaitersAndLeavesClientUsable() {
        SimulationTestBase environment = new SimulationTestBase(0, Simulation::nanoTime);
        Simulation simulation = environment.simulation;
        simulation.run(() -> {
            LockClient client = environment.newClient("local").locks();
            Hold hold = client.lock("a").acquire(SimulationTestBase.LEASE);
            CompletableFuture<LockLostException> loss = new CompletableFuture<>();
            hold.onLost(loss::complete);
            CompletableFuture<Hold> waiter = client.lock("a").acquireAsync(Duration.ofHours(1));

            simulation.recordError();
            simulation.waitUntil(() -> loss.isDone() && waiter.isDone());

            assertThat(loss.join()).hasMessageContaining("reset after an Error");
            assertThat(waiter.exceptionNow()).isInstanceOf(LockUnavailableException.class);
            assertThat(client.lock("a").acquire(Duration.ofSeconds(1)).token()).isGreaterThan(hold.token());
        });
    }

    private static void runUser(Simulation simulation, LockClient locks, int user) throws InterruptedException {
        for (int i = 0; i < 12; i++) {
            String name = simulation.nextBoolean(0.7) ? "a" : "b";
            DistributedLock lock = simulation.nextBoolean(0.7) ? locks.lock(name) : locks.fairLock(name);
            Duration wait = Duration.ofNanos(simulation.nextNanosUpTo(100 * MILLISECOND));
            try {
                if (user % 3 == 0) {
                    lock.lock();
                    try {
                        simulation.sleep(simulation.nextNanosUpTo(20 * MILLISECOND));
                    } finally {
                        lock.unlock();
                    }
                } else if (user % 3 == 1) {
                    locks.acquireAll(List.of("a", "b"), wait).close();
                } else {
                    CompletableFuture<Hold> attempt = lock.acquireAsync(wait);
                    simulation.waitUntil(attempt::isDone);
                    if (!attempt.isCompletedExceptionally()) {
                        attempt.join().close();
                    }
                }
            } catch (OutOfMemoryError | LockTimeoutException | LockUnavailableException | LockLostException e) {
                simulation.sleep(simulation.nextNanosUpTo(300 * MILLISECOND));
            }
        }
    }

    @Test
    void permitAttemptEndsAfterErrorInOneOfItsSteps() {
        AtomicBoolean isArmed = new AtomicBoolean(true);
        StoreFactory factory = context -> {
            LockStore store = new MemoryStore(new MemoryServer(System::nanoTime), context);
            return (LockStore) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {LockStore.class}, (_, method, arguments) -> {
                        if (method.getName().equals("partition")
                                && arguments[0].equals("a")
                                && isArmed.getAndSet(false)) {
                            throw new OutOfMemoryError("Simulated");
                        }
                        return method.invoke(store, arguments);
                    });
        };
        try (LockClient client = Locks.connect(factory, LockOptions.defaults())) {
            assertThat(client.semaphore("a", 1).acquireAsync(Duration.ofDays(1)))
                    .failsWithin(Duration.ofSeconds(60))
                    .withThrowableThat()
                    .isInstanceOf(ExecutionException.class);
            assertThat(client.semaphore("a", 1).acquireAsync(Duration.ofDays(1)))
                    .succeedsWithin(Duration.ofSeconds(60));
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {FullHeapProgram.class, IdleFullHeapProgram.class})
    @Timeout(300)
    void clientRecoversAfterHeapWasFullForThreeSeconds(Class<?> program, @TempDir Path outputDirectory)
            throws Exception {
        File output = outputDirectory.resolve("output").toFile();
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx24m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        program.getName())
                .redirectErrorStream(true)
                .redirectOutput(output)
                .start();
        try {
            int status = child.waitFor();
            assertThat(status).as(Files.readString(output.toPath())).isZero();
        } finally {
            child.destroyForcibly();
        }
    }
}
