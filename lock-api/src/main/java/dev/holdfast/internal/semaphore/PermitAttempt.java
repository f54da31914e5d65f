package dev.holdfast.internal.semaphore;

import dev.holdfast.ClaimInfo;
import dev.holdfast.Hold;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.concurrent.AcquireFuture;
import dev.holdfast.internal.concurrent.CoalescingTimer;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.dispatch.Call;
import dev.holdfast.internal.dispatch.InspectResponse;
import dev.holdfast.internal.lock.LockPrimitives;
import dev.holdfast.internal.lock.ProvisionalHolds;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.internal.util.ReservedNames;
import dev.holdfast.internal.util.Text;
import dev.holdfast.spi.Durations;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to take a permit. It acquires the <em>gate</em>, which is a plain lock beside the semaphore, adds a shared
 * claim, and inspects the name until the store lists that claim among at most N holders. The claim is then the permit.
 *
 * <p>Safety does not depend on the gate: of N + 1 permits, the one whose inspection began last would have seen them all.
 * The gate only keeps waiters from counting one another, which could leave all of them waiting for ever. So an attempt
 * whose wait is over may bypass a busy gate.
 *
 * <p>This attempt's monitor guards it, and only platform threads enter it. Nothing inside it blocks, and the engine never
 * calls in while it holds a monitor of its own.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A release completes in the background, and the engine logs a loss.
final class PermitAttempt {
    private static final long MIN_POLL_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long MAX_POLL_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private enum State {
        ACQUIRING_GATE,
        CLAIMING,
        COUNTING,
        /** The semaphore is full. The claim is released first, or the caller's next attempt would count it. */
        RELEASING,
        ENDED
    }

    private final DefaultSemaphore semaphore;
    private final LockPrimitives primitives;
    private final Scheduler scheduler;
    private final ProvisionalHolds provisionalHolds;
    private final Executor completionExecutor;
    private final AcquireFuture result = new AcquireFuture(this::cancel);
    private final CoalescingTimer timer;
    private final long startNanos;
    private final long waitEndNanos;

    private State state = State.ACQUIRING_GATE;
    private long stateStartNanos;
    /** The attempt on the gate, or on the shared claim. */
    private @Nullable CompletableFuture<Hold> pendingAcquire;

    private @Nullable Hold gate;
    private @Nullable Hold sharedHold;
    private @Nullable Call<String, InspectResponse> inspectCall;
    private long nextInspectionNanos;
    private InspectResponse lastInspection = new InspectResponse(null, null);

    private PermitAttempt(DefaultSemaphore semaphore, long waitNanos, Executor completionExecutor) {
        this.semaphore = semaphore;
        this.completionExecutor = completionExecutor;
        primitives = semaphore.primitives();
        scheduler = primitives.getScheduler();
        provisionalHolds = primitives.getProvisionalHolds();
        timer = new CoalescingTimer(scheduler, this, this::advance);
        startNanos = scheduler.nanoTime();
        waitEndNanos = startNanos + waitNanos;
    }

    /** Starts an attempt. {@code completionExecutor} completes the future, and is called inside the attempt's monitor. */
    static CompletableFuture<Hold> start(DefaultSemaphore semaphore, long waitNanos, Executor completionExecutor) {
        semaphore.primitives().requireNotAdminOnly();
        PermitAttempt attempt = new PermitAttempt(semaphore, waitNanos, completionExecutor);
        attempt.scheduler.runOnPlatformThread(attempt::register);
        return attempt.result;
    }

    private synchronized void register() {
        if (semaphore.attempts().add(this)) {
            acquireGate();
        } else {
            failAsClosed();
        }
    }

    private void acquireGate() {
        enterState(State.ACQUIRING_GATE, waitEndNanos);
        whenGranted(provisionalHolds.acquireExclusive(ReservedNames.toGateName(semaphore.name())), hold -> {
            gate = hold;
            semaphore.attempts().setGateHolder(semaphore.name(), this);
            acquireSharedHold();
        });
    }

    private void acquireSharedHold() {
        enterState(State.CLAIMING, waitEndNanos);
        long waitNanos = Nanos.clamp(waitEndNanos - scheduler.nanoTime());
        whenGranted(provisionalHolds.acquireShared(semaphore.name(), waitNanos, semaphore.limitNanos()), hold -> {
            sharedHold = hold;
            enterState(State.COUNTING, scheduler.nanoTime());
            advance();
        });
    }

