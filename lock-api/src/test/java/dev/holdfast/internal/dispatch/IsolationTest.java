package dev.holdfast.internal.dispatch;

import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.simulation.SimulatedNetwork.Fault;
import dev.holdfast.internal.simulation.Simulation;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rules 11.1 and 11.3, and the batches: what one name, partition or outage may cost the others. */
class IsolationTest extends SimulationTestBase {
    private static final Duration LONG_WAIT = Duration.ofMinutes(5);

    private Client newLocalClient(boolean batching) {
        return batching ? newBatchingClient("local", OPTIONS) : newClient("local");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void hangingPartitionDelaysNoOtherPartition(boolean batching) {
        simulation.run(() -> {
            Client local = newLocalClient(batching);
            local.network().hangingNames = name -> name.startsWith("frozen/");
            for (int i = 0; i < 300; i++) {
                var _ = local.locks().lock("frozen/" + i).acquireAsync(LONG_WAIT);
            }
            for (int i = 0; i < 30; i++) {
                simulation.sleep(37 * MILLISECOND);
                long startNanos = simulation.nanoTime();
                CompletableFuture<Hold> attempt = local.locks().lock("healthy").acquireAsync(Duration.ZERO);
                simulation.waitUntil(attempt::isDone);
                attempt.join().close();
                assertThat(simulation.nanoTime() - startNanos).isLessThan(3 * MILLISECOND);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void manyAttemptsOnHangingNameUseFewCallsAndDelayNoOtherName(boolean batching) {
        simulation.run(() -> {
            Client local = newLocalClient(batching);
            local.network().hangingNames = "stuck"::equals;
            for (int i = 0; i < 200; i++) {
                var _ = local.locks().fairLock("stuck").acquireAsync(LONG_WAIT);
            }
            simulation.sleep(2 * TIMEOUT.toNanos());
            for (int i = 0; i < 50; i++) {
                simulation.sleep(37 * MILLISECOND);
                long startNanos = simulation.nanoTime();
                local.locks().lock("healthy").tryAcquire().orElseThrow().close();
                assertThat(simulation.nanoTime() - startNanos).isLessThan(2 * MILLISECOND);
            }
            assertThat(local.network().maxInFlightCount).isLessThanOrEqualTo(14);
        });
    }

    @Test
    void hangingNameInRenewalBatchLosesOnlyItsOwnHold() {
        simulation.run(() -> {
            Client local = newClient("local", OPTIONS.withStoreTimeout(Duration.ofSeconds(3)));
            List<Hold> holds = new ArrayList<>();
            for (int i = 0; i < 600; i++) {
                holds.add(local.locks().lock("name " + i).acquire(LONG_WAIT));
            }
            local.network().hangingNames = "name 321"::equals;
            simulation.sleep(3 * LEASE.toNanos());
            assertThat(holds)
                    .filteredOn(hold -> !hold.isValid())
                    .extracting(Hold::name)
                    .containsExactly("name 321");
        });
    }

    @Test
    void unsentClaimsAreNotReleased() {
        simulation.run(() -> {
            Client local = newClient("local");
            local.network().injectAlways(Fault.NOT_SENT);
            assertAttemptsUnavailable(local, 200);
            local.network().injectAlways(Fault.NONE);
            simulation.sleep(2 * LEASE.toNanos());
            assertThat(local.network().calls).containsOnly("claim");
        });
    }

    @Test
    void retriesAreRateLimitedInOutageAndBoundedAfterIt() {
        simulation.run(() -> {
            Client local = newClient("local", OPTIONS.withLease(Duration.ofSeconds(30)));
            Hold hold = local.locks().lock("real").acquire(LONG_WAIT);
            local.network().injectAlways(Fault.REFUSED);
            assertAttemptsUnavailable(local, 200);
            List<String> calls = local.network().calls;
            calls.clear();
            simulation.sleep(5 * SECOND);
            assertThat(calls).hasSizeBetween(1, 55);

            calls.clear();
            local.network().injectAlways(Fault.NONE);
            simulation.waitUntil(() -> !calls.isEmpty());
            long startNanos = simulation.nanoTime();
            hold.close();
            assertThat(simulation.nanoTime() - startNanos).isLessThan(MILLISECOND);
            simulation.sleep(60 * SECOND);
            assertThat(Collections.frequency(calls, "release")).isEqualTo(201);
            assertThat(Collections.frequency(calls, "renew")).isBetween(30, 100);
        });
    }

    @Test
    void failingNameDoesNotStarveReleaseRetry() {
        simulation.run(() -> {
            Client local = newClient("local");
            Hold hold = local.locks().lock("healthy").acquire(LONG_WAIT);
            local.network().hangingNames = "stuck"::equals;
            for (int i = 0; i < 200; i++) {
                simulation.spawnAfter(
                        i * 20L * MILLISECOND,
                        () -> local.locks()
                                .lock("stuck")
                                .acquireAsync(Duration.ZERO)
                                .isDone());
            }
            simulation.sleep(SECOND);
            local.network().injectAlways(Fault.REFUSED);
            hold.close();
            simulation.sleep(300 * MILLISECOND);
            local.network().injectAlways(Fault.NONE);
            simulation.sleep(SECOND);
            assertThat(local.network().directStore.inspect("healthy").holders()).isEmpty();
        });
    }

    @Test
    void releaseRetryDoesNotWaitForInDoubtClaimsOfOutage() {
        simulation.run(() -> {
            Client local = newClient("local", OPTIONS.withLease(Duration.ofMinutes(2)));
            Hold hold = local.locks().lock("held").acquire(LONG_WAIT);
            local.network().injectAlways(Fault.REFUSED);
            assertAttemptsUnavailable(local, 500);
            hold.close();

            local.network().latencyNanos = 20 * MILLISECOND;
            local.network().injectAlways(Fault.NONE);
            simulation.sleep(500 * MILLISECOND);

            assertThat(local.network().directStore.inspect("held").holders()).isEmpty();
        });
    }

    @Test
    void newInDoubtClaimIsReleasedBeforeRetriesThatKeepHanging() {
        simulation.run(() -> {
            Client local = newClientWithHangingRetries(TIMEOUT);
            local.network().faults = operation -> operation.equals("claim") ? Fault.RESET : Fault.REFUSED;
            assertThatThrownBy(local.locks().lock("healthy")::tryAcquire).isInstanceOf(LockUnavailableException.class);

            local.network().injectAlways(Fault.NONE);
            simulation.sleep(2 * SECOND);

            assertThat(local.network().directStore.inspect("healthy").holders()).isEmpty();
        });
    }

    @Test
    void retryForWaiterDoesNotQueueBehindBackgroundRetries() {
        simulation.run(() -> {
            Client local = newClientWithHangingRetries(Duration.ofSeconds(3));
            for (int i = 0; i < 10; i++) {
                simulation.sleep(370 * MILLISECOND);
                local.network().injectOnce("claim", Fault.RESET);
                long startNanos = simulation.nanoTime();

                local.locks().lock("healthy").tryAcquire().orElseThrow().close();

                assertThat(simulation.nanoTime() - startNanos).isLessThan(5 * MILLISECOND);
            }
        });
    }

    /** Returns a client with 60 in-doubt claims whose releases hang, and have each been retried. */
    private Client newClientWithHangingRetries(Duration storeTimeout) {
        Client local =
                newClient("local", OPTIONS.withLease(Duration.ofMinutes(2)).withStoreTimeout(storeTimeout));
        local.network().injectAlways(Fault.REFUSED);
        assertAttemptsUnavailable(local, 60);
        local.network().injectAlways(Fault.NONE);
        local.network().hangingNames = name -> name.startsWith("name ");
        simulation.sleep(20 * SECOND);
        return local;
    }

    private static void assertAttemptsUnavailable(Client client, int attemptCount) {
        for (int i = 0; i < attemptCount; i++) {
            assertThatThrownBy(client.locks().lock("name " + i)::tryAcquire)
                    .isInstanceOf(LockUnavailableException.class);
        }
    }

    @Test
    void claimThatTimesOutInCallQueueIsNeverSent() {
        simulation.run(() -> {
            Client local = newClient("local");
            local.network().injectAlways(Fault.REQUEST_LOST);
            List<CompletableFuture<Hold>> attempts = IntStream.range(0, 1000)
                    .mapToObj(i -> local.locks().lock("name " + i).acquireAsync(Duration.ZERO))
                    .toList();
            simulation.sleep(TIMEOUT.toNanos() + MILLISECOND);
            assertThat(attempts).allMatch(CompletableFuture::isCompletedExceptionally);
            local.network().injectAlways(Fault.NONE);
            simulation.sleep(2 * SECOND);
            assertThat(local.network().claimIds).hasSizeLessThanOrEqualTo(128);
            assertThat(local.engine().isEmpty()).isTrue();
        });
    }

    @Test
    void onlyConcurrentCallsAreBatched() {
        simulation.run(() -> {
            Client local = newLocalClient(true);
            local.locks().lock("a").acquire(LONG_WAIT).close();
            assertThat(local.network().calls).containsExactly("claim", "release");
            assertThat(local.network().maxBatchSize).isZero();
            IntStream.range(0, 128)
                    .mapToObj(i -> simulation.spawn(() ->
                            local.locks().lock("name " + i).acquire(LONG_WAIT).close()))
                    .toList()
                    .forEach(Simulation.Task::join);
            assertThat(local.network().calls).hasSizeLessThan(20);
            assertThat(local.network().directStore.list("", 1)).isEmpty();
        });
    }

    @Test
    void readersTimingOutTogetherReportBusyDespiteReleaseBacklog() {
        simulation.run(() -> {
            newClient("writer").locks().lock("a").acquire(LONG_WAIT);
            Client local = newClient("local");
            DistributedLock read = local.locks().readWriteLock("a").readLock();
            List<CompletableFuture<Hold>> readers = IntStream.range(0, 200)
                    .mapToObj(i -> read.acquireAsync(Duration.ofSeconds(1)))
                    .toList();
            simulation.sleep(SECOND / 2);
            local.network().latencyNanos = 20 * MILLISECOND;
            simulation.sleep(SECOND);
            readers.forEach(reader -> assertThat(reader).isCompletedExceptionally());
            readers.forEach(reader -> assertThatThrownBy(reader::join).hasCauseInstanceOf(LockTimeoutException.class));
        });
    }
}
