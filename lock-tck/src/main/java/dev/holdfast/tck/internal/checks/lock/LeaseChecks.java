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
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.fault.FaultyStore;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Section 6 of the contract: how long a claim lives. See also {@link RenewalChecks}, {@link ValidityChecks} and {@link LossChecks}. */
@SuppressWarnings("LockNotBeforeTry")
public // The scope closes the clients of a check that fails.
final class LeaseChecks {
    private static final String NO_EXPIRY =
            "Claims never expire or expire late, or renew does not drop the expired claims ahead of a "
                    + "waiter. If the store rounds leases up, declare that in the fixture's clockTick().";
    private static final String SLOW_RECOVERY =
            "The store takes too long to reconnect, or returns GONE when a call fails.";

    private LeaseChecks() {}

    @Check(
            rule = "6.1",
            description = "A live holder keeps its lock for many leases: taken at once, after a wait, or after a loss",
            cause = "renew does not extend every claim of its batch, or returns the statuses in another order.",
            stage = CheckStage.SLOW)
    static void liveHolderKeepsLock(CheckScope scope) throws Exception {
        TestClient owner = scope.newClient(scope.timing.shortLease());
        TestClient otherClient = scope.newClient();
        owner.lock("direct").lock();

        owner.lock("again").lock();
        LossRecorder loss = LossRecorder.attachTo(owner.lock("again").currentHold());
        otherClient.forceReleaseHolder("again");
        loss.awaitLoss(scope.timing.defaultTimeout());
        Expect.thrown(LockLostException.class, "Unlock after a loss", owner.lock("again")::unlock);
        owner.lock("again").lock();

        Hold blocker = scope.acquire(otherClient.lock("waited"));
        int queued = owner.calls().queuedCount();
        scope.startTask(() -> {
            Expect.waitUntil(
                    scope.timing.defaultTimeout(),
                    "Nobody queued",
                    () -> owner.calls().queuedCount() > queued);
            blocker.close();
        });
        Expect.that(
                owner.lock("waited").tryLock(scope.timing.defaultTimeout().toMillis(), TimeUnit.MILLISECONDS),
                "A freed lock was not granted");

        Stopwatch.sleep(scope.timing.shortLease().multipliedBy(5).dividedBy(2));
        for (String name : List.of("direct", "again", "waited")) {
            Expect.that(owner.lock(name).isHeldByCurrentThread(), "Lock \"" + name + "\" was lost by a live holder");
            Expect.busy(otherClient.lock(name), "while a live holder had it");
            owner.lock(name).unlock();
        }
    }

    @Check(
            rule = "6.2",
            description = "A killed holder's lock is free within a lease",
            cause = NO_EXPIRY,
            stage = CheckStage.KILLED_CHILD)
    static void killedHoldersLockExpires(CheckScope scope) throws Exception {
        RemoteClient holder = scope.newRemoteClient(scope.timing.shortLease());
        TestClient client = scope.newClient();
        holder.acquire();
        PendingAttempt waiter = scope.enqueueWaiter("The waiter", client, client.plainLock());
        Stopwatch killed = holder.injectFaultAfter(() -> waiter.assertWaiting("while the other process was alive"));
        waiter.awaitGrant(killed.remaining(scope.timing.expiryTimeout(scope.timing.shortLease())));
    }

    @Check(
            rule = "6.2",
            description =
                    "A suspended holder's lock is free within a lease, and the holder sees the loss when it resumes",
            cause = NO_EXPIRY + " The suspended process's clock is an hour fast, so see rule 6.8 too.",
            stage = CheckStage.SUSPENDED_CHILD)
    static void suspendedHoldersLockExpires(CheckScope scope) throws Exception {
        RemoteClient holder = scope.newRemoteClient(scope.timing.shortLease());
        TestClient client = scope.newClient();
        // The lock is taken just before the suspension, so that no renewal is under way when the process stops.
        Stopwatch suspended = holder.injectFaultAfter(holder::acquire);
        Hold next = scope.acquire(
                client.plainLock(), suspended.remaining(scope.timing.expiryTimeout(scope.timing.shortLease())));
        holder.resumeProcess();
        Expect.that(!holder.isValid(), "The resumed holder believed that it still had the lock");
        Expect.that(!holder.release(), "The resumed holder's release reported no loss");
        scope.sleepQuietPeriod();
        Expect.busy(client.fairLock(), "after the resumed holder's release, while its successor held it");
        next.close();
    }

