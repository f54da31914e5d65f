package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.fault.FaultyStore;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.SkipException;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Rule 6.3 at the SPI: the store retains a claim for the {@code validFor} of its latest status. */
public final class ValidityChecks {
    static final String VALIDITY_OVERSTATED =
            "A status has a validFor that is longer than the store retains the claim, or was returned "
                    + "without a round trip.";

    /** For a store whose clock moves in steps of some milliseconds. */
    private static final Duration CLOCK_STEP = Duration.ofMillis(50);

    /** A status, and the start time of the call, from which its {@code validFor} counts. */
    private record TimedStatus(Claim claim, Stopwatch requested, ClaimStatus response) {
        static TimedStatus ofClaim(FaultyStore store, Claim claim, State expected) {
            TimedStatus timedStatus =
                    new TimedStatus(claim, Stopwatch.start(), store.delegate().claim(claim));
            Expect.equal("The response to a claim", timedStatus.response.state(), expected);
            return timedStatus;
        }

        TimedStatus renew(FaultyStore store) {
            return new TimedStatus(
                    claim,
                    Stopwatch.start(),
                    store.delegate().renew(List.of(claim)).getFirst());
        }

        Duration validFor() {
            return response.validFor().minus(CLOCK_STEP);
        }

        /**
         * Returns the claim's maximum lifetime. A store may raise a lease to its own minimum, if {@code validFor} shows
         * that.
         */
        Duration lease() {
            return Collections.max(List.of(claim.lease(), response.validFor()));
        }
    }

    private ValidityChecks() {}

    @Check(
            rule = "6.3",
            description = "The store retains a claim for its validFor",
            cause = VALIDITY_OVERSTATED,
            stage = CheckStage.SLOW)
    static void claimOutlivesValidFor(CheckScope scope) throws Exception {
        scope.assumeLeasePerClaim();
        Duration lease = scope.timing.shortLease();
        FaultyStore store = scope.newClient(lease).store();
        TestClient otherClient = scope.newClient();
        scope.runInParallel(
                "Waiting for a claim to expire",
                () -> assertHolderRetained(scope, store, otherClient.lock("claimed"), lease, false),
                () -> assertHolderRetained(scope, store, otherClient.lock("renewed"), lease, true),
                () -> assertWaiterRetained(scope, store, otherClient.lock("granted")));
    }

