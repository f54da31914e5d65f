package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.ClaimInfo;
import dev.holdfast.Hold;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.process.SkewedClock;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.time.Duration;
import java.util.List;

/** Rule 6.8, against a child JVM whose wall clock is an hour fast. */
public final class ClockChecks {
    private ClockChecks() {}

    @Check(
            rule = "6.8",
            description = "A client whose clock and time zone are wrong behaves like any other",
            cause = "An expiry, an age or a token comes from the client's clock or time zone. Read the store's clock.",
            stage = CheckStage.SUSPENDED_CHILD)
    static void skewedClientKeepsExclusion(CheckScope scope) throws Exception {
        RemoteClient skewedClient = scope.newRemoteClient(scope.timing.longLease());
        TestClient localClient = scope.newClient();
        Duration clockOffset = Duration.ofMillis(skewedClient.getWallClockMillis() - System.currentTimeMillis());
        Expect.that(
                clockOffset.compareTo(SkewedClock.OFFSET.dividedBy(2)) > 0, "The kit failed to skew the child's clock");

        try (Hold _ = scope.acquire(localClient.plainLock())) {
            Expect.that(
                    !skewedClient.tryAcquireAndRelease(),
                    "A client whose clock is an hour fast took a lock that was held");
        }
        Stopwatch requested = Stopwatch.start();
        long token = skewedClient.acquire();
        Expect.busy(localClient.plainLock(), "while a client with a skewed clock held it");
        Duration age = localClient.inspect().holders().getFirst().age();
        Expect.atMost(
                "By its age, that client's hold",
                age,
                requested.elapsed().plus(scope.timing.expiryTimeout(Duration.ZERO)));
        Expect.that(skewedClient.release(), "The client with a skewed clock lost its hold");
        Expect.greaterThan(
                "The token after that client's",
                scope.acquire(localClient.plainLock()).token(),
                token);
    }

    @Check(
            rule = "6.8",
            description = "Ages are right, whichever of the holder and the observer has the skewed clock",
            cause =
                    "The time of a grant, or the present time in inspect, comes from the client. Read the store's clock.",
            stage = CheckStage.SUSPENDED_CHILD)
    static void skewedClientSeesCorrectAges(CheckScope scope) throws Exception {
        RemoteClient skewedClient = scope.newRemoteClient(scope.timing.longLease());
        TestClient localClient = scope.newClient();
        Duration error = scope.timing.clockTick().plusMillis(250);

        Stopwatch requested = Stopwatch.start();
        try (Hold _ = scope.acquire(localClient.plainLock())) {
            Duration age = skewedClient.getHolderAge();
            Expect.that(
                    age.compareTo(requested.elapsed().plus(error)) <= 0,
                    "The age of a hold just taken was " + Stopwatch.format(age) + " to a client whose clock is fast");
        }

        skewedClient.acquire();
        Stopwatch taken = Stopwatch.start();
        // A negative age is shown as zero, so the hold must be old enough for zero to be wrong.
        taken.sleepUntil(error.plusMillis(250));
        Duration minAge = taken.elapsed().minus(error);
        Duration age = localClient.inspect().holders().getFirst().age();
        Expect.that(
                age.compareTo(minAge) >= 0,
                "The age of a hold of a client whose clock is fast was " + Stopwatch.format(age) + ", after "
                        + Stopwatch.format(minAge.plus(error)));
        skewedClient.release();
    }

    @Check(
            rule = "6.8",
            description = "A waiter with a skewed clock keeps its queue position",
            cause = "The queue is sorted by a time, or an id made from one, that the client supplied.",
            stage = CheckStage.SUSPENDED_CHILD)
    static void skewedWaiterKeepsPosition(CheckScope scope) throws Exception {
        RemoteClient skewedClient = scope.newRemoteClient(scope.timing.longLease());
        TestClient localClient = scope.newClient(scope.options().withClientName("later"));
        Hold hold = scope.acquire(localClient.fairLock());
        skewedClient.enqueueWaiter();
        PendingAttempt later = scope.enqueueWaiter("The later waiter", localClient, localClient.fairLock());
        hold.close();
        Expect.waitUntil(scope.timing.grantTimeout(), "No waiter had been granted the freed lock", () -> {
            List<String> holders = localClient.inspect().holders().stream()
                    .map(ClaimInfo::clientName)
                    .toList();
            Expect.that(
                    !holders.contains("later"),
                    "A waiter was granted the lock ahead of an earlier waiter with a fast clock");
            return !holders.isEmpty();
        });
        later.assertWaiting("ahead of an earlier waiter with a fast clock");
    }
}
