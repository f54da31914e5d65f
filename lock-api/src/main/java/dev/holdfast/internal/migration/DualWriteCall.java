package dev.holdfast.internal.migration;

import static dev.holdfast.spi.ClaimStatus.State.BUSY;
import static dev.holdfast.spi.ClaimStatus.State.HELD;
import static dev.holdfast.spi.ClaimStatus.State.WAITING;

import dev.holdfast.internal.migration.DualWriteClaim.Grant;
import dev.holdfast.internal.migration.DualWriteClaim.State;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * One {@code claimAll} or {@code renew} call on a {@link DualWriteStore}. It calls the old store for every claim, then
 * the new store for those that the old one reports held, and combines the two statuses.
 *
 * <p>An instance is confined to one thread, but several may run concurrently for one claim. So each decides from a
 * snapshot of the claim's state that precedes its store calls: a delayed status is never compared with a later state.
 */
final class DualWriteCall {

    /** One claim's state before the call, and its status in each store. */
    private static final class Entry {
        final DualWriteClaim dualClaim;
        final State stateBefore;
        final boolean grantedBefore;
        ClaimStatus oldStatus = ClaimStatus.gone();
        ClaimStatus newStatus = ClaimStatus.gone();
        boolean calledNewStore;

        Entry(DualWriteClaim dualClaim) {
            this.dualClaim = dualClaim;
            // Read in this order, so that grantedBefore implies that stateBefore has reached both stores.
            grantedBefore = dualClaim.isGranted();
            stateBefore = dualClaim.getState();
        }

        boolean isHeldInBothStores() {
            return calledNewStore && oldStatus.state() == HELD && newStatus.state() == HELD;
        }
    }

    private final BatchingDelegate oldStore;
    private final BatchingDelegate newStore;
    private final TokenSelector tokenSelector;
    private final StoreContext context;
    private final List<Entry> entries;

    DualWriteCall(
            BatchingDelegate oldStore,
            BatchingDelegate newStore,
            TokenSelector tokenSelector,
            StoreContext context,
            List<DualWriteClaim> claims) {
        this.oldStore = oldStore;
        this.newStore = newStore;
        this.tokenSelector = tokenSelector;
        this.context = context;
        entries = claims.stream().map(Entry::new).toList();
    }

    List<ClaimStatus> claim() {
        callOldStore(oldStore::claim);
        // Only a duplicate can be in the new store already. Claiming again could re-create a claim that expired there.
        renewInNewStore();
        claimInNewStore();
        List<Entry> busyInNewStore = selectEntries(entry -> entry.calledNewStore && entry.newStatus.state() == BUSY);
        var released = oldStore.release(extractClaims(busyInNewStore)).iterator();
        busyInNewStore.forEach(
                entry -> released.next().failure().ifPresent(e -> entry.newStatus = ClaimStatus.failed(e)));
        return combineStatuses();
    }

    List<ClaimStatus> renew() {
        callOldStore(oldStore::renew);
        renewInNewStore();
        for (Entry entry : claimInNewStore()) {
            if (!BatchingDelegate.isQueued(entry.newStatus)) {
                // The claim may be in the new store or arrive late, and its id must not be sent again.
                entry.dualClaim.end();
                context.disown(entry.dualClaim.claim);
                if (entry.newStatus.failure().filter(e -> !e.isTransient()).isEmpty()) {
                    entry.newStatus = ClaimStatus.gone();
                }
            }
        }
        return combineStatuses();
    }

    private void renewInNewStore() {
        callNewStore(
                selectEntries(entry -> entry.stateBefore == State.BOTH_STORES && entry.oldStatus.state() == HELD),
                newStore::renew);
    }

    private void callOldStore(Function<List<Claim>, List<ClaimStatus>> operation) {
        var statuses = operation.apply(extractClaims(entries)).iterator();
        entries.forEach(entry -> entry.oldStatus = statuses.next());
    }

