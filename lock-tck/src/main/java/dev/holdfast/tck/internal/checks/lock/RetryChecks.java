package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.Hold;
import dev.holdfast.LockInfo;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.LockStore;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.fault.FaultInjector;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.SkipException;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.util.concurrent.CountDownLatch;

/** Section 7 of the contract. */
public final class RetryChecks {
    private RetryChecks() {}

    @Check(
            rule = "7.1",
            description = "A lost reply to a claim leaves one hold and no other claim",
            cause = "The driver sends the claim again and the store adds it twice, or release cannot find a claim whose"
                    + " reply never came.",
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void lostClaimReplyLeavesOneHold(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        TestClient otherClient = scope.newClient();
        scope.acquire(client.plainLock()).close();
        Task fault = dropReply(scope, client, Call.CLAIM);
        Hold hold =
                scope.acquire(client.plainLock(), scope.timing.defaultTimeout().dividedBy(3));
        fault.await("The fault");
        Expect.waitUntil(scope.timing.grantTimeout(), "There was not exactly one claim", () -> {
            LockInfo lockInfo = otherClient.inspect();
            return lockInfo.holders().size() == 1 && lockInfo.waiters().isEmpty();
        });
        Expect.busy(otherClient.plainLock(), "twice");
        hold.close();
        scope.acquire(otherClient.plainLock());
    }

    @Check(
            rule = "7.1",
            description = "A lost reply to a renewal is no loss",
            cause = "The store returns GONE when a renewal fails, or takes too long to reconnect.",
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void lostRenewalReplyKeepsHold(CheckScope scope) throws Exception {
        if (scope.site() == FaultSite.TCP && scope.fixture.dropsClaimsWithConnection()) {
            throw new SkipException("losing a reply takes a reset, which makes this store drop the claim");
        }
        TestClient client = scope.newFaultyClient(scope.timing.scaleLease(12));
        TestClient otherClient = scope.newClient();
        Hold hold = scope.acquire(client.plainLock());
        dropReply(scope, client, Call.RENEW).await("The fault");
        int renewals = client.calls().renewalCount();
        Expect.waitUntil(
                scope.timing.defaultTimeout(),
                "There was no further renewal",
                () -> client.calls().renewalCount() > renewals || !hold.isValid());
        Expect.busy(otherClient.plainLock(), "after the reply to its holder's renewal was lost");
        hold.close();
    }

    @Check(
            rule = "7.1",
            description = "A lost reply to a release is no loss, and frees the lock",
            cause = "The driver sends the release again, and the store takes the second response to mean that the "
                    + "claim no longer existed. If unsure, return true or throw.",
            atBothSites = true)
    static void lostReleaseReplyFreesLock(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        TestClient otherClient = scope.newClient();
        scope.acquire(client.plainLock()).close();
        Hold hold = scope.acquire(client.plainLock());
        LossRecorder loss = LossRecorder.attachTo(hold);
        Task fault = dropReply(scope, client, Call.RELEASE);
        hold.close();
        fault.await("The fault");
        Hold successor = scope.acquire(otherClient.plainLock());
        // The engine repeats the release meanwhile.
        Stopwatch.sleep(scope.timing.scaleMillis(1_500));
        Expect.equal("The calls of onLost", loss.callCount(), 0);
        successor.close();
    }

    @Check(
            rule = "7.1",
            description = "A duplicate of a held or waiting claim changes nothing",
            cause = "claim does not look for its id in the queue before it adds it.")
    static void duplicateClaimIsIdempotent(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        LockStore store = client.store().delegate();
        Claim first = client.store().newClaim(TestClient.NAME);
        Claim second = client.store().newClaim(TestClient.NAME);
        long token = store.claim(first).token();
        Expect.equal("A claim on a busy lock", store.claim(second).state(), State.WAITING);
        ClaimStatus again = store.claim(first);
        Expect.equal("The response to a duplicate of the held claim", again.state(), State.HELD);
        Expect.equal("The duplicate's token", again.token(), token);
        Expect.equal(
                "The response to a duplicate of the waiting claim",
                store.claim(second).state(),
                State.WAITING);
        store.release(second.name(), second.id());
        store.release(first.name(), first.id());
        scope.acquire(client.plainLock());
    }

    @Check(
            rule = "7.2",
            description = "A release in an outage returns normally, and completes when the store is back",
            cause =
                    "release returns false when it fails, or forgets the claim so that the engine's repeat does nothing.",
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void releaseCompletesAfterOutage(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        TestClient otherClient = scope.newClient();
        Hold hold = scope.acquire(client.plainLock());
        LossRecorder loss = LossRecorder.attachTo(hold);
        if (scope.fixture.dropsClaimsWithConnection()) {
            client.hangCalls();
        } else {
            client.failCalls();
        }
        scope.startTask(hold::close)
                .await(
                        "A release in an outage",
                        scope.timing.shortStoreTimeout().plus(scope.timing.tolerance()));
        Expect.that(!hold.isValid(), "A closed hold was valid");
        scope.sleepQuietPeriod();
        client.heal();
        // A call that began in the outage may have to time out first.
        scope.acquire(otherClient.plainLock(), scope.timing.grantTimeout().plus(scope.timing.shortStoreTimeout()));
        Expect.equal("The calls of onLost", loss.callCount(), 0);
    }

    /** Drops the reply to the next {@code call}. The returned task ends once the fault has been injected and healed. */
    static Task dropReply(CheckScope scope, TestClient client, Call call) {
        CountDownLatch sent = new CountDownLatch(1);
        if (scope.site() == FaultSite.SPI) {
            client.faults().afterNext(call, () -> {
                sent.countDown();
                throw FaultInjector.newFailure();
            });
            return scope.startTask(sent::await);
        }
        client.faults().beforeNext(call, () -> {
            client.requireRelay().dropReplies();
            sent.countDown();
        });
        return scope.startTask(() -> {
            sent.await();
            scope.sleepQuietPeriod();
            client.heal();
        });
    }
}