    @Check(
            rule = "6.3",
            description = "The store retains a claim for the fractional second of its validFor",
            cause = "The store truncates a lease or an expiry to whole seconds. Round it up and declare that in the"
                    + " fixture's clockTick(), or return the real duration in validFor.",
            stage = CheckStage.SLOW)
    static void claimOutlivesFractionalValidFor(CheckScope scope) throws Exception {
        Duration fractionalLease = scope.timing.shortLease().minusMillis(100);
        TestClient otherClient = scope.newClient();
        if (!scope.fixture.hasLeasePerClaim()) {
            TestClient holder = scope.newFaultyClient(fractionalLease, FaultSite.TCP);
            TimedStatus timedStatus =
                    TimedStatus.ofClaim(holder.store(), holder.store().newClaim(TestClient.NAME), State.HELD);
            holder.hangCalls();
            assertExpiresAfterValidity(scope, otherClient.plainLock(), timedStatus);
            return;
        }
        FaultyStore store = scope.newClient(fractionalLease).store();
        Duration roundedDown = scope.timing.shortLease().minusMillis(550);
        List<Action> claims = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            int quarter = i;
            claims.add(() -> {
                // Each claim expires in a different quarter of a second, so truncation to seconds shortens at least one
                // noticeably.
                Duration lease = quarter < 2 ? fractionalLease : roundedDown;
                Stopwatch.sleep(Duration.ofMillis(250L * quarter).plus(fractionalLease.minus(lease)));
                assertHolderRetained(scope, store, otherClient.lock("part" + quarter), lease, quarter % 2 == 1);
            });
        }
        scope.runInParallel("Waiting for a claim to expire", claims.toArray(Action[]::new));
    }

    @Check(
            rule = "6.3",
            description = "The store keeps a claim that has the longest lease",
            cause = "The lease overflows a number or a column. If the store caps leases, return the capped duration"
                    + " in validFor.")
    static void maxLeaseDoesNotOverflow(CheckScope scope) throws Exception {
        TestClient otherClient = scope.newClient();
        Duration limit = Collections.min(List.of(scope.fixture.longestLease(), Duration.ofHours(24)));
        // An overflow can land anywhere, so one lease is not enough. In 32 bits an hour of microseconds is negative.
        for (Duration lease : List.of(limit, limit.dividedBy(24))) {
            if (lease.compareTo(scope.timing.longLease()) >= 0) {
                try (Hold _ = scope.acquire(scope.newClient(lease).plainLock())) {
                    Expect.busy(
                            otherClient.plainLock(), "while a client with the longest lease, or a part of it, held it");
                }
            }
        }
    }

    @Check(
            rule = "6.3",
            description = "A restart that keeps the data retains each claim for its validFor",
            cause = "A claim or a renewal is acknowledged before it is durable. If the store cannot keep a claim "
                    + "through a broken connection, declare that in the fixture's dropsClaimsWithConnection().",
            stage = CheckStage.RESTART)
    static void claimOutlivesRestart(CheckScope scope) throws Exception {
        if (scope.fixture.dropsClaimsWithConnection()) {
            throw new SkipException("a restart resets the connections, which makes this store drop their claims");
        }
        FaultyStore store = scope.newClient().store();
        TestClient otherClient = scope.newClient();
        List<TimedStatus> timedStatuses = new ArrayList<>();
        timedStatuses.add(TimedStatus.ofClaim(store, store.newClaim("first"), State.HELD));
        Duration shortLease = scope.timing.shortLease();
        TimedStatus toRenew = TimedStatus.ofClaim(store, store.newClaim("renewed", shortLease), State.HELD);
        if (scope.fixture.hasLeasePerClaim()) {
            toRenew.requested().sleepUntil(shortLease.dividedBy(2));
        }
        scope.restartServerAfter(() -> {
            timedStatuses.add(toRenew.renew(store));
            timedStatuses.add(TimedStatus.ofClaim(store, store.newClaim("last"), State.HELD));
        });
        if (scope.fixture.hasLeasePerClaim()) {
            // From here on, only the renewal keeps that claim alive.
            toRenew.requested().sleepUntil(shortLease.plus(scope.timing.quietPeriod()));
        }
        scope.acquire(otherClient.lock("reconnected"), scope.timing.defaultTimeout());
        for (TimedStatus timedStatus : timedStatuses) {
            String name = timedStatus.claim().name();
            Optional<Hold> next = tryAcquireRetryingFailures(scope, otherClient.lock(name));
            Expect.that(
                    next.isEmpty() || timedStatus.requested().hasElapsed(timedStatus.validFor()),
                    "Lock \"" + name + "\" was granted after a restart, while the holder's validFor had not elapsed");
        }
    }

    /** Retries until an attempt gets a response. The first after a restart may use a stale connection. */
    private static Optional<Hold> tryAcquireRetryingFailures(CheckScope scope, DistributedLock lock)
            throws InterruptedException {
        Stopwatch stopwatch = Stopwatch.start();
        while (true) {
            try {
                return lock.tryAcquire().map(scope::closeAtEnd);
            } catch (LockUnavailableException e) {
                if (stopwatch.hasElapsed(scope.timing.defaultTimeout())) {
                    throw e;
                }
                scope.sleepQuietPeriod();
            }
        }
    }

    private static void assertHolderRetained(
            CheckScope scope, FaultyStore store, DistributedLock lock, Duration lease, boolean renew) throws Exception {
        TimedStatus timedStatus = TimedStatus.ofClaim(store, store.newClaim(lock.name(), lease), State.HELD);
        if (renew) {
            Stopwatch.sleep(Duration.ofSeconds(1));
            timedStatus = timedStatus.renew(store);
            Expect.equal("The renewal of the only claim", timedStatus.response().state(), State.HELD);
        }
        assertExpiresAfterValidity(scope, lock, timedStatus);
    }

    /** The engine trusts a pushed grant for the {@code validFor} of the claim's last {@code WAITING} status. */
    private static void assertWaiterRetained(CheckScope scope, FaultyStore store, DistributedLock lock)
            throws Exception {
        Hold ahead = scope.acquire(lock);
        TimedStatus timedStatus = TimedStatus.ofClaim(store, store.newClaim(lock.name()), State.WAITING);
        ahead.close();
        assertExpiresAfterValidity(scope, lock, timedStatus);
    }

    /** Polls the lock until it is free, and asserts that {@code validFor} had elapsed by then. */
    private static void assertExpiresAfterValidity(CheckScope scope, DistributedLock lock, TimedStatus timedStatus)
            throws Exception {
        Expect.waitUntil(
                scope.timing.expiryTimeout(timedStatus.lease()),
                "The claim had not expired",
                () -> lock.tryAcquire().map(scope::closeAtEnd).isPresent());
        Expect.atLeast("The next grant", timedStatus.requested().elapsed(), timedStatus.validFor());
    }
}
