package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.LockStore;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Holds;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Section 8 of the contract. */
public final class FencingChecks {
    private static final String COUNTER_RESET =
            "The token counter is deleted with the name's last claim, or is kept in the client. It must "
                    + "outlive both.";

    private FencingChecks() {}

    @Check(
            rule = "8.1",
            description = "Tokens increase across clients, readers, idle periods and forced releases",
            cause = COUNTER_RESET)
    static void tokensIncreaseAcrossClients(CheckScope scope) throws Exception {
        List<TestClient> clients = List.of(scope.newClient(scope.timing.shortLease()), scope.newClient());
        long highest = 0;
        for (int round = 0; round < 4; round++) {
            TestClient writer = clients.get(round % 2);
            long writerToken;
            try (Hold hold = scope.acquire(round < 2 ? writer.plainLock() : writer.fairLock())) {
                writerToken = hold.token();
                Expect.greaterThan("An exclusive hold's token", writerToken, highest);
            }
            try (Hold one = scope.acquire(clients.getFirst().readLock());
                    Hold two = scope.acquire(clients.get(1).readLock())) {
                Expect.that(
                        Math.min(one.token(), two.token()) >= writerToken,
                        "A reader's token was below the last writer's");
                highest = Math.max(one.token(), two.token());
            }
        }
        long forceReleasedToken = scope.acquire(clients.getFirst().plainLock()).token();
        clients.get(1).forceReleaseHolder(TestClient.NAME);
        Hold next = scope.acquire(clients.get(1).plainLock(), scope.timing.defaultTimeout());
        Expect.greaterThan("The token after a forced release", next.token(), forceReleasedToken);
    }

    @Check(
            rule = "8.1",
            description = "Tokens increase under contention, with local hand-offs",
            cause = "A token is allocated outside the step that grants, so its order is not that of the grants.")
    static void tokensIncreaseUnderContention(CheckScope scope) throws Exception {
        TestClient a = scope.newClient();
        TestClient b = scope.newClient();
        List<DistributedLock> locks =
                List.of(a.plainLock(), a.plainLock(), a.plainLock(), b.plainLock(), b.plainLock(), b.fairLock());
        long last = 0;
        for (long token : ContendingThreads.run(scope, locks, List.of()).tokens()) {
            Expect.greaterThan("A token", token, last);
            last = token;
        }
    }

    @Check(
            rule = "8.1",
            description = "Tokens increase after a killed holder's claim expires",
            cause = COUNTER_RESET,
            stage = CheckStage.KILLED_CHILD)
    static void tokensIncreaseAfterExpiry(CheckScope scope) throws Exception {
        RemoteClient killable = scope.newKillableClient(scope.timing.shortLease());
        TestClient client = scope.newClient();
        long token = killable.acquire();
        // With no waiter, all of the name's stored data may expire.
        killable.injectFault()
                .sleepUntil(
                        scope.timing.shortLease().plus(scope.timing.clockTick()).plus(scope.timing.quietPeriod()));
        Expect.greaterThan(
                "The token after an expiry",
                scope.acquire(client.plainLock(), scope.timing.defaultTimeout()).token(),
                token);
    }

    @Check(
            rule = "8.1",
            description = "Tokens increase when a waiter takes over from a killed holder",
            cause = "The waiter takes over the expired claim's row or key, token and all. Every grant allocates a "
                    + "new token.",
            stage = CheckStage.KILLED_CHILD)
    static void tokensIncreaseOnTakeover(CheckScope scope) throws Exception {
        RemoteClient killable = scope.newKillableClient(scope.timing.shortLease());
        TestClient client = scope.newClient();
        long token = killable.acquire();
        PendingAttempt waiter = scope.enqueueWaiter("The waiter", client, client.plainLock());
        killable.injectFault();
        Expect.greaterThan(
                "The waiter's token",
                waiter.awaitGrant(scope.timing.defaultTimeout()).token(),
                token);
    }

    @Check(
            rule = "8.1",
            description = "Tokens increase after an idle name is cleaned up",
            cause = COUNTER_RESET,
            stage = CheckStage.SLOW)
    static void tokensIncreaseAfterCleanup(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        long token = advanceToken(scope, client);
        ResourceLeakChecks.awaitCleanup(scope);
        Expect.greaterThan(
                "The token after a cleanup",
                scope.acquire(scope.newClient().plainLock()).token(),
                token);
    }

    @Check(
            rule = "8.1",
            description = "Tokens increase after a restart that keeps the data",
            cause = "A token is returned before it is durable, or the store does not reconnect.",
            stage = CheckStage.RESTART)
    static void tokensIncreaseAfterRestart(CheckScope scope) throws Exception {
        TestClient client = scope.newClient(scope.timing.shortLease());
        advanceToken(scope, client);
        CompletableFuture<Hold> last = new CompletableFuture<>();
        scope.restartServerAfter(() -> last.complete(scope.acquire(client.plainLock())));
        Hold open = last.join();
        Holds.closeIgnoringLoss(open);
        Expect.greaterThan(
                "The token after a restart",
                scope.acquire(client.plainLock(), scope.timing.defaultTimeout()).token(),
                open.token());
    }

    @Check(rule = "8.2", description = "A hold's token stays through renewal, loss and release")
    static void holdTokenNeverChanges(CheckScope scope) throws Exception {
        TestClient client = scope.newClient(scope.timing.shortLease());
        TestClient admin = scope.newClient();
        Hold hold = scope.acquire(client.plainLock());
        long token = hold.token();
        Expect.waitUntil(
                scope.timing.defaultTimeout(),
                "There was no renewal",
                () -> client.calls().renewalCount() > 0);
        Expect.equal("The token after a renewal", hold.token(), token);
        admin.forceReleaseHolder(TestClient.NAME);
        LossRecorder.attachTo(hold).awaitLoss(scope.timing.defaultTimeout());
        scope.acquire(client.plainLock());
        Expect.equal("The token after a loss", hold.token(), token);
        Holds.closeIgnoringLoss(hold);
        Expect.equal("The token after the release", hold.token(), token);
    }

    @Check(
            rule = "8.2",
            description = "Every response about a held claim has the same token",
            cause = "renew allocates a new token, or reads the name's counter, which has moved on. Keep it with the"
                    + " claim.")
    static void renewReturnsOriginalToken(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        LockStore store = client.store().delegate();
        Claim claim = client.store().newClaim(TestClient.NAME);
        long token = store.claim(claim).token();
        scope.addCleanup(() -> store.release(claim.name(), claim.id()));
        scope.acquire(client.lock("other")).close();
        PendingAttempt reader = scope.enqueueWaiter("The reader", client, client.readLock());
        expectToken("The token after a renewal", store, claim, token);
        store.downgrade(claim);
        reader.awaitGrant();
        expectToken("The token after a downgrade and another grant", store, claim, token);
    }

    private static void expectToken(String subject, LockStore store, Claim claim, long token) {
        ClaimStatus response = store.renew(List.of(claim)).getFirst();
        Expect.equal("The renewal of a held claim", response.state(), State.HELD);
        Expect.equal(subject, response.token(), token);
    }

    /** Acquires and releases the lock three times, so that a counter reset shows as a lower token. */
    private static long advanceToken(CheckScope scope, TestClient client) throws InterruptedException {
        long token = 0;
        for (int i = 0; i < 3; i++) {
            try (Hold hold = scope.acquire(client.plainLock())) {
                token = hold.token();
            }
        }
        return token;
    }
}
