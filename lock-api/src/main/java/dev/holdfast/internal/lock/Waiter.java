package dev.holdfast.internal.lock;

import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.dispatch.Call;
import dev.holdfast.internal.dispatch.InspectResponse;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.spi.StoreException;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to take a lock, from the call to its {@link Outcome}. A blocking attempt parks its thread, and an
 * asynchronous one has a callback.
 *
 * <p>A timed attempt has two deadlines. When its wait is over it is <em>timed out</em>, and ends as soon as its queue can
 * tell busy from unavailable. When its grace period is over too, it ends in any case (rule 3.2).
 *
 * <p>The first outcome is final. The monitor of {@link #queue} guards this object.
 */
final class Waiter {
    private final LocalQueue queue;
    private final Scheduler scheduler;
    private final WaitPolicy policy;
    private final long startNanos;
    private final @Nullable Thread thread;
    /** Runs inside the monitor, with every outcome but {@code Cancelled}. */
    private final @Nullable Consumer<Outcome> callback;

    private volatile @Nullable Outcome outcome;
    private volatile boolean isSignalled;
    /** A new claim that the caller sends once it has left the monitor. */
    private @Nullable ClaimStateMachine claimToSend;

    private Scheduler.@Nullable ScheduledTask timeoutTask;
    /** Set once the lock is known to be busy, while the holders are being looked up. */
    private @Nullable Call<String, InspectResponse> holderLookup;

    private boolean isTimedOut;

    // The links of a WaiterList.
    @Nullable
    Waiter previous;

    @Nullable
    Waiter next;

    /** Exactly one of {@code thread} and {@code callback} is set. */
    Waiter(LocalQueue queue, WaitPolicy policy, @Nullable Thread thread, @Nullable Consumer<Outcome> callback) {
        this.queue = queue;
        this.policy = policy;
        this.thread = thread;
        this.callback = callback;
        scheduler = queue.components.scheduler();
        startNanos = scheduler.nanoTime();
    }

    /** Starts the attempt. Returns false if its queue has retired, and a new waiter must join a new one. */
    boolean start() {
        if (!queue.addWaiter(this)) {
            return false;
        }
        // A free lock thus costs one store call on the caller's thread, and no timeout task.
        if (claimToSend != null) {
            claimToSend.sendClaimOnCallerThread();
        }
        if (outcome == null && policy.waitNanos() < Nanos.FOREVER) {
            synchronized (queue) {
                scheduleTimeout();
            }
        }
        return true;
    }

    /** Parks until there is an outcome. The interrupt flag is kept, unless the interrupt cancelled the attempt. */
    Outcome awaitOutcome(boolean isInterruptible) {
        boolean interrupted = false;
        Outcome result;
        while ((result = outcome) == null) {
            if (Thread.interrupted()) {
                interrupted = true;
                if (isInterruptible) {
                    withdraw(new Outcome.Cancelled());
                }
            } else if (isSignalled) {
                synchronized (queue) {
                    isSignalled = false;
                    queue.advance();
                }
            } else {
                scheduler.park(queue);
            }
        }
        if (interrupted && !(result instanceof Outcome.Cancelled)) {
            Thread.currentThread().interrupt();
        }
        return result;
    }

    boolean isFinished() {
        return outcome != null;
    }

    /** Ends the attempt with {@code result}, unless it has an outcome. Any thread may call this. */
    void withdraw(Outcome result) {
        scheduler.runOnPlatformThread(() -> {
            synchronized (queue) {
                if (outcome == null) {
                    finish(result);
                    queue.advance();
                }
            }
        });
    }

    private void scheduleTimeout() {
        if (outcome == null) {
            timeoutTask = scheduler.scheduleAt(
                    isTimedOut ? getDeadlineNanos() : startNanos + policy.waitNanos(), this::onTimeout);
        }
    }

    private long getDeadlineNanos() {
        return startNanos + policy.waitNanos() + policy.graceNanos();
    }

    private void onTimeout() {
        synchronized (queue) {
            if (outcome == null && !isTimedOut) {
                queue.markTimedOut(this);
                queue.advance();
            }
            if (outcome != null || scheduler.nanoTime() - getDeadlineNanos() < 0) {
                scheduleTimeout();
            } else if (holderLookup != null || queue.isReleaseDelayedByBacklog(this)) {
                withdraw(new Outcome.Busy(null));
            } else {
                withdraw(new Outcome.Unavailable(Objects.requireNonNullElseGet(
                        queue.findLastFailure(), queue.components.dispatcher()::newTimeoutException)));
            }
        }
    }

    // The queue calls the rest, inside its monitor.

    /** The caller sends the claim itself if it is a platform thread that would block anyway, with time for a whole call. */
    void sendClaim(ClaimStateMachine claim) {
        if (hasPlatformThread()
                && policy.waitNanos() + policy.graceNanos()
                        >= queue.components.dispatcher().getTimeoutNanos()) {
            claimToSend = claim;
        } else {
            claim.submitClaim();
        }
    }

    /** Wakes the thread to advance the queue. Returns false unless it is a platform thread, which is sure to be scheduled. */
    boolean trySignal() {
        if (thread != null && hasPlatformThread() && !isSignalled) {
            isSignalled = true;
            scheduler.unpark(thread);
        }
        return hasPlatformThread();
    }

    private boolean hasPlatformThread() {
        return thread != null && !thread.isVirtual();
    }

    void markTimedOut() {
        isTimedOut = true;
    }

    /** Ends the attempt as unavailable. With no {@code failure} it ends as busy, after looking up the holders if need be. */
    void failAttempt(@Nullable StoreException failure) {
        if (failure != null) {
            finish(new Outcome.Unavailable(failure));
        } else if (!policy.includeHolderInfo()) {
            finish(new Outcome.Busy(null));
        } else if (outcome == null) {
            queue.removeWaiter(this);
            holderLookup = queue.components.dispatcher().prepareInspection(queue.request.name(), (response, _) -> {
                synchronized (queue) {
                    finish(new Outcome.Busy(response.lock()));
                }
            });
            holderLookup.submit();
        }
    }

    /** Ends the attempt, unless it has an outcome, and removes it from the queue. */
    void finish(Outcome result) {
        if (outcome == null) {
            // The steps that can throw an Error come first, so that a reset still finds the waiter unfinished.
            queue.components.events().publishOutcome(queue.request, result, startNanos);
            if (callback != null && !(result instanceof Outcome.Cancelled)) {
                callback.accept(result);
            }
            outcome = result;
            if (thread != null && !thread.equals(Thread.currentThread())) {
                scheduler.unpark(thread);
            }
        }
        queue.removeWaiter(this);
        if (holderLookup != null) {
            holderLookup.withdraw();
        }
        if (timeoutTask != null) {
            timeoutTask.cancel();
        }
    }
}
