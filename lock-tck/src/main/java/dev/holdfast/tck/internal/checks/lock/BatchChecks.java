package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.fault.FaultyStore;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.SkipException;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Checks that {@code claimAll} and {@code releaseAll} follow the same rules as single calls. */
public final class BatchChecks {
    private BatchChecks() {}

    @Check(
            rule = "1.1",
            description = "Contending batched claims never overlap, and their tokens increase",
            cause = "claimAll evaluates each claim against the state before the batch, or is not atomic for each name.")
    static void batchedClaimsNeverOverlap(CheckScope scope) throws Exception {
        TestClient a = scope.newBatchingClient();
        TestClient b = scope.newBatchingClient();
        List<DistributedLock> writers = new ArrayList<>(Collections.nCopies(4, a.fairLock()));
        writers.addAll(Collections.nCopies(4, b.fairLock()));
        ContendingThreads contention =
                ContendingThreads.run(scope, writers, List.of(a.readLock(), a.readLock(), b.readLock()));
        Expect.equal("The number of overlapping holds", contention.overlapCount(), 0);
        Expect.equal(
                "The list of tokens",
                contention.tokens(),
                contention.tokens().stream().distinct().sorted().toList());
    }

    @Check(
            rule = "1.1",
            description = "A batch of 500 takes every lock, and another releases every one",
            cause = "claimAll or releaseAll writes only the first page of a batch.")
    static void fullBatchClaimsAndReleasesAll(CheckScope scope) {
        FaultyStore faultyStore = scope.newBatchingClient().store();
        LockStore store = faultyStore.delegate();
        List<Claim> claims =
                findNamesInOnePartition(store, scope.fixture.dropsClaimsWithConnection() ? 8 : 500).stream()
                        .map(faultyStore::newClaim)
                        .toList();
        int claimCount = claims.size();
        Expect.equal(
                "The number of held responses",
                Collections.frequency(getStates(store.claimAll(claims)), State.HELD),
                claimCount);
        Expect.equal(
                "The number of locks in the store", store.list("", claimCount).size(), claimCount);
        Expect.equal(
                "The number of released responses",
                Collections.frequency(getAbsentFlags(store.releaseAll(claims)), false),
                claimCount);
        Expect.equal("The number of locks left", store.list("", claimCount).size(), 0);
    }

    @Check(
            rule = "3.2",
            description = "A batch returns within the store timeout when the store hangs, if keepsTimeout() says so",
            cause = "Each claim of a batch gets a timeout of its own, as in the default claimAll and releaseAll.",
            stage = CheckStage.SLOW)
    static void batchTimesOutWhenStoreHangs(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyBatchingClient(FaultSite.TCP);
        LockStore store = client.store().delegate();
        if (!store.keepsTimeout()) {
            throw new SkipException("the engine enforces the timeout for this store");
        }
        List<Claim> claims = findNamesInOnePartition(store, 6).stream()
                .map(client.store()::newClaim)
                .toList();
        List<Claim> held = claims.subList(0, 3);
        store.claimAll(held);
        client.hangCalls();
        scope.runInParallel(
                "A batch on a store that hangs",
                () -> assertEndsWithinTimeout(scope, "claimAll", () -> store.claimAll(claims.subList(3, 6))),
                () -> assertEndsWithinTimeout(scope, "releaseAll", () -> store.releaseAll(held)));
    }

    private static void assertEndsWithinTimeout(CheckScope scope, String subject, Runnable batch) {
        Stopwatch stopwatch = Stopwatch.start();
        try {
            batch.run();
        } catch (StoreException _) {
            // The store may throw, or return FAILED for each claim.
        }
        Expect.atMost(
                subject, stopwatch.elapsed(), scope.timing.shortStoreTimeout().plus(scope.timing.tolerance()));
    }