    @Check(
            rule = "6.2",
            description = "A claim that is not renewed expires after its lease, with or without a waiter",
            cause = NO_EXPIRY,
            stage = CheckStage.SLOW)
    static void unrenewedClaimExpires(CheckScope scope) throws Exception {
        scope.assumeLeasePerClaim();
        FaultyStore store = scope.newClient(scope.timing.shortLease()).store();
        TestClient otherClient = scope.newClient();
        for (String name : List.of("idle", TestClient.NAME)) {
            Expect.equal(
                    "A claim on a free lock",
                    store.delegate().claim(store.newClaim(name)).state(),
                    State.HELD);
        }
        Stopwatch claimed = Stopwatch.start();
        PendingAttempt waiter = scope.enqueueWaiter("The waiter", otherClient, otherClient.plainLock());
        claimed.sleepUntil(
                scope.timing.shortLease().plus(scope.timing.clockTick()).plus(scope.timing.scaleMillis(1_500)));
        scope.acquireNow(otherClient.lock("idle"), "well after its holder's lease had run out");
        waiter.awaitGrant(scope.timing.tolerance());
    }

    @Check(
            rule = "6.2",
            description =
                    "A claim expires on time after many renewals, after a downgrade, or with a lease under a second",
            cause = "renew adds the lease to the old expiry and not to the present, downgrade drops the expiry, or a"
                    + " lease that is rounded down to zero counts as none.",
            stage = CheckStage.SLOW)
    static void renewedDowngradedAndShortClaimsExpire(CheckScope scope) throws Exception {
        scope.assumeLeasePerClaim();
        Duration lease = scope.timing.shortLease();
        FaultyStore faultyStore = scope.newClient(lease).store();
        LockStore store = faultyStore.delegate();
        TestClient otherClient = scope.newClient();
        Claim renewed = faultyStore.newClaim("renewed");
        Claim downgraded = faultyStore.newClaim("downgraded");
        List.of(faultyStore.newClaim("brief", Duration.ofMillis(900)), renewed, downgraded)
                .forEach(store::claim);
        store.downgrade(downgraded);
        for (int i = 0; i < 4; i++) {
            store.renew(List.of(renewed));
        }
        Stopwatch.sleep(scope.timing.expiryTimeout(lease));
        for (String name : List.of("brief", "renewed", "downgraded")) {
            scope.acquireNow(otherClient.lock(name), "well after its holder's lease had run out");
        }
    }

