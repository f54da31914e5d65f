package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.Hold;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.util.ArrayList;
import java.util.List;

/** Section 4 of the contract. */
public final class FairnessChecks {
    private FairnessChecks() {}

    @Check(
            rule = "4.1",
            description = "A fair lock is granted in order of arrival",
            cause =
                    "The queue is ordered by id, by expiry, by numbers as text or not at all, or whoever asks first after a release wins.")
    static void fairLockIsGrantedInFifoOrder(CheckScope scope) throws Exception {
        List<TestClient> clients = List.of(scope.newClient(), scope.newClient(), scope.newClient());
        Hold hold = scope.acquire(clients.getFirst().fairLock());
        List<PendingAttempt> waiters = new ArrayList<>();
        // More than ten, since a store that sorts its numbers as text puts 10 before 2.
        for (int index : new int[] {2, 0, 1, 1, 0, 2, 2, 1, 0, 1, 2}) {
            TestClient client = clients.get(index);
            waiters.add(scope.enqueueWaiter("Waiter " + (waiters.size() + 1), client, client.fairLock()));
        }
        hold.close();
        assertGrantedInOrder(scope, waiters);
    }

    @Check(
            rule = "4.1",
            description = "A new attempt does not overtake a waiter, even with tryLock()",
            cause = WaitingChecks.BARGING)
    static void tryLockDoesNotBarge(CheckScope scope) throws Exception {
        TestClient newcomer = scope.newClient();
        TestClient waitingClient = scope.newClient();
        waitingClient.faults().dropPushes();
        Hold hold = scope.acquire(newcomer.fairLock());
        PendingAttempt waiter = scope.enqueueWaiter("The waiter", waitingClient, waitingClient.fairLock());
        hold.close();
        Expect.that(!newcomer.fairLock().tryLock(), "tryLock() overtook a waiter");
        Expect.busy(newcomer.plainLock(), "to a new attempt, ahead of a waiter");
        Expect.busy(newcomer.readLock(), "to a new reader, ahead of a waiter");
        waiter.awaitGrant();
    }

    @Check(
            rule = "4.2",
            description = "A waiter that cancels does not disturb the others",
            cause = "A claim is granted, or loses its queue position, when its predecessor is released.")
    static void cancelledWaiterPreservesOrder(CheckScope scope) throws Exception {
        List<TestClient> clients = List.of(scope.newClient(), scope.newClient());
        Hold hold = scope.acquire(clients.getFirst().fairLock());
        List<PendingAttempt> waiters = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            TestClient client = clients.get(i % 2);
            waiters.add(scope.enqueueWaiter("Waiter " + (i + 1), client, client.fairLock()));
        }
        waiters.remove(2).cancelOrRelease();
        waiters.remove(0).cancelOrRelease();
        scope.sleepQuietPeriod();
        for (PendingAttempt waiter : waiters) {
            waiter.assertWaiting("when another waiter cancelled, though it was held");
        }
        hold.close();
        assertGrantedInOrder(scope, waiters);
    }

    @Check(
            rule = "4.2",
            description = "A live waiter keeps its queue position for many leases",
            cause = "renew extends only claims that hold, or moves a claim to the end of its queue.",
            stage = CheckStage.SLOW)
    static void waiterKeepsPositionAcrossLeases(CheckScope scope) throws Exception {
        TestClient longLeaseClient = scope.newClient();
        TestClient shortLeaseClient = scope.newClient(scope.timing.shortLease());
        Hold hold = scope.acquire(longLeaseClient.fairLock());
        List<PendingAttempt> waiters = List.of(
                scope.enqueueWaiter("The first waiter", shortLeaseClient, shortLeaseClient.fairLock()),
                scope.enqueueWaiter("The second waiter", longLeaseClient, longLeaseClient.fairLock()),
                scope.enqueueWaiter("The third waiter", shortLeaseClient, shortLeaseClient.fairLock()));
        Stopwatch.sleep(scope.timing.shortLease().multipliedBy(5).dividedBy(2));
        Expect.equal(
                "The number of claims that two waiters needed",
                shortLeaseClient.calls().claimCount(),
                2);
        hold.close();
        assertGrantedInOrder(scope, waiters);
    }

    @Check(
            rule = "4.3",
            description = "Killed waiters delay a live one by one lease in all",
            cause = "Waiting claims do not expire, or a grant gives a dead claim a fresh lease.",
            stage = CheckStage.KILLED_CHILD)
    static void killedWaitersExpireTogether(CheckScope scope) throws Exception {
        RemoteClient killable = scope.newKillableClient(scope.timing.shortLease());
        TestClient client = scope.newClient();
        Hold hold = scope.acquire(client.fairLock());
        for (int i = 0; i < 4; i++) {
            killable.enqueueWaiter();
        }
        PendingAttempt live = scope.enqueueWaiter("The waiter behind four killed ones", client, client.fairLock());
        Stopwatch killed = killable.injectFault();
        hold.close();
        live.awaitGrant(killed.remaining(scope.timing.expiryTimeout(scope.timing.shortLease())));
    }

    @Check(
            rule = "4.3",
            description = "A killed writer that waited behind a live reader blocks new readers for one lease at most",
            cause = "Expired claims are dropped only from the head of the queue. Drop them wherever they are.",
            stage = CheckStage.KILLED_CHILD)
    static void killedWriterExpiresBehindReader(CheckScope scope) throws Exception {
        RemoteClient killable = scope.newKillableClient(scope.timing.shortLease());
        TestClient client = scope.newClient();
        scope.acquire(client.readLock());
        killable.enqueueWaiter();
        PendingAttempt reader = scope.enqueueWaiter("The reader behind a killed writer", client, client.readLock());
        reader.awaitGrant(killable.injectFault().remaining(scope.timing.expiryTimeout(scope.timing.shortLease())));
    }

    private static void assertGrantedInOrder(CheckScope scope, List<PendingAttempt> waiters) throws Exception {
        for (int turn = 0; turn < waiters.size(); turn++) {
            List<PendingAttempt> rest = waiters.subList(turn, waiters.size());
            Expect.waitUntil(
                    scope.timing.grantTimeout(),
                    "No waiter had been granted the freed lock",
                    () -> rest.stream().anyMatch(waiter -> waiter.future().isDone()));
            for (PendingAttempt later : rest.subList(1, rest.size())) {
                later.assertWaiting("out of order");
            }
            rest.getFirst().awaitGrant().close();
        }
    }
}