    private void callNewStore(List<Entry> selected, Function<List<Claim>, List<ClaimStatus>> operation) {
        var statuses = operation.apply(extractClaims(selected)).iterator();
        for (Entry entry : selected) {
            entry.newStatus = statuses.next();
            entry.calledNewStore = true;
        }
    }

    /** Sends to the new store the claims that the old store has just granted, and returns their entries. */
    private List<Entry> claimInNewStore() {
        List<Entry> advancing = selectEntries(entry ->
                !entry.calledNewStore && entry.oldStatus.state() == HELD && entry.dualClaim.beginNewStoreClaim());
        if (newStore.supportsBatches()) {
            callNewStore(advancing, newStore::claim);
        } else {
            advancing.forEach(entry -> callNewStore(List.of(entry), newStore::claim));
        }
        for (Entry entry : advancing) {
            if (!entry.dualClaim.finishNewStoreClaim()) {
                context.disown(entry.dualClaim.claim);
            }
        }
        // A push during CLAIMING_NEW_STORE triggered a renewal that could not call the new store, so repeat it.
        advancing.stream()
                .filter(entry -> entry.newStatus.state() == WAITING && entry.dualClaim.hasMissedRenewal())
                .forEach(entry -> context.renewNow(entry.dualClaim.claim.id()));
        return advancing;
    }

    private List<ClaimStatus> combineStatuses() {
        List<Entry> newlyGranted = selectEntries(entry -> entry.isHeldInBothStores() && !entry.dualClaim.isGranted());
        try {
            long activeOffset = newlyGranted.isEmpty() ? 0 : newStore.call(tokenSelector::readActiveOffset);
            for (Entry entry : newlyGranted) {
                long oldToken = entry.oldStatus.token();
                long newToken = entry.newStatus.token();
                entry.dualClaim.recordGrant(
                        new Grant(oldToken, newToken, tokenSelector.selectToken(oldToken, newToken, activeOffset)));
            }
        } catch (StoreException e) {
            newlyGranted.forEach(entry -> entry.newStatus = ClaimStatus.failed(e));
        }
        return entries.stream().map(DualWriteCall::combineStatus).toList();
    }

    private static ClaimStatus combineStatus(Entry entry) {
        ClaimStatus oldStatus = entry.oldStatus;
        ClaimStatus newStatus = entry.newStatus;
        if (oldStatus.state() != HELD) {
            // If the old store has revoked its grant, waiting there while holding in the new store could deadlock.
            return oldStatus.state() == WAITING && entry.stateBefore != State.OLD_STORE_ONLY
                    ? ClaimStatus.gone()
                    : oldStatus;
        }
        if (!entry.calledNewStore) {
            boolean ended = entry.stateBefore == State.ENDED || entry.stateBefore == State.ENDED_IN_OLD_STORE;
            return ended ? ClaimStatus.gone() : ClaimStatus.waiting(oldStatus.validFor());
        }
        if (!BatchingDelegate.isQueued(newStatus)) {
            return newStatus;
        }
        Duration validFor = Collections.min(List.of(oldStatus.validFor(), newStatus.validFor()));
        if (newStatus.state() == WAITING) {
            return entry.grantedBefore
                    ? ClaimStatus.gone()
                    : newStatus
                            .askAgainIn()
                            .map(pollDelay -> ClaimStatus.waiting(validFor, pollDelay))
                            .orElseGet(() -> ClaimStatus.waiting(validFor));
        }
        Grant grant = entry.dualClaim.getGrant();
        return grant.oldToken() == oldStatus.token() && grant.newToken() == newStatus.token()
                ? ClaimStatus.held(grant.token(), validFor)
                : ClaimStatus.gone();
    }

    private List<Entry> selectEntries(Predicate<Entry> predicate) {
        return entries.stream().filter(predicate).toList();
    }

    private static List<Claim> extractClaims(List<Entry> selected) {
        return selected.stream().map(entry -> entry.dualClaim.claim).toList();
    }
}