    @Check(
            rule = "6.6",
            description = "A silent outage of a fifth of the lease loses nothing",
            cause = SLOW_RECOVERY,
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void shortHangLosesNoHold(CheckScope scope) throws Exception {
        runShortOutage(scope, TestClient::hangCalls, false);
    }

    @Check(
            rule = "6.6",
            description =
                    "Refused connections for a fifth of the lease lose no hold, unless claims drop with the connection",
            cause = SLOW_RECOVERY,
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void shortConnectionFailureLosesNoHold(CheckScope scope) throws Exception {
        runShortOutage(
                scope,
                TestClient::failCalls,
                scope.site() == FaultSite.TCP && scope.fixture.dropsClaimsWithConnection());
    }

    /** Starts the outage in the worst case: just as a renewal is sent. */
    private static void runShortOutage(CheckScope scope, Consumer<TestClient> fault, boolean dropsClaim)
            throws Exception {
        Duration lease = scope.timing.scaleLease(15);
        TestClient holder = scope.newFaultyClient(lease);
        TestClient otherClient = scope.newClient();
        Hold hold = scope.acquire(holder.plainLock());
        LossRecorder loss = LossRecorder.attachTo(hold);
        CompletableFuture<Stopwatch> outageStart = new CompletableFuture<>();
        holder.faults().beforeNext(Call.RENEW, () -> {
            fault.accept(holder);
            outageStart.complete(Stopwatch.start());
        });
        Expect.waitUntil(lease, "There was no renewal", outageStart::isDone);
        outageStart.join().sleepUntil(lease.dividedBy(5));
        int renewals = holder.calls().renewalCount();
        holder.heal();
        if (dropsClaim) {
            loss.awaitLoss(scope.timing.lossTimeout(lease));
            return;
        }
        Expect.waitUntil(
                lease, "There was no renewal", () -> holder.calls().renewalCount() > renewals || !hold.isValid());
        Expect.that(hold.isValid(), "The hold was lost in a short outage");
        Expect.busy(otherClient.plainLock(), "to another client after a short outage of its holder");
        hold.close();
    }

    @Check(
            rule = "6.7",
            description = "holdAtMost ends the hold on time, as a loss, and lets in a local or remote waiter",
            cause = "The store fails on a claim whose lease is shorter than its client's.",
            stage = CheckStage.SLOW)
    static void holdAtMostEndsHoldAtLimit(CheckScope scope) throws Exception {
        TestClient owner = scope.newClient();
        TestClient other = scope.newClient();
        scope.runInParallel(
                "A limited hold",
                () -> assertEndsAtLimit(scope, owner.lock("local"), owner.lock("local")),
                () -> assertEndsAtLimit(scope, owner.lock("remote"), other.lock("remote")));
    }

    @Check(
            rule = "6.7",
            description = "An outage of half its limit does not end a limited hold early",
            cause = "The validFor of a renewal is much shorter than the claim's lease.",
            stage = CheckStage.SLOW)
    static void limitedHoldSurvivesOutage(CheckScope scope) throws Exception {
        scope.assumeLeasePerClaim();
        Duration limit = scope.timing.mediumLease();
        TestClient client = scope.newClient();
        Stopwatch requested = Stopwatch.start();
        Hold hold = scope.acquire(client.plainLock().holdAtMost(limit));
        LossRecorder loss = LossRecorder.attachTo(hold);
        Stopwatch.sleep(limit.dividedBy(2));
        client.failCalls();
        Expect.atLeast("The end of the hold", requested.durationUntil(loss.awaitLoss(limit)), limit);
    }

    private static void assertEndsAtLimit(CheckScope scope, DistributedLock lock, DistributedLock next)
            throws Exception {
        Duration limit = scope.timing.shortLease();
        Stopwatch requested = Stopwatch.start();
        Hold hold = scope.acquire(lock.holdAtMost(limit));
        PendingAttempt waiter = scope.startAttempt("The " + next.name() + " waiter", next);
        Stopwatch lossTime = LossRecorder.attachTo(hold).awaitLoss(limit.plus(scope.timing.tolerance()));
        Expect.atLeast("The end of the hold", requested.durationUntil(lossTime), limit);
        Expect.that(!hold.isValid(), "The hold was valid past its limit");
        waiter.awaitGrant();
        Expect.atLeast("The next grant", requested.durationUntil(waiter.grantedAt()), limit);
        Expect.thrown(LockLostException.class, "Closing a hold past its limit", hold::close);
    }

    @Check(
            rule = "6.7",
            description = "A killed holder's lock is free within its limit, or its lease where claims share a session",
            cause = "The store uses the client's lease. Each claim has its own, in Claim.lease().",
            stage = CheckStage.KILLED_CHILD)
    static void killedHoldersLockExpiresAtLimit(CheckScope scope) throws Exception {
        Duration limit = scope.timing.shortLease();
        boolean ownLease = scope.fixture.hasLeasePerClaim();
        RemoteClient holder = scope.newKillableClient(ownLease ? scope.timing.longLease() : limit);
        TestClient client = scope.newClient();
        Stopwatch killed = holder.injectFaultAfter(() -> holder.acquireWithLimit(limit));
        scope.acquire(client.plainLock(), killed.remaining(scope.timing.expiryTimeout(limit)));
    }
}