    /** Cancels whatever the previous state was waiting for. */
    private void enterState(State nextState, long firstInspectionNanos) {
        state = nextState;
        stateStartNanos = scheduler.nanoTime();
        nextInspectionNanos = firstInspectionNanos;
        CompletableFuture<Hold> obsoleteAcquire = pendingAcquire;
        pendingAcquire = null;
        if (obsoleteAcquire != null) {
            obsoleteAcquire.cancel(false);
        }
        if (inspectCall != null) {
            inspectCall.withdraw();
            inspectCall = null;
        }
    }

    @SuppressWarnings("UndefinedEquals") // Identity is the intended comparison of futures.
    private void whenGranted(CompletableFuture<Hold> acquire, Consumer<Hold> action) {
        pendingAcquire = acquire;
        // The future would swallow an Error from this stage, and runOnPlatformThread records it.
        acquire.whenComplete((hold, thrown) -> scheduler.runOnPlatformThread(() -> {
            synchronized (this) {
                if (!acquire.equals(pendingAcquire)) {
                    releaseAsync(hold);
                } else if (hold != null) {
                    action.accept(hold);
                } else if (thrown instanceof LockTimeoutException) {
                    provisionalHolds.publishFailure(semaphore.name(), null, startNanos);
                    fail(thrown);
                } else if (thrown.getCause() instanceof StoreException failure) {
                    reject(failure);
                } else if (primitives.isClosed()) {
                    failAsClosed();
                } else {
                    fail(thrown);
                }
            }
        }));
        advance();
    }

    /** Ends the attempt at its deadline, starts an inspection if one is due, and schedules the timer. */
    private void advance() {
        if (state == State.ENDED) {
            return;
        }
        long nowNanos = scheduler.nanoTime();
        long deadlineNanos = waitEndNanos + primitives.getStoreTimeoutNanos();
        if (nowNanos - deadlineNanos >= 0) {
            StoreException failure = lastInspection.failure();
            reject(state == State.RELEASING || failure != null ? failure : primitives.newTimeoutException());
            return;
        }
        timer.scheduleNoLaterThan(deadlineNanos);
        if (inspectCall != null || (state != State.ACQUIRING_GATE && state != State.COUNTING)) {
            return;
        } else if (nowNanos - nextInspectionNanos < 0) {
            timer.scheduleNoLaterThan(nextInspectionNanos);
        } else {
            submitInspection(nowNanos);
        }
    }

    private void submitInspection(long nowNanos) {
        // Frequent polls at first cost little, and keep the permits of a busy semaphore in use.
        long intervalNanos =
                Math.clamp((nowNanos - stateStartNanos) / 16, MIN_POLL_INTERVAL_NANOS, MAX_POLL_INTERVAL_NANOS);
        nextInspectionNanos = nowNanos - waitEndNanos < 0
                ? Nanos.earlier(nowNanos + intervalNanos, waitEndNanos)
                : nowNanos + intervalNanos;
        State requestState = state;
        long requestStateStartNanos = stateStartNanos;
        inspectCall = primitives.prepareInspection(semaphore.name(), (response, sentNanos) -> {
            synchronized (this) {
                if (state == requestState && stateStartNanos == requestStateStartNanos) {
                    onInspection(response, sentNanos - waitEndNanos >= 0);
                }
            }
        });
        inspectCall.submit();
    }

    /** Any thread may call this. */
    void requestInspection() {
        scheduler.runOnPlatformThread(this::inspectNowIfCounting);
    }

    private synchronized void inspectNowIfCounting() {
        if (state == State.COUNTING) {
            nextInspectionNanos = scheduler.nanoTime();
            advance();
        }
    }

    private void onInspection(InspectResponse response, boolean isWaitOver) {
        inspectCall = null;
        lastInspection = response;
        LockInfo lock = response.lock();
        if (lock == null) {
            StoreException failure = response.failure();
            if (isWaitOver || (failure != null && !failure.isTransient())) {
                reject(failure);
            }
        } else if (sharedHold != null) {
            countHolders(lock.holders(), sharedHold, isWaitOver);
        } else if (isFull(lock)) {
            reject(null);
        } else if (countElapsedGraceQuarters() >= 1) {
            // A busy gate is not a full semaphore: its holder may be dead, or many attempts may be passing through.
            acquireSharedHold();
        }
        advance();
    }

