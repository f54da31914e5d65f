package dev.holdfast.internal.lock;

import dev.holdfast.LockLostException;
import dev.holdfast.internal.concurrent.BlockingResult;
import dev.holdfast.internal.concurrent.Log;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.dispatch.Call;
import dev.holdfast.internal.dispatch.StoreDispatcher;
import dev.holdfast.internal.event.EventDispatcher;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.internal.util.Text;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One holder's use of a claim. Users see it through a {@link UserHold}.
 *
 * <p>It ends exactly once, by a release or by a loss, and the listener gets one event for that. A release becomes a loss
 * if the store's response shows that the claim was gone (rule 6.4).
 *
 * <p>The monitor of {@link #queue} guards it. {@link #isValid} takes no lock before the deadline. Any thread may call the
 * methods that do not say otherwise.
 */
final class GrantedHold {
    private final LocalQueue queue;
    private final Scheduler scheduler;
    private final ClaimStateMachine claim;
    private final long token;

    // These two change only before a user gets the hold.
    private LockRequest request;
    private long startNanos;

    private volatile boolean isClosed;
    private volatile @Nullable LockLostException loss;
    private @Nullable List<Consumer<LockLostException>> lossActions;
    private EventDispatcher.@Nullable EventSlot endEventSlot;

    /** The garbage collector enqueues a weak reference only if that is reachable itself. */
    @SuppressWarnings("UnusedVariable")
    private @Nullable Object leakReference;

    /** The release of a claim that ended with this hold. It finishes once: at the store's response, or at a timeout. */
    final class Release {
        private final long closedNanos;
        private final Call<Claim, ReleaseStatus> call = queue.endClaim(claim, this::finish);
        /** Whether the store confirmed the release. */
        private final BlockingResult<Boolean> result = new BlockingResult<>(scheduler);

        private boolean isFinished;
        private @Nullable Runnable onFinished;

        private Release(long closedNanos) {
            this.closedNanos = closedNanos;
        }

        /** With no {@code status} the hold has ended normally, and the release continues in the background (rule 7.2). */
        private void finish(@Nullable ReleaseStatus status) {
            synchronized (queue) {
                if (isFinished) {
                    return;
                } else if (status != null && status.wasAbsent()) {
                    markLost(ClaimStateMachine.ABSENT_REASON, null);
                } else {
                    queue.components.events().publishEnd(endEventSlot, request, closedNanos - startNanos, null);
                }
                if (onFinished != null) {
                    onFinished.run();
                }
                isFinished = true;
                result.set(status != null && status.failure().isEmpty());
            }
        }

        void submit() {
            call.submit();
        }

        private void submitAndComplete(CompletableFuture<Void> future, Scheduler.ExecutorKind completionKind) {
            // The timeout may be due already, and must not run before onFinished is set.
            synchronized (queue) {
                Scheduler.ScheduledTask timeoutTask = scheduler.scheduleAt(getDeadlineNanos(), () -> finish(null));
                onFinished = () -> {
                    scheduler.execute(completionKind, () -> complete(future));
                    timeoutTask.cancel();
                };
            }
            submit();
        }

        private long getDeadlineNanos() {
            return closedNanos + queue.components.dispatcher().getTimeoutNanos();
        }

        /** Returns whether the store confirmed the release by {@code deadlineNanos}. Throws if it showed a loss. */
        boolean awaitUntil(long deadlineNanos) {
            Boolean isConfirmed = result.awaitUntil(deadlineNanos);
            if (isConfirmed == null) {
                scheduler.runOnPlatformThread(() -> finish(null));
            }
            throwIfLost();
            return isConfirmed != null && isConfirmed;
        }
    }

    GrantedHold(LocalQueue queue, ClaimStateMachine claim, long token, long startNanos) {
        this.queue = queue;
        this.claim = claim;
        this.token = token;
        this.startNanos = startNanos;
        request = queue.request;
        scheduler = queue.components.scheduler();
    }

    String getName() {
        return queue.request.name();
    }

    long getToken() {
        return token;
    }

    long getStartNanos() {
        return startNanos;
    }

    String getClaimId() {
        return claim.getClaim().id();
    }

    /** Returns the view for a user who must close it, and registers that with the leak detector. */
    UserHold toUserHold() {
        UserHold userHold = new UserHold(this, true);
        leakReference = queue.components.leakDetector().register(userHold);
        return userHold;
    }

    // Validity and loss

    boolean isValid() {
        if (!isClosed && loss == null && !claim.isBeforeDeadline(scheduler.nanoTime())) {
            var _ = callLocked(() -> claim.expireIfDue(scheduler.nanoTime()));
        }
        return !isClosed && loss == null;
    }

    Duration getRemainingValidity() {
        long remainingNanos = claim.getValidUntilNanos() - scheduler.nanoTime();
        return Duration.ofNanos(isValid() ? Math.max(0, remainingNanos) : 0);
    }

    void ensureValid() {
        if (!isValid()) {
            throwIfLost();
            throw new LockLostException(getName(), "Lock " + Text.quote(getName()) + " has been released", null);
        }
    }

    private void throwIfLost() {
        LockLostException cause = loss;
        if (cause != null) {
            throw copyLoss(cause);
        }
    }

    /** Each throw needs its own instance, because try-with-resources cannot add an exception to itself as suppressed. */
    private LockLostException copyLoss(LockLostException cause) {
        return new LockLostException(getName(), String.valueOf(cause.getMessage()), cause.getCause());
    }

    void extendLimit(Duration fromNow) {
        long extensionNanos = Nanos.of(fromNow);
        if (!runIfValid(() -> claim.extendLimit(scheduler.nanoTime() + extensionNanos))) {
            ensureValid();
        }
    }

    /** Makes a provisional hold an ordinary one, as if it were granted now. Returns false if it has been lost. */
    boolean confirm(long attemptStartNanos) {
        return runIfValid(() -> {
            request = request.withoutProvisional();
            startNanos = scheduler.nanoTime();
            queue.components.events().publishOutcome(request, new Outcome.Granted(this), attemptStartNanos);
            claim.startLimit(startNanos);
        });
    }

    void revoke(String reason) {
        runIfValid(() -> claim.revoke(reason));
    }

    void addLossAction(Consumer<LockLostException> action) {
        Objects.requireNonNull(action, "action");
        LockLostException earlierLoss = callLocked(() -> {
            claim.expireIfDue(scheduler.nanoTime());
            if (loss == null) {
                lossActions = lossActions == null ? new ArrayList<>(1) : lossActions;
                lossActions.add(action);
            }
            return loss;
        });
        if (earlierLoss != null) {
            runLossAction(action, earlierLoss);
        }
    }

    private void runLossAction(Consumer<LockLostException> action, LockLostException cause) {
        try {
            action.accept(cause);
        } catch (Throwable e) {
            Log.warn(() -> "An onLost action of lock " + Text.quote(getName()) + " failed", e);
        }
    }

    /** Records the loss and dispatches the actions, inside the monitor. After an {@link Error}, a second call does the rest. */
    void markLost(String reason, @Nullable StoreException failure) {
        LockLostException cause = loss != null
                ? loss
                : new LockLostException(getName(), "Lock " + Text.quote(getName()) + " was lost: " + reason, failure);
        loss = cause;
        while (lossActions != null && !lossActions.isEmpty()) {
            Consumer<LockLostException> action = lossActions.getFirst();
            scheduler.execute(Scheduler.ExecutorKind.LOSS_ACTION, () -> runLossAction(action, cause));
            lossActions.removeFirst();
        }
        Log.warnAsync(scheduler, String.valueOf(cause.getMessage()));
        queue.components.events().publishEnd(endEventSlot, request, scheduler.nanoTime() - startNanos, cause);
    }

    // Closing

    void close() {
        try {
            if (isClosed) {
                return;
            }
            Release release = end(started -> started.call.runOrSubmit());
            if (release != null) {
                release.awaitUntil(release.getDeadlineNanos());
            }
        } catch (Error e) {
            scheduler.recordError();
            throw e;
        }
    }

    CompletableFuture<Void> closeAsync() {
        try {
            CompletableFuture<Void> future = new CompletableFuture<>();
            Scheduler.ExecutorKind completionKind = request.getCompletionKind(scheduler);
            if (end(release -> release.submitAndComplete(future, completionKind)) == null) {
                future.complete(null);
            }
            return future;
        } catch (LockLostException e) {
            return CompletableFuture.failedFuture(e);
        } catch (Error e) {
            scheduler.recordError();
            throw e;
        }
    }

    private void complete(CompletableFuture<Void> closeFuture) {
        LockLostException cause = loss;
        if (cause == null) {
            closeFuture.complete(null);
        } else {
            closeFuture.completeExceptionally(copyLoss(cause));
        }
    }

    /** Closes a hold that no user has got, without waiting for the store. */
    void discard() {
        try {
            end(release -> {
                release.finish(null);
                release.submit();
            });
        } catch (LockLostException _) {
            // The loss has been logged, and no work depended on the hold.
        }
    }

    /**
     * Ends this hold, or throws if it was lost. Returns null if it was closed before, or its claim was handed off.
     *
     * @param startRelease starts the returned release, on a platform thread and outside the monitor
     */
    @Nullable
    Release end(Consumer<Release> startRelease) {
        try {
            return scheduler.callOnPlatformThread(() -> {
                Release release = endOrHandOff();
                if (release != null) {
                    startRelease.accept(release);
                }
                return release;
            });
        } catch (LockLostException e) {
            // The event loop may have thrown it, and that stack trace would not show the caller.
            throw copyLoss(e);
        }
    }

    private @Nullable Release endOrHandOff() {
        synchronized (queue) {
            if (isClosed) {
                return null;
            }
            long nowNanos = scheduler.nanoTime();
            claim.expireIfDue(nowNanos);
            isClosed = true;
            throwIfLost();
            if (!queue.canHandOff(claim, nowNanos)) {
                endEventSlot = queue.components.events().reserveSlot(request);
                return new Release(nowNanos);
            }
            queue.components.events().publishEnd(null, request, nowNanos - startNanos, null);
            claim.clearHolder();
            queue.handOff(nowNanos - startNanos);
            return null;
        }
    }

    /** Lets readers in beside this hold, which keeps its token (rule 5.3). It waits up to the store timeout. */
    void downgrade() {
        try {
            StoreDispatcher dispatcher = queue.components.dispatcher();
            long deadlineNanos = scheduler.nanoTime() + dispatcher.getTimeoutNanos();
            BlockingResult<Boolean> finished = new BlockingResult<>(scheduler);
            if (runIfValid(() -> queue.detachClaim(claim))) {
                scheduler.runOnPlatformThread(() -> dispatcher
                        .prepareDowngrade(claim.getClaim(), (_, _) -> finished.set(true))
                        .runOrSubmit());
                finished.awaitUntil(deadlineNanos);
            }
        } catch (Error e) {
            scheduler.recordError();
            throw e;
        }
    }

    /** Runs {@code step} inside the monitor if this hold is valid, and returns whether it was. */
    private boolean runIfValid(Runnable step) {
        return callLocked(() -> {
            boolean isValid = isValid();
            if (isValid) {
                step.run();
            }
            return isValid;
        });
    }

    private <T extends @Nullable Object> T callLocked(Supplier<T> step) {
        return scheduler.callOnPlatformThread(() -> {
            synchronized (queue) {
                return step.get();
            }
        });
    }

    @Override
    public String toString() {
        String state = isValid() ? "valid" : loss != null ? "lost" : "released";
        return "Hold[" + Text.quote(getName()) + ", token " + token + ", " + state + "]";
    }
}
