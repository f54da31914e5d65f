package dev.holdfast.internal.lock;

import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.dispatch.Call;
import dev.holdfast.spi.Backoff;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The waiters of one client that share one claim at a time. Attempts on a non-fair lock share their name's queue, and hand
 * the claim from one to the next. Any other attempt has a queue to itself.
 *
 * <pre>
 * IDLE        -&gt; CLAIMING     a waiter, and no unreleased claim
 * IDLE        -&gt; RELEASING    a waiter, and an unreleased claim
 * CLAIMING    -&gt; RELEASING    the claim is lost, unused, or may not be handed off
 * CLAIMING    -&gt; IDLE         the claim was withdrawn or downgraded, or this is its first failure
 * RELEASING   -&gt; IDLE         the release succeeded, or this is its first failure
 * either      -&gt; BACKING_OFF  the lock was busy, or a call failed again
 * BACKING_OFF -&gt; IDLE         the backoff has passed
 * IDLE, BACKING_OFF -&gt; RETIRED  no waiter is left
 * </pre>
 *
 * <p>Invariant: no new claim is sent while {@link #unreleasedClaim} is set. So an outage leaves at most one stray claim for
 * each queue, and no attempt waits behind its own. The dispatcher owns that claim, and retries its release even after
 * this queue has retired.
 *
 * <p>This queue's monitor guards it and its {@link Waiter}s, {@link ClaimStateMachine}s and {@link GrantedHold}s. Nothing
 * inside it blocks, calls the store or runs users' code. Each event changes some state, and then calls {@link #advance}.
 */
final class LocalQueue {
    static final String RESET_REASON = "its client was reset after an Error";

    /** After a shorter hold, waking the next waiter takes longer than the work that the lock guards. */
    private static final long SHORT_HOLD_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private static final Backoff BACKOFF = Backoff.between(Duration.ofMillis(20), Duration.ofMillis(500));

    private enum State {
        IDLE,
        /** {@code claim} is set, and is being sent, waiting or held. */
        CLAIMING,
        RELEASING,
        BACKING_OFF,
        RETIRED
    }

    /** Where queues are looked up. */
    interface Registry {
        boolean isClosed();

        void remove(LocalQueue queue);
    }

    final EngineComponents components;
    final LockRequest request;
    private final Registry registry;
    private final boolean mayWait;
    private final WaiterList waiters = new WaiterList();

    private State state = State.IDLE;
    private @Nullable ClaimStateMachine claim;
    /** A claim that has ended, but may still be in the store. */
    private @Nullable Claim unreleasedClaim;
    /** The last call to release {@link #unreleasedClaim}. */
    private @Nullable Call<Claim, ReleaseStatus> releaseCall;
    /** Those of {@link #waiters} whose wait is over. Few queues ever have any, so it is created on demand. */
    private @Nullable Set<Waiter> timedOutWaiters;
    /** Timed-out waiters that have left. The release in flight tells them busy from unavailable (rule 3.3). */
    private List<Waiter> waitersAwaitingRelease = List.of();
    /** Counts the calls that failed or found the lock busy since the store last accepted a claim. */
    private int failureCount;

    private @Nullable StoreException lastFailure;

    LocalQueue(EngineComponents components, Registry registry, LockRequest request, boolean mayWait) {
        this.components = components;
        this.registry = registry;
        this.request = request;
        this.mayWait = mayWait;
    }

    /** Returns false if this queue has retired, and the attempt must look up a new one. */
    synchronized boolean addWaiter(Waiter waiter) {
        if (state == State.RETIRED) {
            return false;
        } else if (registry.isClosed()) {
            waiter.finish(new Outcome.Closed());
        } else if (claim != null && claim.isVacant() && claim.tryGrantTo(waiter)) {
            return true;
        } else {
            waiters.add(waiter);
            if (!mayWait) {
                markTimedOut(waiter);
            }
            if (state == State.IDLE && unreleasedClaim == null) {
                waiter.sendClaim(startClaim());
            }
        }
        advance();
        return true;
    }

    /** Takes whichever step the current state calls for. It is idempotent. */
    void advance() {
        assert !Thread.currentThread().isVirtual() : "A virtual thread must not enter a local queue's monitor";
        if (claim != null && claim.isVacant()) {
            Waiter head = waiters.peekFirst();
            if (head == null || !claim.tryGrantTo(head)) {
                submitRelease(claim);
            }
        }
        if (timedOutWaiters != null
                && !timedOutWaiters.isEmpty()
                && (claim != null ? claim.showsLockBusy() : state == State.BACKING_OFF)) {
            failTimedOutWaiters(List.copyOf(timedOutWaiters));
        }
        if (hasWaiters()) {
            sendNextCallIfIdle();
        } else {
            retireIfPossible();
        }
    }

    private void sendNextCallIfIdle() {
        Claim unreleased = unreleasedClaim;
        if (state == State.IDLE && unreleased != null) {
            state = State.RELEASING;
            releaseCall = components
                    .dispatcher()
                    .prepareAwaitedRetry(unreleased, (status, _) -> onReleaseResponse(unreleased, status));
            releaseCall.submit();
        } else if (state == State.IDLE) {
            startClaim().submitClaim();
        }
    }

    private void retireIfPossible() {
        if (claim != null && claim.isQueued()) {
            submitRelease(claim);
        } else if (claim != null && claim.withdrawIfUnsent()) {
            clearClaim(State.IDLE);
        }
        if (state == State.IDLE || state == State.BACKING_OFF) {
            retire();
        }
    }

    private void retire() {
        registry.remove(this);
        clearClaim(State.RETIRED);
    }

    private ClaimStateMachine startClaim() {
        claim = new ClaimStateMachine(this, components.claims().newClaim(request, mayWait));
        state = State.CLAIMING;
        components.claims().add(claim);
        return claim;
    }

    private void clearClaim(State nextState) {
        claim = null;
        state = nextState;
    }

    private void failTimedOutWaiters(List<Waiter> timedOut) {
        if (claim != null && claim.isQueued() && timedOut.size() == waiters.size()) {
            waitersAwaitingRelease = timedOut;
            timedOut.forEach(this::removeWaiter);
            submitRelease(claim);
        } else {
            timedOut.forEach(waiter -> waiter.failAttempt(findLastFailure()));
        }
    }

    private void submitRelease(ClaimStateMachine ending) {
        endClaim(ending, _ -> {}).submit();
    }

    /** Ends a claim, which may have been {@linkplain #detachClaim detached}. The caller must start the returned release. */
    Call<Claim, ReleaseStatus> endClaim(ClaimStateMachine ending, Consumer<ReleaseStatus> listener) {
        Call<Claim, ReleaseStatus> call = ending.endAndPrepareRelease(listener);
        if (ending.equals(claim)) {
            clearClaim(State.RELEASING);
            unreleasedClaim = ending.getClaim();
            releaseCall = call;
        }
        return call;
    }

    // For waiters

    void markTimedOut(Waiter waiter) {
        timedOutWaiters = timedOutWaiters != null ? timedOutWaiters : new LinkedHashSet<>(2);
        timedOutWaiters.add(waiter);
        waiter.markTimedOut();
    }

    void removeWaiter(Waiter waiter) {
        waiters.remove(waiter);
        if (timedOutWaiters != null) {
            timedOutWaiters.remove(waiter);
        }
    }

    /** Returns whether {@code waiter} found the lock busy, and its release is late only because it queued behind others. */
    boolean isReleaseDelayedByBacklog(Waiter waiter) {
        return releaseCall != null && releaseCall.wasDelayedByBacklog() && waitersAwaitingRelease.contains(waiter);
    }

    @Nullable
    StoreException findLastFailure() {
        return claim != null && claim.getRenewalFailure() != null ? claim.getRenewalFailure() : lastFailure;
    }

    // For holds

    boolean hasWaiters() {
        return !waiters.isEmpty();
    }

    /** Returns whether a waiter can take over {@code held} with no store call. */
    boolean canHandOff(ClaimStateMachine held, long nowNanos) {
        return held.equals(claim) && hasWaiters() && held.mayHandOff(nowNanos);
    }

    /**
     * Hands off the vacant claim. After a short hold the first waiter is only woken, and a running thread may barge in
     * before it. The first waiter cannot starve, because each grant from the store goes to it.
     */
    void handOff(long heldNanos) {
        Waiter head = waiters.peekFirst();
        if (heldNanos > SHORT_HOLD_NANOS || head == null || !head.trySignal()) {
            advance();
        }
    }

    /** Leaves a downgraded claim to its reader. The waiters send a new claim, which holds back later readers (rule 5.2). */
    void detachClaim(ClaimStateMachine held) {
        if (held.equals(claim)) {
            clearClaim(State.IDLE);
            advance();
        }
    }

    // For claims

    void onClaimAccepted() {
        failureCount = 0;
        lastFailure = null;
    }

    /** With no {@code failure}, the lock was busy or no waiter was left to send the claim for. */
    void onClaimRejected(ClaimStateMachine rejected, @Nullable StoreException failure) {
        if (rejected.equals(claim)) {
            unreleasedClaim = failure != null && failure.mayHaveTakenEffect() ? rejected.getClaim() : null;
            recordFailure(failure);
        }
    }

    void onClaimLost(ClaimStateMachine lost, @Nullable StoreException failure) {
        lastFailure = failure != null ? failure : lastFailure;
        submitRelease(lost);
        advance();
    }

    synchronized void onReleaseResponse(Claim released, ReleaseStatus status) {
        if (state != State.RELEASING || !released.equals(unreleasedClaim)) {
            return;
        }
        StoreException failure = status.failure().orElse(null);
        waitersAwaitingRelease.forEach(waiter -> waiter.failAttempt(failure));
        waitersAwaitingRelease = List.of();
        releaseCall = null;
        if (failure == null) {
            unreleasedClaim = null;
            state = State.IDLE;
            advance();
        } else {
            recordFailure(failure);
        }
    }

    /** The first failure is retried at once, since its cause is often one stale connection. */
    private void recordFailure(@Nullable StoreException failure) {
        lastFailure = failure;
        failureCount++;
        clearClaim(failure == null || failureCount > 1 ? State.BACKING_OFF : State.IDLE);
        if (failure != null && !failure.isTransient()) {
            failAllWaiters(new Outcome.Unavailable(failure));
        } else {
            advance();
        }
        if (state == State.BACKING_OFF) {
            Scheduler scheduler = components.scheduler();
            scheduler.scheduleAt(
                    scheduler.nanoTime() + BACKOFF.after(failureCount).toNanos(), this::endBackoff);
        }
    }

    private synchronized void endBackoff() {
        if (state == State.BACKING_OFF) {
            state = State.IDLE;
            advance();
        }
    }

    synchronized void failAllWaiters(Outcome outcome) {
        finishWaiters(outcome);
        advance();
    }

    /** After an {@link Error}: fails the waiters and retires. Those that have left the queue end at their own deadlines. */
    synchronized void reset() {
        finishWaiters(new Outcome.Unavailable(StoreException.transientFailure(RESET_REASON, null)));
        ClaimStateMachine orphan = claim;
        retire();
        // The claim may be newer than the engine's pass over all claims, and would be renewed for ever.
        if (orphan != null) {
            orphan.reset();
        }
    }

    private void finishWaiters(Outcome outcome) {
        for (Waiter waiter = waiters.peekFirst(); waiter != null; waiter = waiters.peekFirst()) {
            waiter.finish(outcome);
        }
    }
}
