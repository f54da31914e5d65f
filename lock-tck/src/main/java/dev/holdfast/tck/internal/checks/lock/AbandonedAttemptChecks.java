package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.Hold;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.fault.FaultInjector;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Task;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;

/**
 * Rule 3.5: an attempt that ends without the lock leaves no claim. The leases are long, so that expiry cannot hide a
 * leaked claim.
 */
public final class AbandonedAttemptChecks {
    private static final String LEFT_QUEUED =
            "release removes only a claim that holds, or a claim that may not wait is queued all the same.";

    private interface AbandonedAttempt {
        void waitAndAbandon(TestClient client) throws Exception;
    }

    private AbandonedAttemptChecks() {}

    @Check(rule = "3.5", description = "A timeout or a refused try leaves no claim", cause = LEFT_QUEUED)
    static void timeoutLeavesNoClaim(CheckScope scope) throws Exception {
        assertLeavesNoClaim(
                scope,
                client -> Expect.busy(client.plainLock(), "twice"),
                client ->
                        Expect.that(!client.plainLock().tryLock(100, TimeUnit.MILLISECONDS), "A busy lock was granted"),
                client -> Expect.that(!client.readLock().tryLock(1, TimeUnit.MILLISECONDS), "A busy lock was granted"));
    }

    @Check(rule = "3.5", description = "An interrupt leaves no claim", cause = LEFT_QUEUED)
    static void interruptLeavesNoClaim(CheckScope scope) throws Exception {
        assertLeavesNoClaim(scope, client -> {
            Task attempt = scope.startBlockedTask(client, client.plainLock()::lockInterruptibly);
            attempt.interrupt();
            Expect.thrown(InterruptedException.class, "An interrupted attempt", () -> attempt.await("It"));
        });
    }

    @Check(rule = "3.5", description = "A future that is cancelled or completed leaves no claim", cause = LEFT_QUEUED)
    static void cancelledFutureLeavesNoClaim(CheckScope scope) throws Exception {
        assertLeavesNoClaim(
                scope,
                client -> scope.enqueueWaiter("The waiter", client, client.plainLock())
                        .cancelOrRelease(),
                client -> scope.enqueueWaiter("The waiter", client, client.readLock())
                        .future()
                        .complete(scope.acquire(client.lock("other"))),
                client -> {
                    CompletableFuture<Hold> future = scope.enqueueWaiter("The waiter", client, client.fairLock())
                            .future();
                    Expect.thrown(
                            ExecutionException.class, "orTimeout", future.orTimeout(1, TimeUnit.MILLISECONDS)::get);
                });
    }

    @Check(rule = "3.5", description = "An error leaves no claim once the store is back", cause = LEFT_QUEUED)
    static void storeFailureLeavesNoClaim(CheckScope scope) throws Exception {
        assertLeavesNoClaim(scope, client -> {
            client.faults().afterNext(Call.CLAIM, () -> {
                client.failCalls();
                throw FaultInjector.newFailure();
            });
            Expect.thrown(
                    LockUnavailableException.class,
                    "An attempt in an outage",
                    () -> client.plainLock().acquire(scope.timing.scaleMillis(1_000)));
            client.heal();
        });
    }

    @Check(
            rule = "3.5",
            description = "Cancelling in a race with the grant leaves no claim",
            cause = "release misses a claim that is being granted at that moment.")
    static void cancelRacingGrantLeavesNoClaim(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient();
        TestClient abandoningClient = scope.newClient();
        for (int round = 0; round < 8; round++) {
            Hold hold = scope.acquire(holder.plainLock());
            PendingAttempt waiter = scope.enqueueWaiter("The waiter", abandoningClient, abandoningClient.fairLock());
            scope.runInParallel("Releasing and cancelling", hold::close, waiter::cancelOrRelease);
        }
        // Forces the narrow interleaving: the store has granted the claim, and the client cancels before it is
        // notified.
        abandoningClient.faults().dropPushes();
        Hold hold = scope.acquire(holder.plainLock());
        PendingAttempt waiter = scope.enqueueWaiter("The waiter", abandoningClient, abandoningClient.fairLock());
        hold.close();
        waiter.cancelOrRelease();
        scope.acquire(holder.plainLock());
    }

    @Check(
            rule = "3.5",
            description = "A claim that reaches the store after its release leaves no claim",
            cause = "renew returns a cached GONE, or release skips an id that it has released before. The engine "
                    + "renews an in-doubt claim to detect its late arrival, and then releases it again.")
    static void lateClaimIsReleased(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        TestClient otherClient = scope.newClient();
        CompletableFuture<Claim> delayed = new CompletableFuture<>();
        CompletableFuture<Boolean> released = new CompletableFuture<>();
        client.calls().onClaim(delayed::complete);
        client.faults().dropNextRequest(Call.CLAIM);
        client.faults().afterNext(Call.RELEASE, () -> released.complete(true));
        Hold hold = scope.acquire(client.plainLock());
        Expect.waitUntil(scope.timing.defaultTimeout(), "The in-doubt claim had not been released", released::isDone);
        client.store().delegate().claim(delayed.join());
        hold.close();
        scope.acquire(otherClient.plainLock());
    }

    @Check(
            rule = "3.5",
            description = "A claim that the network delayed leaves no claim",
            cause =
                    "The store discards its record of a claim whose call timed out, so release finds nothing to remove.",
            stage = CheckStage.SLOW)
    static void networkDelayedClaimIsReleased(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease(), FaultSite.TCP);
        TestClient otherClient = scope.newClient();
        scope.acquire(client.plainLock()).close();
        client.hangCalls();
        Expect.thrown(LockUnavailableException.class, "An attempt through a cut relay", client.plainLock()::tryAcquire);
        client.heal();
        scope.sleepQuietPeriod();
        scope.acquire(otherClient.plainLock());
    }

    private static void assertLeavesNoClaim(CheckScope scope, AbandonedAttempt... attempts) throws Exception {
        TestClient holder = scope.newClient();
        TestClient abandoningClient = scope.newClient();
        Hold hold = scope.acquire(holder.plainLock());
        for (AbandonedAttempt attempt : attempts) {
            attempt.waitAndAbandon(abandoningClient);
            // Inspect while the lock is held: once it is free, a leaked claim is granted and no longer listed as a
            // waiter.
            Expect.waitUntil(
                    scope.timing.grantTimeout(),
                    "The abandoned claim was still queued",
                    () -> holder.inspect().waiters().isEmpty());
            hold.close();
            hold = scope.acquire(holder.plainLock());
        }
    }
}
