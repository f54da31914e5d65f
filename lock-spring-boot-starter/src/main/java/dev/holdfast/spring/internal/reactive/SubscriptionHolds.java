package dev.holdfast.spring.internal.reactive;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.spring.internal.hold.InvocationHolds;
import dev.holdfast.spring.internal.hold.RefCountedHold;
import dev.holdfast.spring.internal.metadata.LockedMethod;
import dev.holdfast.spring.internal.metadata.NameTemplate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The holds of one subscription to a locked method.
 *
 * <p>This object exists before the first attempt, and each grant goes to it and never down a stream, so no cancellation can
 * drop one. The subscription has the first reference on each hold, until {@link #end}. The method's body, its coroutine and
 * its transactions add their own, so the locks are released only when all of them have finished.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome goes to one of its futures.
final class SubscriptionHolds {
    private final LockedMethod method;
    private final NameTemplate.Names names;
    private final LockClient client;
    private final long startNanos = System.nanoTime();
    private final CompletableFuture<InvocationHolds> granted = new CompletableFuture<>();
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    // Guarded by this.
    private final List<RefCountedHold> holds = new ArrayList<>();
    private @Nullable CompletableFuture<Hold> pendingAttempt;
    private boolean hasEnded;

    SubscriptionHolds(LockedMethod method, NameTemplate.Names names, LockClient client) {
        this.method = method;
        this.names = names;
        this.client = client;
    }

    /** Acquires the names in order, under one deadline. */
    CompletableFuture<InvocationHolds> acquire() {
        acquireFrom(0);
        return granted;
    }

    private void acquireFrom(int firstIndex) {
        try {
            // A loop, since immediate grants would otherwise recurse as deep as the collection is long.
            for (int i = firstIndex; i < names.sorted().size(); i++) {
                CompletableFuture<Boolean> added = startAttempt(i).thenApply(this::addUnlessEnded);
                int nextIndex = i + 1;
                if (!added.isDone()) {
                    added.whenComplete((wasAdded, failure) -> {
                        if (failure != null) {
                            granted.completeExceptionally(failure);
                        } else if (wasAdded) {
                            acquireFrom(nextIndex);
                        }
                    });
                    return;
                } else if (!added.join()) {
                    return;
                }
            }
            granted.complete(new InvocationHolds(copyHolds(), names.fromCollection()));
        } catch (RuntimeException e) {
            granted.completeExceptionally(e);
        }
    }

    private CompletableFuture<Hold> startAttempt(int index) {
        CompletableFuture<Hold> attempt =
                method.acquireAsync(client, names.sorted().get(index), method.getRemainingWait(index, startNanos));
        synchronized (this) {
            pendingAttempt = attempt;
            if (!hasEnded) {
                return attempt;
            }
        }
        attempt.cancel(false);
        return attempt;
    }

    private boolean addUnlessEnded(Hold hold) {
        synchronized (this) {
            if (!hasEnded) {
                return holds.add(new RefCountedHold(hold, method.isShared(), _ -> {}));
            }
        }
        hold.closeAsync();
        return false;
    }

    private synchronized List<RefCountedHold> copyHolds() {
        return List.copyOf(holds);
    }

    /** Adds a reference to every hold, or to none if one has been closed. It may be called only after the grant. */
    boolean tryRetain() {
        List<RefCountedHold> all = copyHolds();
        List<RefCountedHold> retained =
                all.stream().takeWhile(RefCountedHold::tryRetain).toList();
        if (retained.size() < all.size()) {
            retained.forEach(RefCountedHold::releaseAsync);
        }
        return retained.size() == all.size();
    }

    /** Releases a reference on every hold. See {@link RefCountedHold#releaseAsync}. */
    CompletableFuture<Void> release() {
        return combine(RefCountedHold::releaseAsync);
    }

    private CompletableFuture<Void> combine(Function<RefCountedHold, CompletableFuture<?>> operation) {
        return CompletableFuture.allOf(copyHolds().stream().map(operation).toArray(CompletableFuture<?>[]::new));
    }

    /** Runs {@code action} once the subscription has ended. A cancellation that travels through Reactor may never arrive. */
    void onEnd(Runnable action) {
        ended.thenRun(action);
    }

    /** Withdraws a waiting attempt and releases the subscription's references, once. The future follows the holds' closing. */
    CompletableFuture<Void> end() {
        boolean isFirstCall;
        CompletableFuture<Hold> attempt;
        synchronized (this) {
            isFirstCall = !hasEnded;
            hasEnded = true;
            attempt = pendingAttempt;
        }
        if (isFirstCall) {
            if (attempt != null) {
                attempt.cancel(false);
            }
            ended.complete(true);
            release();
        }
        return combine(RefCountedHold::whenClosed);
    }
}