    @Check(
            rule = "4.1",
            description = "claimAll is equivalent to single claims in the batch's order",
            cause = "claimAll sorts its batch, evaluates each claim against the state before the batch, or takes "
                    + "the mode or mayWait of one claim for all.")
    static void claimAllPreservesOrder(CheckScope scope) throws Exception {
        FaultyStore faultyStore = scope.newBatchingClient().store();
        LockStore store = faultyStore.delegate();
        List<String> names = findNamesInOnePartition(store, 3);
        String free = names.get(2);
        String read = names.get(1);
        String taken = names.getFirst();
        scope.acquire(scope.newClient().lock(taken));
        List<Claim> batch = List.of(
                faultyStore.newClaim(free),
                faultyStore.newClaim(read, LockMode.SHARED),
                faultyStore.newClaim(taken).withoutWaiting(),
                faultyStore.newClaim(free),
                faultyStore.newClaim(read, LockMode.SHARED).withoutWaiting(),
                faultyStore.newClaim(read),
                faultyStore.newClaim(read, LockMode.SHARED),
                faultyStore.newClaim(free).withoutWaiting());
        Expect.equal(
                "The list of responses to a batch of claims",
                getStates(store.claimAll(batch)).toString(),
                "[HELD, HELD, BUSY, WAITING, HELD, WAITING, WAITING, BUSY]");
        Expect.equal("The waiters of a busy lock that was only tried", getWaiterIds(store, taken), List.of());
        Expect.equal(
                "The waiters of a lock",
                getWaiterIds(store, free),
                List.of(batch.get(3).id()));
        Expect.equal(
                "The waiters of a lock",
                getWaiterIds(store, read),
                List.of(batch.get(5).id(), batch.get(6).id()));
    }

    @Check(
            rule = "6.3",
            description = "Each claim of a batch has its own lease",
            cause = "claimAll takes the client's lease, or that of one claim, for all.",
            stage = CheckStage.SLOW)
    static void claimAllKeepsLeasePerClaim(CheckScope scope) throws Exception {
        scope.assumeLeasePerClaim();
        FaultyStore faultyStore = scope.newBatchingClient().store();
        TestClient otherClient = scope.newClient();
        List<String> names = findNamesInOnePartition(faultyStore.delegate(), 3);
        Duration shortLease = scope.timing.scaleLease(1);
        faultyStore
                .delegate()
                .claimAll(List.of(
                        faultyStore.newClaim(names.getFirst(), shortLease),
                        faultyStore.newClaim(names.get(1)),
                        faultyStore.newClaim(names.get(2), shortLease)));
        scope.acquire(
                otherClient.lock(names.getFirst()),
                scope.timing.expiryTimeout(shortLease).plusSeconds(1));
        scope.acquire(otherClient.lock(names.get(2)));
        Expect.busy(otherClient.lock(names.get(1)), "when the shorter leases of its holder's batch ran out");
    }

    @Check(
            rule = "6.4",
            description = "releaseAll reports for each claim whether it existed, and grants to the next waiters",
            cause = "releaseAll gives one response for all, or removes one claim of each name.")
    static void releaseAllReportsEachClaim(CheckScope scope) throws Exception {
        FaultyStore faultyStore = scope.newBatchingClient().store();
        TestClient otherClient = scope.newClient();
        LockStore store = faultyStore.delegate();
        List<String> names = findNamesInOnePartition(store, 2);
        Claim holder = faultyStore.newClaim(names.get(1));
        Claim waiter = faultyStore.newClaim(names.get(1));
        Claim removed = faultyStore.newClaim(names.getFirst());
        List.of(holder, waiter, removed).forEach(store::claim);
        PendingAttempt next =
                scope.enqueueWaiter("The waiter behind the batch", otherClient, otherClient.lock(holder.name()));
        store.release(removed.name(), removed.id());
        Hold successor = scope.acquire(otherClient.lock(removed.name()));

        Expect.equal(
                "Which claims of a batch of releases were absent",
                getAbsentFlags(store.releaseAll(List.of(holder, removed, waiter))),
                List.of(false, true, false));
        next.awaitGrant();
        successor.close();
    }

