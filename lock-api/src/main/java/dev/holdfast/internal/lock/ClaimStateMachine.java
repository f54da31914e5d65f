package dev.holdfast.internal.lock;

import dev.holdfast.internal.concurrent.CoalescingTimer;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.dispatch.Call;
import dev.holdfast.internal.dispatch.StoreDispatcher;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.internal.util.Tokens;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.Durations;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One claim of this client, from the call that sends it to its release. It follows the store's responses and pushes, grants
 * holds to waiters, and declares the loss.
 *
 * <pre>
 * SENDING --held or waiting--&gt; QUEUED --token known, and enough validity--&gt; HELD
 *    |                            |                                          |
 *    +--busy or failed--&gt; ENDED &lt;-+--no waiter, released or lost-------------+
 * </pre>
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>While {@code HELD}, {@link #validUntilNanos} is before the time at which the store may expire the claim (rule 6.3).
 *   <li>Every decision that depends on that deadline goes through {@link #expireIfDue}, so a loss is final (rule 6.5).
 *   <li>There is at most one {@link #holder}. Each gets the store's token, shifted left, plus {@link #holdCount} (rule 8.1).
 *   <li>An {@code ENDED} claim is released, unless it was certainly never in the store (rule 3.5).
 * </ul>
 *
 * <p>The monitor of {@link #queue} guards this object. A method that does not take it needs the caller to hold it, except
 * for the getters of final and volatile fields.
 */
final class ClaimStateMachine {
    static final String ABSENT_REASON = "the store no longer has its claim";

    private static final int MAX_HAND_OFFS = 64;
    private static final long MAX_HAND_OFF_PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private enum State {
        SENDING,
        /** In the store. If {@code token} is set, the grant is being renewed before a waiter gets it. */
        QUEUED,
        HELD,
        ENDED
    }

    private final LocalQueue queue;
    private final Claim claim;
    private final Scheduler scheduler;
    private final StoreDispatcher dispatcher;
    private final LeaseRenewer renewer;
    private final CoalescingTimer timer;

    private volatile State state = State.SENDING;
    /** While held: the earlier of the lease's deadline and {@link #limitEndNanos}. */
    private volatile long validUntilNanos;
    /** Zero until the store grants the claim. */
    private long token;
    /** When the token arrived, and from {@code HELD} on, when the first hold began. */
    private long grantNanos;
    /** While held: when {@code holdAtMost} ends the hold. */
    private long limitEndNanos;

    private int holdCount;
    private @Nullable GrantedHold holder;
    private @Nullable Call<Claim, ClaimStatus> claimCall;
    /** Whether a push asked for a renewal before the claim's own response arrived. */
    private boolean isRenewalRequested;

    private boolean wasReset;

    ClaimStateMachine(LocalQueue queue, Claim claim) {
        this.queue = queue;
        this.claim = claim;
        scheduler = queue.components.scheduler();
        dispatcher = queue.components.dispatcher();
        renewer = new LeaseRenewer(claim, scheduler.nanoTime());
        timer = new CoalescingTimer(scheduler, queue, this::onTimer);
    }

    // Claiming and releasing

    void submitClaim() {
        claimCall = dispatcher.prepareClaim(claim, this::onClaimResponse);
        claimCall.submit();
    }

    /** Must be called outside the monitor, because it may call the store. */
    void sendClaimOnCallerThread() {
        Call<Claim, ClaimStatus> call = dispatcher.prepareClaim(claim, this::onClaimResponse);
        synchronized (queue) {
            if (hasEnded()) {
                return;
            } else if (!queue.hasWaiters()) {
                endAndUnregister();
                queue.onClaimRejected(this, null);
                return;
            }
            claimCall = call;
        }
        call.runOrSubmit();
    }

    /** Ends the claim if its call is still queued, in which case it needs no release. */
    boolean withdrawIfUnsent() {
        boolean isWithdrawn = state == State.SENDING && claimCall != null && claimCall.withdraw();
        if (isWithdrawn) {
            endAndUnregister();
        }
        return isWithdrawn;
    }

    private void onClaimResponse(ClaimStatus status, long sentNanos) {
        synchronized (queue) {
            if (hasEnded()) {
                return;
            }
            claimCall = null;
            switch (status.state()) {
                case HELD, WAITING -> {
                    state = State.QUEUED;
                    queue.onClaimAccepted();
                    applyStatus(status, sentNanos);
                    if (isRenewalRequested) {
                        requestRenewal();
                    }
                }
                case BUSY, GONE, FAILED -> {
                    endAndUnregister();
                    queue.onClaimRejected(this, status.state() == ClaimStatus.State.BUSY ? null : getFailure(status));
                }
            }
        }
    }

    /**
     * Ends the claim, and prepares its release.
     *
     * @param listener gets the response inside the monitor; it is absent only if the store had dropped the claim early
     */
    Call<Claim, ReleaseStatus> endAndPrepareRelease(Consumer<ReleaseStatus> listener) {
        end();
        return dispatcher.prepareRelease(claim, (status, _) -> {
            synchronized (queue) {
                // Absence is no loss if the claim may have expired, or been released by a reset, since it ended.
                boolean isAbsenceExpected =
                        wasReset || scheduler.nanoTime() - renewer.getLease().getDeadlineNanos() >= 0;
                queue.components.claims().remove(this);
                queue.onReleaseResponse(claim, status);
                listener.accept(status.wasAbsent() && isAbsenceExpected ? ReleaseStatus.of(true) : status);
            }
        });
    }

    private void end() {
        state = State.ENDED;
        holder = null;
        timer.cancel();
        renewer.withdrawRenewal();
    }

    private void endAndUnregister() {
        end();
        queue.components.claims().remove(this);
    }

    /** After an {@link Error}: reports the hold lost, and releases the claim, whatever state it was left in. */
    void reset() {
        synchronized (queue) {
            queue.reset();
            if (holder != null) {
                holder.markLost(LocalQueue.RESET_REASON, null);
            }
            if (claimCall != null) {
                claimCall.withdraw();
            }
            wasReset = true;
            dispatcher.releaseInDoubt(claim, null);
            endAndUnregister();
        }
    }

    // Renewals and pushes

    void onGrantPushed(long pushedToken) {
        synchronized (queue) {
            if (token == 0 && !hasEnded()) {
                token = pushedToken;
                grantNanos = scheduler.nanoTime();
                if (state == State.QUEUED) {
                    advance(grantNanos);
                }
            }
        }
    }

    void requestRenewal() {
        synchronized (queue) {
            isRenewalRequested = state == State.SENDING;
            if (state == State.QUEUED || state == State.HELD) {
                renewer.submitRenewal(dispatcher, this::onRenewalResponse);
            }
        }
    }

    private void onRenewalResponse(ClaimStatus status, long sentNanos) {
        synchronized (queue) {
            if (hasEnded() || expireIfDue(scheduler.nanoTime())) {
                return;
            }
            switch (status.state()) {
                case HELD, WAITING -> applyStatus(status, sentNanos);
                case GONE, BUSY -> declareLoss(ABSENT_REASON, null);
                case FAILED -> onRenewalFailure(getFailure(status), sentNanos);
            }
        }
    }

    private void onRenewalFailure(StoreException failure, long sentNanos) {
        if (renewer.recordFailure(failure, sentNanos, scheduler.nanoTime())) {
            scheduleTimer();
            if (state == State.QUEUED && !failure.isTransient()) {
                queue.failAllWaiters(new Outcome.Unavailable(failure));
            }
        }
    }

    private static StoreException getFailure(ClaimStatus status) {
        return status.failure()
                .orElseGet(() -> StoreException.transientFailure("The store dropped a claim as it arrived", null));
    }

    private void applyStatus(ClaimStatus status, long sentNanos) {
        long nowNanos = scheduler.nanoTime();
        boolean isHeld = status.state() == ClaimStatus.State.HELD;
        // A call from before the grant may still say "waiting". A later one means that the store has lost data.
        if (token != 0 && (isHeld ? status.token() != token : sentNanos - grantNanos > 0)) {
            declareLoss(
                    "the store returned " + status + " for claim " + claim.id() + ", which it had granted with token "
                            + token,
                    null);
            return;
        }
        if (isHeld && token == 0) {
            token = status.token();
            grantNanos = nowNanos;
            renewer.discardWaitingLease();
        }
        renewer.recordSuccess(status, sentNanos);
        if (token == 0) {
            renewer.schedulePoll(status, nowNanos);
        }
        advance(nowNanos);
    }

    /** Moves a granted claim to {@code HELD} if it can, updates the deadline and the timer, and lets the queue act. */
    private void advance(long nowNanos) {
        if (state == State.QUEUED && token != 0) {
            if (renewer.getLease().hasMinimumValidity(nowNanos, grantNanos)) {
                grantNanos = nowNanos;
                limitEndNanos = nowNanos + (queue.request.provisional() ? Nanos.FOREVER : queue.request.limitNanos());
                state = State.HELD;
            } else if (nowNanos - grantNanos > 3 * claim.lease().toNanos()) {
                String message =
                        "The store's responses take too long for a lease of " + Durations.format(claim.lease());
                queue.onClaimLost(this, StoreException.transientFailure(message, null));
                return;
            } else {
                renewWithHedge(nowNanos);
            }
        }
        if (state == State.HELD) {
            updateValidity();
            renewer.scheduleRenewal(grantNanos, limitEndNanos);
        }
        scheduleTimer();
        queue.advance();
    }

    // Deadlines and loss

    private void updateValidity() {
        validUntilNanos = Nanos.earlier(renewer.getLease().getDeadlineNanos(), limitEndNanos);
    }

    private void scheduleTimer() {
        long dueNanos = renewer.getDueNanos();
        timer.scheduleNoLaterThan(state == State.HELD ? Nanos.earlier(dueNanos, validUntilNanos) : dueNanos);
    }

    private void onTimer() {
        long nowNanos = scheduler.nanoTime();
        if (!hasEnded() && !expireIfDue(nowNanos)) {
            if (nowNanos - renewer.getDueNanos() >= 0) {
                renewWithHedge(nowNanos);
            }
            scheduleTimer();
        }
    }

    private void renewWithHedge(long nowNanos) {
        requestRenewal();
        renewer.scheduleHedge(nowNanos);
    }

    /** Declares the loss, and returns true, if the claim is held and its deadline has passed. */
    boolean expireIfDue(long nowNanos) {
        if (state != State.HELD || isBeforeDeadline(nowNanos)) {
            return false;
        } else if (validUntilNanos == limitEndNanos) {
            declareLoss(
                    "it reached its limit of " + Durations.format(Duration.ofNanos(limitEndNanos - grantNanos)), null);
        } else {
            StoreException failure = renewer.getLastFailure();
            String elapsed = Durations.format(
                    Duration.ofNanos(nowNanos - renewer.getLease().startNanos()));
            declareLoss(
                    "it was not renewed for " + elapsed + (failure == null ? "" : " (" + failure.getMessage() + ")"),
                    failure);
        }
        return true;
    }

    /** Declares the loss, and returns true, if the claim is held. */
    boolean revoke(String reason) {
        synchronized (queue) {
            boolean wasHeld = isHeld();
            if (wasHeld) {
                declareLoss(reason, null);
            }
            return wasHeld;
        }
    }

    private void declareLoss(String reason, @Nullable StoreException failure) {
        if (holder != null) {
            holder.markLost(reason, failure);
        }
        queue.onClaimLost(this, null);
    }

    // Holds

    /** Grants this vacant claim to {@code waiter}. Returns false if the claim must be released to the store instead. */
    boolean tryGrantTo(Waiter waiter) {
        long nowNanos = scheduler.nanoTime();
        if (holdCount > 0 && !mayHandOff(nowNanos)) {
            return false;
        }
        holder = new GrantedHold(queue, this, (token << Tokens.PASS_BITS) + holdCount++, nowNanos);
        waiter.finish(new Outcome.Granted(holder));
        return true;
    }

    /** A semaphore's gate is provisional. If it were handed off, one client could take every permit that comes free. */
    boolean mayHandOff(long nowNanos) {
        return !queue.request.provisional()
                && holdCount <= MAX_HAND_OFFS
                && nowNanos - grantNanos < MAX_HAND_OFF_PERIOD_NANOS
                && isBeforeDeadline(nowNanos);
    }

    /** Starts the limit of a provisional hold. */
    void startLimit(long nowNanos) {
        grantNanos = nowNanos;
        limitEndNanos = nowNanos + queue.request.limitNanos();
        advance(nowNanos);
    }

    void extendLimit(long newEndNanos) {
        if (newEndNanos - limitEndNanos > 0) {
            limitEndNanos = newEndNanos;
            updateValidity();
        }
    }

    void clearHolder() {
        holder = null;
    }

    boolean isVacant() {
        return state == State.HELD && holder == null;
    }

    boolean isQueued() {
        return state == State.QUEUED;
    }

    /** Returns whether the lock is known to be held, by another client or by a holder in this one. */
    boolean showsLockBusy() {
        return holder != null || (state == State.QUEUED && token == 0);
    }

    @Nullable
    StoreException getRenewalFailure() {
        return renewer.getLastFailure();
    }

    Claim getClaim() {
        return claim;
    }

    boolean isHeld() {
        return state == State.HELD;
    }

    private boolean hasEnded() {
        return state == State.ENDED;
    }

    long getValidUntilNanos() {
        return validUntilNanos;
    }

    boolean isBeforeDeadline(long nowNanos) {
        return nowNanos - validUntilNanos < 0;
    }
}
