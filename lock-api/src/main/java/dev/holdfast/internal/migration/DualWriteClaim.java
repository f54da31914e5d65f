package dev.holdfast.internal.migration;

import dev.holdfast.spi.Claim;

/**
 * The state of one claim in a {@link DualWriteStore}. Renewals race one another and the release, so each transition is
 * atomic.
 *
 * <p>OLD_STORE_ONLY leads to CLAIMING_NEW_STORE and then BOTH_STORES. {@link #end} leads from the first to
 * ENDED_IN_OLD_STORE, and from the others to ENDED. Both are final.
 */
final class DualWriteClaim {

    enum State {
        /** Sent only to the old store. */
        OLD_STORE_ONLY,
        /** Held in the old store, and one thread is sending it to the new store. */
        CLAIMING_NEW_STORE,
        BOTH_STORES,
        /** Released or abandoned, and never sent to the new store. */
        ENDED_IN_OLD_STORE,
        ENDED
    }

    /** The tokens of both stores, and the {@code token} that the engine received. */
    record Grant(long oldToken, long newToken, long token) {}

    private static final Grant NO_GRANT = new Grant(0, 0, 0);

    final Claim claim;

    // Guarded by this.
    private State state = State.OLD_STORE_ONLY;
    private Grant grant = NO_GRANT;
    private boolean missedRenewal;

    DualWriteClaim(Claim claim) {
        this.claim = claim;
    }

    synchronized State getState() {
        return state;
    }

    /**
     * Returns true to the one caller that must send the claim to the new store. Any other sets {@code missedRenewal}.
     */
    synchronized boolean beginNewStoreClaim() {
        boolean isFirstCaller = state == State.OLD_STORE_ONLY;
        state = isFirstCaller ? State.CLAIMING_NEW_STORE : state;
        missedRenewal |= !isFirstCaller;
        return isFirstCaller;
    }

    /** Returns false if the claim has been released meanwhile, perhaps before the new store had it. */
    synchronized boolean finishNewStoreClaim() {
        state = state == State.CLAIMING_NEW_STORE ? State.BOTH_STORES : state;
        return state == State.BOTH_STORES;
    }

    synchronized boolean hasMissedRenewal() {
        return missedRenewal;
    }

    synchronized boolean isGranted() {
        return grant.token != 0;
    }

    synchronized Grant getGrant() {
        return grant;
    }

    /** Keeps the first grant, so that a hold's token does not change at the cut-over. */
    synchronized void recordGrant(Grant candidate) {
        grant = isGranted() ? grant : candidate;
    }

    /** Returns true if the new store may have the claim. */
    synchronized boolean end() {
        state = state == State.OLD_STORE_ONLY || state == State.ENDED_IN_OLD_STORE
                ? State.ENDED_IN_OLD_STORE
                : State.ENDED;
        return state == State.ENDED;
    }
}