    @Check(
            rule = "7.1",
            description = "A lost reply to a batch leaves no second hold, no leftover claim and no false loss",
            cause = "The driver sends a batch again. A second claimAll must add nothing, and after a second releaseAll"
                    + " no claim is certainly absent.",
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void lostBatchReplyIsHarmless(CheckScope scope) throws Exception {
        if (scope.site() == FaultSite.TCP && scope.fixture.dropsClaimsWithConnection()) {
            throw new SkipException("losing a reply takes a reset, which makes this store drop its claims");
        }
        TestClient client = scope.newFaultyBatchingClient(scope.site());
        TestClient otherClient = scope.newClient();
        List<String> names = findNamesInOnePartition(client.store().delegate(), 8);
        Duration timeout = scope.timing.defaultTimeout();

        // Batching depends on timing, so each step repeats until its fault has been injected.
        Task claimFault = RetryChecks.dropReply(scope, client, Call.CLAIM_ALL);
        Expect.waitUntil(timeout, "No claims had been batched", () -> {
            List<PendingAttempt> attempts = names.stream()
                    .map(name -> scope.startAttempt("An attempt of a batch", client.lock(name)))
                    .toList();
            for (PendingAttempt attempt : attempts) {
                attempt.awaitGrant(timeout.dividedBy(3));
            }
            attempts.forEach(PendingAttempt::cancelOrRelease);
            return claimFault.isDone();
        });

        Task releaseFault = RetryChecks.dropReply(scope, client, Call.RELEASE_ALL);
        Expect.waitUntil(timeout, "No releases had been batched", () -> {
            try (HoldGroup _ = client.locks().acquireAll(names, timeout)) {
                return releaseFault.isDone();
            }
        });
        for (String name : names) {
            scope.acquire(otherClient.lock(name));
        }
    }

    @Check(
            rule = "8.1",
            description = "Each grant of a batch has a token that increases, and stays through a renewal",
            cause = "claimAll allocates its tokens in another way than claim, or does not store them.")
    static void claimAllTokensIncrease(CheckScope scope) {
        FaultyStore faultyStore = scope.newBatchingClient().store();
        LockStore store = faultyStore.delegate();
        List<String> names = findNamesInOnePartition(store, 2);
        Claim earlier = faultyStore.newClaim(names.get(1));
        long before = store.claim(earlier).token();
        store.release(earlier.name(), earlier.id());

        List<Claim> batch = names.stream().map(faultyStore::newClaim).toList();
        long token = store.claimAll(batch).get(1).token();
        Expect.greaterThan("A token of a batch", token, before);
        Expect.equal("Its token after a renewal", store.renew(batch).get(1).token(), token);
        store.releaseAll(batch);
        Expect.greaterThan(
                "The token after a batch",
                store.claim(faultyStore.newClaim(names.get(1))).token(),
                token);
    }

    /** Returns names in ascending order that may share a batch, because one partition serves them. */
    private static List<String> findNamesInOnePartition(LockStore store, int count) {
        String partition = store.partition("n10000");
        List<String> names = IntStream.range(10_000, 100_000)
                .mapToObj(i -> "n" + i)
                .filter(name -> store.partition(name).equals(partition))
                .limit(count)
                .toList();
        Expect.that(names.size() == count, "The store has so many partitions that " + count + " names share none");
        return names;
    }

    private static List<State> getStates(List<ClaimStatus> responses) {
        return responses.stream().map(ClaimStatus::state).toList();
    }

    private static List<Boolean> getAbsentFlags(List<ReleaseStatus> responses) {
        responses.forEach(response -> Expect.that(response.failure().isEmpty(), "A release of a batch " + response));
        return responses.stream().map(ReleaseStatus::wasAbsent).toList();
    }

    private static List<String> getWaiterIds(LockStore store, String name) {
        return store.inspect(name).waiters().stream().map(ClaimInfo::id).toList();
    }
}
