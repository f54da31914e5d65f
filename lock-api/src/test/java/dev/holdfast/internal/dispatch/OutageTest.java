package dev.holdfast.internal.dispatch;

import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockMode;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.simulation.SimulatedNetwork.Fault;
import dev.holdfast.internal.simulation.SimulationTestBase;
import dev.holdfast.spi.Claim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Outages that are long, or that meet many locks at once. */
class OutageTest extends SimulationTestBase {
    private static final List<String> MANY_NAMES =
            IntStream.range(10, 40).mapToObj(Integer::toString).toList();

    private final Client local = newClient("local");
    private final Client remote = newClient("remote");

    @Test
    void claimArrivingSeveralLeasesLateIsReleased() {
        simulation.run(() -> {
            local.network().injectAlways(Fault.REQUEST_LOST);
            assertThatThrownBy(local.locks().lock("a")::tryAcquire).isInstanceOf(LockUnavailableException.class);
            simulation.sleep(3 * LEASE.toNanos());
            local.network().injectAlways(Fault.NONE);
            // A release gets in first.
            simulation.sleep(1_500 * MILLISECOND);
            String id = local.network().claimIds.iterator().next();
            local.network().directStore.claim(Claim.of(id, "a", LockMode.EXCLUSIVE, LEASE, "local"));
            assertThat(remote.locks().lock("a").tryAcquire(Duration.ofSeconds(2)))
                    .isPresent();

            simulation.sleep(LEASE.toNanos());
            local.network().calls.clear();
            simulation.sleep(LEASE.toNanos());
            assertThat(local.network().calls).isEmpty();
        });
    }

    @Test
    void lateClaimRenewedByFailedPollsIsReleased() {
        Duration lease = Duration.ofSeconds(30);
        Client late = newClient("late", OPTIONS.withLease(lease));
        simulation.run(() -> {
            late.network().injectOnce("claim", Fault.REQUEST_LOST);
            assertThatThrownBy(late.locks().lock("a")::tryAcquire).isInstanceOf(LockUnavailableException.class);
            simulation.sleep(500 * MILLISECOND);
            late.network().injectAlways(Fault.RESET);
            String id = late.network().claimIds.iterator().next();
            late.network().directStore.claim(Claim.of(id, "a", LockMode.EXCLUSIVE, lease, "late"));
            simulation.sleep(lease.plusSeconds(2).toNanos());

            late.network().injectAlways(Fault.NONE);

            assertThat(remote.locks().lock("a").tryAcquire(Duration.ofSeconds(2)))
                    .isPresent();
        });
    }

    @Test
    void attemptsInOutageLeaveBoundedPendingRetries() {
        simulation.run(() -> {
            local.network().injectAlways(Fault.REFUSED);
            for (int i = 0; i < 300; i++) {
                assertThatThrownBy(local.locks().lock("a")::tryAcquire).isInstanceOf(LockUnavailableException.class);
            }
            simulation.sleep(2 * LEASE.toNanos());
            assertThat(local.engine().countPendingRetries()).isLessThanOrEqualTo(64);
        });
    }

    @Test
    void releaseOfDeniedClaimIsRetriedForOneLease() {
        simulation.run(() -> {
            local.network().injectAlways(Fault.DENIED);
            assertThatThrownBy(local.locks().lock("a")::tryAcquire).isInstanceOf(LockUnavailableException.class);
            simulation.sleep(2 * LEASE.toNanos());
            assertThat(local.engine().countPendingRetries()).isZero();
        });
    }

    @Test
    void closeRetriesReleaseWithoutBackoff() {
        simulation.run(() -> {
            Hold hold = local.locks().lock("a").acquire(LEASE);
            local.network().injectAlways(Fault.REFUSED);
            hold.close();
            simulation.sleep(1_600 * MILLISECOND);
            local.network().injectAlways(Fault.NONE);
            local.locks().close();
            assertThat(remote.network().directStore.inspect("a").holders()).isEmpty();
        });
    }

    @Test
    void groupCloseWaitsOneTimeoutForHangingStoreAndLosesNothing() {
        simulation.run(() -> {
            HoldGroup group = local.locks().acquireAll(MANY_NAMES, LEASE);
            local.network().injectAlways(Fault.REQUEST_LOST);
            long startNanos = simulation.nanoTime();
            group.close();
            assertThat(simulation.nanoTime() - startNanos).isLessThan(2 * TIMEOUT.toNanos());
            local.network().injectAlways(Fault.NONE);
            simulation.sleep(SECOND);
            assertThat(remote.locks().admin().list("", 10)).isEmpty();
        });
    }

    @Test
    void timedOutGroupWaitsOneTimeoutForHangingStore() {
        simulation.run(() -> {
            remote.locks().lock("39").acquire(LEASE);
            local.network().faults = operation ->
                    local.network().calls.contains("inspect") && operation.equals("release")
                            ? Fault.REQUEST_LOST
                            : Fault.NONE;
            long startNanos = simulation.nanoTime();
            assertThatThrownBy(() -> local.locks().acquireAll(MANY_NAMES, Duration.ofSeconds(1)))
                    .isInstanceOf(LockTimeoutException.class)
                    .hasNoSuppressedExceptions();
            assertThat(simulation.nanoTime() - startNanos).isLessThan(SECOND + 2 * TIMEOUT.toNanos());
        });
    }

    @Test
    void shortOutageLosesNothingWhenRenewalsHangPastLease() {
        simulation.run(() -> {
            Client longTimeoutClient = newClient(
                    "long-timeout", OPTIONS.withLease(Duration.ofMinutes(2)).withStoreTimeout(Duration.ofMinutes(3)));
            List<Hold> holds = new ArrayList<>();
            for (String name : MANY_NAMES) {
                holds.add(longTimeoutClient.locks().lock(name).acquire(LEASE));
                simulation.sleep(600 * MILLISECOND);
            }
            simulation.waitUntil(() -> longTimeoutClient.network().calls.contains("renew"));
            longTimeoutClient.network().injectAlways(Fault.REQUEST_LOST);
            simulation.sleep(29 * SECOND);
            longTimeoutClient.network().injectAlways(Fault.NONE);
            simulation.sleep(120 * SECOND);
            assertThat(holds).allMatch(Hold::isValid);
        });
    }
}