    /** Returns how many quarters have passed of the store timeout that follows the wait. */
    private long countElapsedGraceQuarters() {
        return (scheduler.nanoTime() - waitEndNanos) / (primitives.getStoreTimeoutNanos() / 4);
    }

    private boolean isFull(LockInfo lock) {
        return lock.holders().size() >= semaphore.permitCount()
                || !lock.waiters().isEmpty()
                || lock.holders().stream().anyMatch(holder -> holder.mode() == LockMode.EXCLUSIVE);
    }

    private void countHolders(List<ClaimInfo> holders, Hold hold, boolean isWaitOver) {
        boolean isListed = LockPrimitives.isListed(hold, holders);
        if (isListed && holders.size() <= semaphore.permitCount() && provisionalHolds.confirm(hold, startNanos)) {
            sharedHold = null;
            end();
            Permit permit = new Permit(hold, semaphore.attempts());
            completionExecutor.execute(() -> result.deliverHold(permit, permit::closeAsync));
            unregister();
        } else if (isWaitOver) {
            // Attempts that bypassed the gate count one another. The first N stay, or free permits would go to nobody.
            long quarterCount = countElapsedGraceQuarters();
            if (quarterCount < 1 || quarterCount >= 3 || !LockPrimitives.isListed(hold, limitToPermitCount(holders))) {
                enterState(State.RELEASING, waitEndNanos);
                sharedHold = null;
                hold.closeAsync().whenComplete((_, _) -> reject(null));
            }
        } else if (!isListed || !hold.isValid() || gate == null || !gate.isValid()) {
            releaseHolds();
            acquireGate();
        }
    }

    private List<ClaimInfo> limitToPermitCount(List<ClaimInfo> holders) {
        return holders.subList(0, Math.min(holders.size(), semaphore.permitCount()));
    }

    /** Ends the attempt as unavailable, or with no {@code failure} as busy. */
    private synchronized void reject(@Nullable StoreException failure) {
        if (state == State.ENDED) {
            return;
        }
        String name = semaphore.name();
        provisionalHolds.publishFailure(name, failure, startNanos);
        if (failure != null) {
            fail(toUnavailableException(failure));
            return;
        }
        LockInfo lock = lastInspection.lock();
        String afterWait = waitEndNanos == startNanos
                ? ""
                : " after " + Durations.format(Duration.ofNanos(waitEndNanos - startNanos));
        fail(new LockTimeoutException(
                name,
                formatMessagePrefix() + afterWait + ": all " + semaphore.permitCount() + " are in use",
                lock == null ? List.of() : limitToPermitCount(lock.holders())));
    }

    private LockUnavailableException toUnavailableException(StoreException failure) {
        return new LockUnavailableException(
                semaphore.name(), formatMessagePrefix() + ": " + failure.getMessage(), failure);
    }

    synchronized void reset(StoreException failure) {
        if (state == State.ENDED) {
            failInAnyState(toUnavailableException(failure));
        } else {
            reject(failure);
        }
    }

    synchronized void failAsClosed() {
        failInAnyState(new IllegalStateException(formatMessagePrefix() + ": its client is closed"));
    }

    private String formatMessagePrefix() {
        return "No permit of semaphore " + Text.quote(semaphore.name()) + " could be taken";
    }

    private void fail(Throwable cause) {
        if (state != State.ENDED) {
            failInAnyState(cause);
        }
    }

    /** An {@link Error} can leave an attempt ended with its future incomplete, so it is unregistered last. */
    private void failInAnyState(Throwable cause) {
        end();
        completionExecutor.execute(() -> result.deliverFailure(cause));
        unregister();
    }

    private void unregister() {
        semaphore.attempts().remove(semaphore.name(), this);
    }

    private void cancel() {
        scheduler.runOnPlatformThread(() -> {
            end();
            unregister();
        });
    }

    private synchronized void end() {
        if (state != State.ENDED) {
            enterState(State.ENDED, waitEndNanos);
            timer.cancel();
            releaseHolds();
        }
    }

    private void releaseHolds() {
        releaseAsync(sharedHold);
        releaseAsync(gate);
        sharedHold = null;
        gate = null;
    }

    private static void releaseAsync(@Nullable Hold hold) {
        if (hold != null) {
            hold.closeAsync();
        }
    }
}
