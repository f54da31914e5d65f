package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.fault.FaultyStore;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Rule 6.1 at the SPI: {@code renew} returns a status for each claim of its batch, and extends each. */
public final class RenewalChecks {
    private static final int MAX_BATCH_SIZE = 500;
    /** Above the usual sizes of a page or a chunk, up to 256. */
    private static final int TARGET_CLAIM_COUNT = 300;
    /** The number of claims that every store must accept from one client, even if each needs a connection. */
    private static final int MIN_CLAIM_COUNT = 8;

    private RenewalChecks() {}

    @Check(
            rule = "6.1",
            description = "renew returns a status for each claim of its batch, in order",
            cause = "renew groups its batch by name or shard and does not restore the order, or stops at a claim "
                    + "that no longer exists.")
    static void renewRespondsInBatchOrder(CheckScope scope) {
        FaultyStore faultyStore = scope.newClient().store();
        LockStore store = faultyStore.delegate();
        Claim holder = faultyStore.newClaim("b");
        Claim waiter = faultyStore.newClaim("b");
        Claim released = faultyStore.newClaim("c");
        Claim other = faultyStore.newClaim("a");
        for (Claim claim : List.of(holder, waiter, released, other)) {
            store.claim(claim);
            scope.addCleanup(() -> store.release(claim.name(), claim.id()));
        }
        store.release(released.name(), released.id());
        Expect.equal(
                "The list of responses to a batch",
                store.renew(List.of(released, waiter, other, holder)).stream()
                        .map(ClaimStatus::state)
                        .toList(),
                List.of(State.GONE, State.WAITING, State.HELD, State.HELD));
    }

    @Check(
            rule = "6.1",
            description = "A batch of 500 renewals extends every claim that is in the store",
            cause = "renew extends only the first page of a batch, one claim of each name, or the claims before one"
                    + " that no longer exists. Or list stops at a page's end, below its limit.",
            stage = CheckStage.SLOW)
    static void renewExtendsFullBatch(CheckScope scope) throws Exception {
        Duration lease = scope.timing.mediumLease();
        FaultyStore store = scope.newClient(lease).store();
        LockStore observer = scope.newClient().store().delegate();
        Stopwatch first = Stopwatch.start();
        List<Claim> live = claimMany(scope, store, lease.dividedBy(4));
        Stopwatch last = Stopwatch.start();
        List<Claim> batch = padWithUnknownClaims(live, store);
        if (scope.fixture.hasLeasePerClaim()) {
            first.sleepUntil(lease.dividedBy(2));
        }

        Stopwatch renewed = Stopwatch.start();
        List<ClaimStatus> responses = store.delegate().renew(batch);
        Expect.equal("The number of responses to a batch", responses.size(), batch.size());
        Duration validFor = lease;
        for (int i = 0; i < batch.size(); i++) {
            boolean isLive = live.contains(batch.get(i));
            ClaimStatus response = responses.get(i);
            Expect.that(
                    response.state() == (isLive ? State.HELD : State.GONE),
                    "Response %d of a batch was %s, for a claim that %s"
                            .formatted(i + 1, response, isLive ? "held its lock" : "was never made"));
            validFor = isLive && response.validFor().compareTo(validFor) < 0 ? response.validFor() : validFor;
        }
        if (!scope.fixture.hasLeasePerClaim()) {
            return;
        }

        // From here on, only the renewal keeps the claims alive.
        last.sleepUntil(lease.plus(scope.timing.clockTick()).plusMillis(100));
        Set<String> listed = observer.list("", MAX_BATCH_SIZE).stream()
                .flatMap(lock -> lock.holders().stream())
                .map(ClaimInfo::id)
                .collect(Collectors.toSet());
        long missing =
                live.stream().filter(claim -> !listed.contains(claim.id())).count();
        Expect.that(
                missing == 0 || renewed.hasElapsed(validFor.minusMillis(50)),
                missing + " of " + live.size() + " claims had expired, though one batch had renewed them all");
    }

    /**
     * Makes two shared claims on one name, and then as many exclusive claims as the store grants in {@code duration}.
     */
    private static List<Claim> claimMany(CheckScope scope, FaultyStore store, Duration duration) {
        int targetCount = scope.fixture.dropsClaimsWithConnection() ? MIN_CLAIM_COUNT : TARGET_CLAIM_COUNT;
        List<Claim> live = new ArrayList<>();
        Stopwatch stopwatch = Stopwatch.start();
        while (live.size() < MIN_CLAIM_COUNT || (live.size() < targetCount && !stopwatch.hasElapsed(duration))) {
            Claim claim = live.size() < 2 ? store.newClaim("read", LockMode.SHARED) : store.newClaim("n" + live.size());
            try {
                Expect.equal(
                        "A claim on a free lock", store.delegate().claim(claim).state(), State.HELD);
            } catch (StoreException full) {
                if (live.size() < MIN_CLAIM_COUNT) {
                    throw full;
                }
                // A store may cap the claims of one client, and the contract does not say how high.
                break;
            }
            live.add(claim);
        }
        return live;
    }

    /**
     * Spreads {@code live} evenly from the first index of a full batch to the last, among claims that were never sent.
     */
    private static List<Claim> padWithUnknownClaims(List<Claim> live, FaultyStore store) {
        List<Claim> batch = new ArrayList<>();
        for (int i = 0; i < live.size(); i++) {
            while (batch.size() < i * (MAX_BATCH_SIZE - 1) / (live.size() - 1)) {
                batch.add(store.newClaim("unused" + batch.size()));
            }
            batch.add(live.get(i));
        }
        return batch;
    }
}
