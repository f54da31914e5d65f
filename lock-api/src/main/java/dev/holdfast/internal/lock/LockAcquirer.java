package dev.holdfast.internal.lock;

import dev.holdfast.Hold;
import dev.holdfast.internal.concurrent.AcquireFuture;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.spi.StoreException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Starts every attempt: it finds the right {@link LocalQueue}, and limits the number of waiters (rule 11.2). */
final class LockAcquirer implements LocalQueue.Registry {
    /** Counts the attempts that block, and the asynchronous ones until their futures are completed. */
    static final int MAX_WAITERS = 200_000;

    private static final Outcome TOO_MANY_WAITERS = new Outcome.Unavailable(StoreException.notSent(
            "This client has " + MAX_WAITERS + " attempts waiting already, which is its limit", null));

    private final EngineComponents components;
    private final Scheduler scheduler;
    private final boolean adminOnly;
    private final Map<String, LocalQueue> sharedQueues = new ConcurrentHashMap<>();
    private final Set<LocalQueue> privateQueues = ConcurrentHashMap.newKeySet();
    private final Semaphore waiterPermits = new Semaphore(MAX_WAITERS);
    private final AtomicBoolean closed = new AtomicBoolean();

    /** Connects a waiter to the future that its caller gets. */
    private final class AsyncAttempt {
        final AcquireFuture future = new AcquireFuture(this::cancel);
        final LockRequest request;
        final long waitNanos;
        final Scheduler.ExecutorKind completionKind;
        final AtomicBoolean hasPermit = new AtomicBoolean(waiterPermits.tryAcquire());
        volatile @Nullable Waiter waiter;

        AsyncAttempt(LockRequest request, long waitNanos) {
            this.request = request;
            this.waitNanos = waitNanos;
            completionKind = request.getCompletionKind(scheduler);
        }

        void deliverAsync(Outcome outcome) {
            scheduler.execute(completionKind, () -> deliver(outcome));
        }

        void deliver(Outcome outcome) {
            releasePermit();
            try {
                GrantedHold hold = outcome.getHoldOrThrow(request.name(), waitNanos);
                future.deliverHold(hold.toUserHold(), hold::discard);
            } catch (RuntimeException e) {
                future.deliverFailure(e);
            }
        }

        void cancel() {
            releasePermit();
            Waiter started = waiter;
            if (started != null) {
                started.withdraw(new Outcome.Cancelled());
            }
        }

        void releasePermit() {
            if (hasPermit.getAndSet(false)) {
                waiterPermits.release();
            }
        }
    }

    LockAcquirer(EngineComponents components, boolean adminOnly) {
        this.components = components;
        this.adminOnly = adminOnly;
        scheduler = components.scheduler();
    }

    WaitPolicy newWaitPolicy(long waitNanos, boolean includeHolderInfo) {
        return new WaitPolicy(waitNanos, components.dispatcher().getTimeoutNanos(), includeHolderInfo);
    }

    /** Blocks through any interrupt, keeps the flag, and returns what {@code onOutcome} makes of the outcome. */
    <T> T acquire(LockRequest request, long waitNanos, Function<Outcome, T> onOutcome) {
        try {
            return onOutcome.apply(block(request, newWaitPolicy(waitNanos, false), false));
        } catch (Error e) {
            scheduler.recordError();
            throw e;
        }
    }

    <T> T acquireInterruptibly(LockRequest request, WaitPolicy policy, Function<Outcome, T> onOutcome)
            throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        try {
            Outcome outcome = block(request, policy, true);
            if (outcome instanceof Outcome.Cancelled) {
                throw new InterruptedException();
            }
            return onOutcome.apply(outcome);
        } catch (Error e) {
            scheduler.recordError();
            throw e;
        }
    }

    private Outcome block(LockRequest request, WaitPolicy policy, boolean isInterruptible) {
        requireNotAdminOnly();
        Waiter waiter = startWaiter(request, policy, Thread.currentThread(), null);
        // A platform thread has a free lock by now, so the common case never touches waiterPermits.
        boolean hasPermit = !waiter.isFinished() && waiterPermits.tryAcquire();
        try {
            if (!hasPermit && !waiter.isFinished()) {
                waiter.withdraw(TOO_MANY_WAITERS);
            }
            return waiter.awaitOutcome(isInterruptible);
        } finally {
            if (hasPermit) {
                waiterPermits.release();
            }
        }
    }

    CompletableFuture<Hold> acquireAsync(LockRequest request, long waitNanos) {
        requireNotAdminOnly();
        AsyncAttempt attempt = new AsyncAttempt(request, waitNanos);
        if (!attempt.hasPermit.get()) {
            attempt.deliver(TOO_MANY_WAITERS);
            return attempt.future;
        }
        try {
            attempt.waiter = startWaiter(request, newWaitPolicy(waitNanos, true), null, attempt::deliverAsync);
            return attempt.future;
        } catch (Error e) {
            attempt.releasePermit();
            throw e;
        }
    }

    private Waiter startWaiter(
            LockRequest request, WaitPolicy policy, @Nullable Thread thread, @Nullable Consumer<Outcome> callback) {
        return scheduler.callOnPlatformThread(() -> {
            Waiter waiter;
            do {
                waiter = new Waiter(findOrCreateQueue(request, policy.waitNanos() > 0), policy, thread, callback);
            } while (!waiter.start());
            return waiter;
        });
    }

    private LocalQueue findOrCreateQueue(LockRequest request, boolean mayWait) {
        if (mayWait && request.allowsHandOff()) {
            LocalQueue queue = sharedQueues.get(request.name());
            return queue != null
                    ? queue
                    : sharedQueues.computeIfAbsent(
                            request.name(), _ -> new LocalQueue(components, this, request, true));
        }
        LocalQueue queue = new LocalQueue(components, this, request, mayWait);
        privateQueues.add(queue);
        return queue;
    }

    void requireNotAdminOnly() {
        if (adminOnly) {
            throw new IllegalStateException("This client is admin-only, and takes no locks");
        }
    }

    @Override
    public void remove(LocalQueue queue) {
        if (!sharedQueues.remove(queue.request.name(), queue)) {
            privateQueues.remove(queue);
        }
    }

    @Override
    public boolean isClosed() {
        return closed.get();
    }

    /** Fails every waiter, and every later attempt. Returns false if this was called before. */
    boolean close() {
        if (!closed.compareAndSet(false, true)) {
            return false;
        }
        // A queue that this loop misses sees the flag when its first waiter joins.
        forEachQueue(queue -> queue.failAllWaiters(new Outcome.Closed()));
        return true;
    }

    void forEachQueue(Consumer<LocalQueue> action) {
        sharedQueues.values().forEach(action);
        privateQueues.forEach(action);
    }

    boolean isEmpty() {
        return sharedQueues.isEmpty() && privateQueues.isEmpty() && waiterPermits.availablePermits() == MAX_WAITERS;
    }
}
