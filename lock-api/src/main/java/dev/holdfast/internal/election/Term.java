package dev.holdfast.internal.election;

import dev.holdfast.Candidate;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.internal.concurrent.Log;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.util.Text;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.Durations;
import dev.holdfast.spi.ForwardingHold;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One period as leader, with the thread that runs its two callbacks.
 *
 * <p>It ends in this order (rule 13.2): the term turns invalid, {@code onElected} is interrupted, {@code onDeposed} runs, and
 * only then does {@link ElectionLoop} release the lock. So the candidate can stop its work while nobody else leads.
 */
final class Term extends ForwardingHold {
    private final Candidate candidate;
    private final Scheduler scheduler;
    private final Thread callbackThread;

    /** Completes with whether the hold was still valid, so that the end was not a loss. */
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final CompletableFuture<Void> lost = new CompletableFuture<>();

    /** Completes when both callbacks have returned, with false if {@code onElected} failed. */
    final CompletableFuture<Boolean> callbacksReturned = new CompletableFuture<>();

    /** Only {@link #callbackThread} uses it. */
    private boolean hasFailed;

    /** Guarded by this, so that an interrupt for {@code onElected} cannot reach {@code onDeposed}. */
    private boolean isInOnElected;

    Term(Hold hold, Candidate candidate, Scheduler scheduler) {
        super(hold);
        this.candidate = candidate;
        this.scheduler = scheduler;
        callbackThread = scheduler.newThreadFactory("leader").newThread(this::runCallbacks);
    }

    void begin() {
        super.onLost(_ -> {
            end();
            lost.complete(null);
        });
        callbackThread.start();
    }

    void end() {
        scheduler.runOnPlatformThread(this::endAndInterrupt);
    }

    private synchronized void endAndInterrupt() {
        if (ended.complete(super.isValid()) && isInOnElected) {
            callbackThread.interrupt();
        }
    }

    /** Waits for the end of the term, and then up to {@code callbackTimeout} for its callbacks. */
    void awaitEnd(Duration callbackTimeout) {
        ended.join();
        if (!Deadline.in(callbackTimeout).await(CompletableFuture.anyOf(callbacksReturned, lost))) {
            Log.warnAsync(
                    scheduler,
                    "A callback of " + describeElection() + " is still running after "
                            + Durations.format(callbackTimeout) + ", so the lock is released without waiting for it");
        }
    }

    boolean isCallbackThread() {
        return callbackThread.equals(Thread.currentThread());
    }

    private void runCallbacks() {
        try {
            if (tryEnterOnElected()) {
                callOnElected();
                ended.join();
                Log.runAndLogFailure("onDeposed of " + describeElection(), () -> candidate.onDeposed(this));
            }
        } finally {
            end();
            callbacksReturned.complete(!hasFailed);
        }
    }

    private synchronized boolean tryEnterOnElected() {
        isInOnElected = isValid();
        return isInOnElected;
    }

    private void callOnElected() {
        try {
            candidate.onElected(this);
        } catch (Throwable e) {
            // After the term has ended, an exception is only the candidate's way to stop.
            hasFailed = isValid();
            if (hasFailed || !(e instanceof InterruptedException || e instanceof LockLostException)) {
                Log.warnAsync(scheduler, "onElected of " + describeElection() + " failed, and its term is over", e);
            }
            end();
        } finally {
            synchronized (this) {
                isInOnElected = false;
                Thread.interrupted();
            }
        }
    }

    private String describeElection() {
        return "election " + Text.quote(name());
    }

    private boolean hasEndedNormally() {
        return ended.getNow(false);
    }

    @Override
    public boolean isValid() {
        return !ended.isDone() && super.isValid();
    }

    @Override
    public void ensureValid() {
        if (hasEndedNormally()) {
            throw new LockLostException(name(), "This node's term in " + describeElection() + " is over", null);
        }
        super.ensureValid();
    }

    @Override
    public Duration validFor() {
        return ended.isDone() ? Duration.ZERO : super.validFor();
    }

    /** A term has no limit to extend. */
    @Override
    public void extendLimit(Duration fromNow) {
        ensureValid();
    }

    @Override
    public void onLost(Consumer<LockLostException> action) {
        Objects.requireNonNull(action, "action");
        super.onLost(cause -> {
            if (!hasEndedNormally()) {
                action.accept(cause);
            }
        });
    }

    /** Steps down. The release follows {@code onDeposed}, so this cannot wait for it. */
    @Override
    public void close() {
        end();
        if (!hasEndedNormally()) {
            super.ensureValid();
        }
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return CompletableFuture.runAsync(this::close, Runnable::run);
    }

    @Override
    public String toString() {
        return "Term[" + Text.quote(name()) + ", token " + token() + (isValid() ? ", valid]" : ", ended]");
    }
}
