package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.LockStore;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.fault.FaultyStore;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Rules 6.3 to 6.5: how a holder is notified of a loss, and that it is final. */
@SuppressWarnings("LockNotBeforeTry")
public // The scope closes the clients of a check that fails.
final class LossChecks {
    private static final String LOSS_NOT_DETECTED =
            "renew returns a cached status, re-creates the claim, or throws. It must return GONE for a "
                    + "claim that is not in the store.";
    private static final String WRONG_OWNER = "release removes whoever holds the lock. It must match the claim's id.";

    private LossChecks() {}

    @Check(
            rule = "6.3",
            description = "A holder that is partitioned is notified before anyone else gets the lock",
            cause = ValidityChecks.VALIDITY_OVERSTATED,
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void partitionedHolderLosesBeforeNextGrant(CheckScope scope) throws Exception {
        if (scope.site() == FaultSite.SPI) {
            scope.assumeLeasePerClaim();
        }
        Duration lease = scope.timing.mediumLease();
        TestClient holder = scope.newFaultyClient(lease);
        TestClient otherClient = scope.newClient();
        Hold hold = scope.acquire(holder.plainLock());
        LossRecorder loss = LossRecorder.attachTo(hold);
        PendingAttempt waiter = scope.enqueueWaiter("The waiter", otherClient, otherClient.plainLock());
        CompletableFuture<Boolean> overlapped = waiter.future().thenApply(next -> hold.isValid());
        holder.hangCalls();
        waiter.awaitGrant(scope.timing.expiryTimeout(lease));
        Expect.that(
                !overlapped.get(), "The partitioned client's hold was still valid when another client got the lock");
        Duration late = waiter.grantedAt().durationUntil(loss.awaitLoss(scope.timing.tolerance()));
        Expect.that(late.isNegative(), "onLost ran " + Stopwatch.format(late) + " after another client got the lock");
    }

    @Check(
            rule = "6.3",
            description = "A callback that blocks or throws affects no other hold",
            stage = CheckStage.SLOW)
    static void badCallbackAffectsNoOtherHold(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient(scope.timing.shortLease());
        TestClient admin = scope.newClient();
        Hold unrelatedHold = scope.acquire(holder.plainLock());
        Hold holdWithBadCallbacks = scope.acquire(holder.lock("bad"));
        CompletableFuture<Stopwatch> blocked = new CompletableFuture<>();
        CompletableFuture<Boolean> unblocked = new CompletableFuture<>();
        scope.addCleanup(() -> unblocked.complete(true));
        holdWithBadCallbacks.onLost(_ -> {
            throw new IllegalStateException("Thrown on purpose by the conformance kit");
        });
        holdWithBadCallbacks.onLost(_ -> {
            blocked.complete(Stopwatch.start());
            unblocked.join();
        });
        admin.forceReleaseHolder("bad");
        Expect.waitUntil(scope.timing.defaultTimeout(), "The second callback had not run", blocked::isDone);

        LossRecorder other = LossRecorder.attachTo(scope.acquire(holder.lock("other")));
        admin.forceReleaseHolder("other");
        other.awaitLoss(scope.timing.lossTimeout(scope.timing.shortLease()));
        blocked.join().sleepUntil(scope.timing.shortLease());
        unrelatedHold.close();
    }

    @Check(
            rule = "6.4",
            description = "A holder is notified of a forced release within a renewal interval",
            cause = LOSS_NOT_DETECTED,
            stage = CheckStage.SLOW)
    static void forceReleaseIsReported(CheckScope scope) throws Exception {
        TestClient admin = scope.newClient();
        assertLossReported(
                scope,
                () -> admin.forceReleaseHolder(TestClient.NAME),
                scope.timing.lossTimeout(scope.timing.mediumLease()));
    }

    @Check(
            rule = "6.4",
            description = "A holder is notified within a renewal interval that its claim was removed by hand",
            cause = LOSS_NOT_DETECTED,
            stage = CheckStage.SLOW)
    static void deletedClaimIsReported(CheckScope scope) throws Exception {
        assertLossReported(
                scope,
                () -> scope.fixture.dropClaim(scope.namespace, TestClient.NAME),
                scope.timing.lossTimeout(scope.timing.mediumLease()));
    }

    @Check(
            rule = "6.4",
            description = "A holder is notified of an empty restart in time, and can lock again",
            cause = LOSS_NOT_DETECTED + " After a restart the store must reconnect, and re-create its schema.",
            stage = CheckStage.EMPTY_RESTART)
    static void emptyRestartIsReported(CheckScope scope) throws Exception {
        Duration lease = scope.timing.mediumLease();
        // Rule 6.4 allows a whole lease where claims outlive their connection in a session, as on ZooKeeper.
        boolean session = !scope.fixture.hasLeasePerClaim() && !scope.fixture.dropsClaimsWithConnection();
        assertLossReported(scope, scope.fixture::restartEmpty, session ? lease : scope.timing.lossTimeout(lease));
    }

    private static void assertLossReported(CheckScope scope, Action drop, Duration bound) throws Exception {
        TestClient holder = scope.newClient(scope.timing.mediumLease());
        holder.faults().dropPushes();
        Hold hold = scope.acquire(holder.plainLock());
        LossRecorder loss = LossRecorder.attachTo(hold);
        drop.run();
        loss.awaitLoss(bound);
        Expect.that(!hold.isValid(), "The hold was valid after onLost");
        scope.acquire(holder.plainLock(), scope.timing.defaultTimeout());
    }

    @Check(
            rule = "6.4",
            description = "A release that comes before the next renewal reports the loss",
            cause = "release returns true for a claim that was not there.")
    static void releaseReportsLoss(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient();
        TestClient admin = scope.newClient();
        holder.faults().dropPushes();
        Hold hold = scope.acquire(holder.plainLock());
        LossRecorder loss = LossRecorder.attachTo(hold);
        admin.forceReleaseHolder(TestClient.NAME);
        Expect.thrown(LockLostException.class, "Closing a hold whose claim had been removed", hold::close);
        loss.awaitLoss(scope.timing.tolerance());
    }

    @Check(rule = "6.5", description = "onLost runs once, at once if added late, and never after a normal release")
    static void onLostRunsExactlyOnce(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient(scope.timing.shortLease());
        Hold released = scope.acquire(holder.lock("released"));
        LossRecorder before = LossRecorder.attachTo(released);
        released.close();
        LossRecorder after = LossRecorder.attachTo(released);

        Hold lost = scope.acquire(holder.plainLock());
        LossRecorder early = LossRecorder.attachTo(lost);
        scope.newClient().forceReleaseHolder(TestClient.NAME);
        early.awaitLoss(scope.timing.defaultTimeout());
        LossRecorder late = LossRecorder.attachTo(lost);
        late.awaitLoss(scope.timing.tolerance());
        Expect.thrown(LockLostException.class, "ensureValid() after a loss", lost::ensureValid);
        Expect.thrown(LockLostException.class, "close() after a loss", lost::close);
        lost.close();
        scope.sleepQuietPeriod();
        Expect.equal(
                "The calls of two callbacks of a lost hold",
                List.of(early.callCount(), late.callCount()),
                List.of(1, 1));
        Expect.equal("The calls of onLost for a released hold", before.callCount() + after.callCount(), 0);
    }

    @Check(
            rule = "6.5",
            description = "After a loss, re-entry and the last unlock throw, and the successor keeps the lock",
            cause = WRONG_OWNER)
    static void reentryAndUnlockThrowAfterLoss(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient(scope.timing.shortLease());
        TestClient otherClient = scope.newClient();
        DistributedLock lock = holder.plainLock();
        lock.lock();
        lock.lock();
        LossRecorder loss = LossRecorder.attachTo(lock.currentHold());
        PendingAttempt waiter = scope.enqueueWaiter("The successor", otherClient, otherClient.fairLock());
        otherClient.forceReleaseHolder(TestClient.NAME);
        loss.awaitLoss(scope.timing.defaultTimeout());
        Hold successor = waiter.awaitGrant();

        Expect.that(!lock.isHeldByCurrentThread(), "The thread still held a lost lock");
        Expect.thrown(LockLostException.class, "Re-entry by lock()", lock::lock);
        Expect.thrown(LockLostException.class, "Re-entry by tryLock()", lock::tryLock);
        lock.unlock();
        Expect.thrown(LockLostException.class, "The last unlock", lock::unlock);
        Expect.equal("The hold count after the last unlock", lock.holdCount(), 0);
        scope.sleepQuietPeriod();
        Expect.busy(lock, "after its former holder's release, while the successor held it");
        successor.close();
        Expect.that(
                lock.tryLock(scope.timing.grantTimeout().toMillis(), TimeUnit.MILLISECONDS),
                "The thread could not lock again");
        lock.unlock();
    }

    @Check(rule = "6.5", description = "A thread that has observed a loss once for each lock() may lock anew")
    static void lockSucceedsAfterObservedLoss(CheckScope scope) throws Exception {
        DistributedLock lock = scope.newClient(scope.timing.shortLease()).plainLock();
        TestClient admin = scope.newClient();
        lock.lock();
        lock.lock();
        long token = lock.currentHold().token();
        LossRecorder loss = LossRecorder.attachTo(lock.currentHold());
        admin.forceReleaseHolder(TestClient.NAME);
        loss.awaitLoss(scope.timing.defaultTimeout());

        // Each level skips its unlock, as finally { if (lock.isHeldByCurrentThread()) lock.unlock(); } does.
        Expect.that(!lock.isHeldByCurrentThread(), "The inner section still held a lost lock");
        Expect.thrown(LockLostException.class, "Re-entry before the outer section had observed the loss", lock::lock);
        Expect.that(!lock.isHeldByCurrentThread(), "The outer section still held a lost lock");
        Expect.that(
                lock.tryLock(scope.timing.grantTimeout().toMillis(), TimeUnit.MILLISECONDS),
                "The thread could not lock again");
        Expect.equal("The hold count", lock.holdCount(), 1);
        Expect.greaterThan("The new hold's token", lock.currentHold().token(), token);
        lock.unlock();
        scope.acquire(admin.plainLock());
    }

    @Check(
            rule = "6.5",
            description = "A late renewal, downgrade or release of a released claim changes nothing",
            cause = "renew or downgrade re-creates a claim that no longer exists, or release does not match the "
                    + "claim's id.")
    static void callsForReleasedClaimChangeNothing(CheckScope scope) throws Exception {
        FaultyStore faultyStore = scope.newClient().store();
        LockStore store = faultyStore.delegate();
        TestClient otherClient = scope.newClient();
        Claim stale = faultyStore.newClaim(TestClient.NAME);
        Expect.equal("A claim on a free lock", store.claim(stale).state(), State.HELD);
        Expect.that(store.release(stale.name(), stale.id()), "release returned false for a claim that held the lock");
        Expect.equal(
                "The renewal of a released claim",
                store.renew(List.of(stale)).getFirst().state(),
                State.GONE);
        store.downgrade(stale);

        Hold successor = scope.acquire(otherClient.plainLock());
        Expect.equal(
                "The renewal of a succeeded claim",
                store.renew(List.of(stale)).getFirst().state(),
                State.GONE);
        store.downgrade(stale);
        Expect.that(
                !store.release(stale.name(), stale.id()), "release returned true for a claim that no longer existed");
        Expect.busy(otherClient.readLock(), "after late calls about an earlier claim, while its successor held it");
        successor.close();
    }

    @Check(
            rule = "6.5",
            description = "An expired claim is not shown, and cannot be renewed or released",
            cause = "Expired claims are dropped only when another claim arrives. Every operation must ignore them.",
            stage = CheckStage.SLOW)
    static void expiredClaimIsNotRevived(CheckScope scope) throws Exception {
        scope.assumeLeasePerClaim();
        FaultyStore faultyStore = scope.newClient(scope.timing.shortLease()).store();
        LockStore store = faultyStore.delegate();
        Claim renewed = faultyStore.newClaim("renewed");
        Claim released = faultyStore.newClaim("released");
        List.of(renewed, released, faultyStore.newClaim("shown"), faultyStore.newClaim("listed"))
                .forEach(store::claim);
        Stopwatch.sleep(scope.timing.expiryTimeout(scope.timing.shortLease()));
        Expect.equal(
                "The renewal of an expired claim",
                store.renew(List.of(renewed)).getFirst().state(),
                State.GONE);
        Expect.that(!store.release(released.name(), released.id()), "release returned true for an expired claim");
        Expect.equal("The holders of an expired lock", store.inspect("shown").holders(), List.of());
        Expect.equal("The list of locks after all had expired", store.list("", 10), List.of());
    }
}
