package dev.holdfast.internal.lock;

import dev.holdfast.internal.dispatch.Call;
import dev.holdfast.internal.dispatch.StoreDispatcher;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreException;
import org.jspecify.annotations.Nullable;

/** One claim's longest lease so far, its renewal in flight, and when the next is due. Its queue's monitor guards it. */
final class LeaseRenewer {
    private final Claim claim;

    private Lease lease;
    private long dueNanos;
    private int failureCount;
    private boolean isGranted;
    private @Nullable StoreException lastFailure;
    /** The last renewal, until the store has responded to one. */
    private @Nullable Call<Claim, ClaimStatus> unconfirmedCall;

    LeaseRenewer(Claim claim, long nowNanos) {
        this.claim = claim;
        lease = new Lease(nowNanos, 0);
    }

    Lease getLease() {
        return lease;
    }

    long getDueNanos() {
        return dueNanos;
    }

    /** Returns why the last renewal failed, or null if it succeeded. */
    @Nullable
    StoreException getLastFailure() {
        return lastFailure;
    }

    void submitRenewal(StoreDispatcher dispatcher, Call.Listener<ClaimStatus> listener) {
        unconfirmedCall = dispatcher.submitRenewal(claim, unconfirmedCall, listener);
    }

    void withdrawRenewal() {
        if (unconfirmedCall != null) {
            unconfirmedCall.withdraw();
        }
    }

    /**
     * Discards what the store promised while the claim waited. During a move a hold has the shorter lease of two stores,
     * and the second store's is not known before the grant.
     */
    void discardWaitingLease() {
        isGranted = true;
        lease = new Lease(lease.startNanos(), 0);
    }

    /** Takes a held or waiting status. Responses can arrive out of order, so the one with the latest deadline counts. */
    void recordSuccess(ClaimStatus status, long sentNanos) {
        if (isGranted && status.state() != ClaimStatus.State.HELD) {
            return;
        }
        clearSentCall();
        lastFailure = null;
        failureCount = 0;
        Lease promised = new Lease(
                sentNanos, Math.min(Nanos.of(status.validFor()), claim.lease().toNanos()));
        if (lease.lengthNanos() == 0 || promised.getDeadlineNanos() - lease.getDeadlineNanos() > 0) {
            lease = promised;
        }
    }

    /** Schedules a retry. Returns false, and ignores the failure, if a later call has succeeded. */
    boolean recordFailure(StoreException failure, long sentNanos, long nowNanos) {
        // A call that reached no server is no sign that this name hangs, so the retry may join a full batch.
        if (!failure.mayHaveTakenEffect()) {
            clearSentCall();
        }
        if (sentNanos - lease.startNanos() < 0) {
            return false;
        }
        lastFailure = failure;
        dueNanos = nowNanos + lease.computeRetryDelayNanos(++failureCount, nowNanos);
        return true;
    }

    /** Schedules another renewal, in case the one that was just submitted gets no response. */
    void scheduleHedge(long nowNanos) {
        dueNanos = nowNanos + lease.computeHedgeDelayNanos(nowNanos);
    }

    void schedulePoll(ClaimStatus waiting, long nowNanos) {
        dueNanos = Nanos.earlier(
                lease.computePollNanos(),
                nowNanos + waiting.askAgainIn().map(Nanos::of).orElse(Nanos.FOREVER));
    }

    void scheduleRenewal(long grantNanos, long limitEndNanos) {
        dueNanos = lease.computeRenewalNanos(limitEndNanos - grantNanos, limitEndNanos);
    }

    private void clearSentCall() {
        if (unconfirmedCall != null && !unconfirmedCall.isQueued()) {
            unconfirmedCall = null;
        }
    }
}
