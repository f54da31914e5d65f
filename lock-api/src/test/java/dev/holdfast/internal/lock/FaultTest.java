package dev.holdfast.internal.lock;

import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.Hold;
import dev.holdfast.LockInfo;
import dev.holdfast.LockOptions;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.simulation.SimulatedNetwork.Fault;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

@SuppressWarnings("LockNotBeforeTry") // The order of locks and unlocks is what is being tested.
class FaultTest extends SimulationTestBase {
    private final Client local = newClient("local");
    private final Client remote = newClient("remote");

    @Test
    void tryLockSucceedsAfterOneConnectionReset() {
        simulation.run(() -> {
            local.network().injectOnce("claim", Fault.RESET);
            assertThat(local.locks().lock("a").tryLock()).isTrue();
            assertThat(local.network().calls).containsExactly("claim", "release", "claim");
        });
    }

    @Test
    void outageDoesNotAccumulateClaims() {
        simulation.run(() -> {
            local.network().injectAlways(Fault.REFUSED);
            simulation.spawnAfter(60 * SECOND, () -> local.network().injectAlways(Fault.NONE));
            local.locks().lock("a").lock();
            assertThat(local.network().claimIds).hasSize(2);
            assertThat(local.network().calls).hasSizeLessThan(250);
        });
    }

    @Test
    void permanentFailureEndsUntimedWait() {
        simulation.run(() -> {
            remote.locks().lock("a").lock();
            local.network().injectOnce("renew", Fault.DENIED);
            assertThatThrownBy(local.locks().lock("a")::lock)
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessage("Lock \"a\" could not be taken: Denied");
        });
    }

    @Test
    void lastCallDecidesBetweenBusyAndUnavailable() {
        simulation.run(() -> {
            remote.locks().lock("a").lock();
            local.network().injectOnce("renew", Fault.REFUSED);
            assertThatThrownBy(() -> local.locks().lock("a").acquire(Duration.ofSeconds(5)))
                    .isInstanceOf(LockTimeoutException.class)
                    .hasMessage("Lock \"a\" is still held after 5 s, by remote for 5 s");
            local.network().injectOnce("release", Fault.REQUEST_LOST);
            assertThatThrownBy(() -> local.locks().lock("a").acquire(Duration.ofMillis(10)))
                    .isInstanceOf(LockUnavailableException.class);
        });
    }

    @Test
    void failedHolderLookupStillReportsBusy() {
        simulation.run(() -> {
            remote.locks().lock("a").lock();
            local.network().injectOnce("inspect", Fault.REQUEST_LOST);
            assertThatThrownBy(() -> local.locks().lock("a").acquire(Duration.ofSeconds(1)))
                    .isInstanceOf(LockTimeoutException.class)
                    .hasMessage("Lock \"a\" was still busy after 1 s");
        });
    }

    @Test
    void hedgedRenewalKeepsHoldWhileFirstRenewalHangs() {
        simulation.run(() -> {
            Client longTimeoutClient = newClient("long-timeout", OPTIONS.withStoreTimeout(Duration.ofMinutes(1)));
            Hold hold = longTimeoutClient.locks().lock("a").acquire(LEASE);
            longTimeoutClient.network().injectOnce("renew", Fault.REQUEST_LOST);
            simulation.sleep(70 * SECOND);
            assertThat(longTimeoutClient.network().failureCount).isOne();
            assertThat(hold.isValid()).isTrue();
        });
    }

    @Test
    void pushedGrantWithLittleValidityIsRenewedFirst() {
        simulation.run(() -> {
            Hold hold = remote.locks().lock("a").acquire(LEASE);
            CompletableFuture<Hold> next = local.locks().lock("a").acquireAsync(Duration.ofMinutes(1));
            simulation.sleep(MILLISECOND);
            local.network().injectAlways(Fault.REFUSED);
            simulation.sleep(3 * SECOND);
            hold.close();
            simulation.sleep(200 * MILLISECOND);
            assertThat(next).isNotDone();
            local.network().injectAlways(Fault.NONE);
            simulation.waitUntil(next::isDone);
            assertThat(next.join().isValid()).isTrue();
            assertThat(local.network().claimIds).hasSize(1);
        });
    }

    @Test
    void waiterIsGrantedWithinTwoSecondsWithoutPushes() {
        simulation.run(() -> {
            LockOptions longLease = OPTIONS.withLease(Duration.ofMinutes(1));
            Client clientWithoutPushes = newClient("no-pushes", longLease);
            clientWithoutPushes.network().pushLossRate = 1;
            Hold hold = newClient("holder", longLease).locks().lock("a").acquire(LEASE);
            simulation.spawnAfter(MILLISECOND, hold::close);
            assertThat(clientWithoutPushes.locks().lock("a").tryLock(2, TimeUnit.SECONDS))
                    .isTrue();
        });
    }

    @Test
    void failedDowngradeIsRetried() {
        simulation.run(() -> {
            DistributedReadWriteLock lock = local.locks().readWriteLock("a");
            lock.writeLock().lock();
            lock.readLock().lock();
            local.network().injectOnce("downgrade", Fault.REFUSED);
            lock.writeLock().unlock();
            assertThat(remote.locks().readWriteLock("a").readLock().tryLock(1, TimeUnit.SECONDS))
                    .isTrue();
        });
    }

    @Test
    void cancelWithdrawsAttemptBeforeDependentStagesRun() {
        simulation.run(() -> {
            remote.locks().readWriteLock("a").readLock().lock();
            CompletableFuture<Hold> writer = local.locks().lock("a").acquireAsync(Duration.ofMinutes(1));
            CompletableFuture<Boolean> fallback = writer.handle((hold, failure) -> {
                simulation.sleep(2 * SECOND);
                return local.locks().readWriteLock("a").readLock().tryLock();
            });
            simulation.sleep(MILLISECOND);
            writer.cancel(false);
            assertThat(fallback).isCompletedWithValue(true);
        });
    }

    @Test
    void renewalsAreBatched() {
        simulation.run(() -> {
            List<Hold> holds = new ArrayList<>();
            for (int i = 0; i < 2_000; i++) {
                holds.add(local.locks().lock("name " + i).acquire(LEASE));
            }
            simulation.sleep(2 * LEASE.toNanos());
            assertThat(holds).allMatch(Hold::isValid);
            assertThat(local.network().renewalBatchSizes).hasSizeLessThan(100).allMatch(size -> size <= 500);
        });
    }

    @Test
    void acquireAllInOutageFailsByDeadlineAndReleasesLater() {
        simulation.run(() -> {
            remote.locks().lock("z").lock();
            simulation.spawnAfter(100 * MILLISECOND, () -> local.network().injectAlways(Fault.REQUEST_LOST));
            long startNanos = simulation.nanoTime();
            assertThatThrownBy(() -> local.locks().acquireAll(List.of("z", "a", "b", "c"), Duration.ofSeconds(1)))
                    .isInstanceOf(LockUnavailableException.class);
            assertThat(simulation.nanoTime() - startNanos).isLessThan(SECOND + TIMEOUT.toNanos() + MILLISECOND);
            local.network().injectAlways(Fault.NONE);
            simulation.sleep(SECOND);
            assertThat(remote.locks().admin().list("", 10))
                    .extracting(LockInfo::name)
                    .containsExactly("z");
        });
    }

    @Test
    void closeWaitsForPendingReleaseRetry() {
        simulation.run(() -> {
            local.network().injectOnce("release", Fault.REFUSED);
            local.locks().lock("a").acquire(LEASE).close();
            local.locks().close();
            assertThat(remote.network().directStore.inspect("a").holders()).isEmpty();
        });
    }
}
