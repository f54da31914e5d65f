package dev.holdfast.internal.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.Hold;
import dev.holdfast.LockMode;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.internal.util.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.function.Function;

/** A lock object. It has no state: that is in {@link ThreadHoldRegistry} and in the name's {@link LocalQueue}. */
record DefaultLock(LockAcquirer acquirer, ThreadHoldRegistry threadHolds, LockRequest request)
        implements DistributedLock {

    record ReadWrite(DistributedLock readLock, DistributedLock writeLock) implements DistributedReadWriteLock {}

    @Override
    public String name() {
        return request.name();
    }

    @Override
    public Hold acquire(Duration wait) throws InterruptedException {
        WaitPolicy policy = acquirer.newWaitPolicy(Nanos.of(wait), true);
        return acquirer.acquireInterruptibly(
                request,
                policy,
                outcome -> outcome.getHoldOrThrow(name(), policy.waitNanos()).toUserHold());
    }

    @Override
    public Optional<Hold> tryAcquire() {
        return acquirer.acquire(request, 0, this::toOptionalHold);
    }

    @Override
    public Optional<Hold> tryAcquire(Duration wait) throws InterruptedException {
        return acquirer.acquireInterruptibly(
                request, acquirer.newWaitPolicy(Nanos.of(wait), false), this::toOptionalHold);
    }

    private Optional<Hold> toOptionalHold(Outcome outcome) {
        return Optional.ofNullable(outcome.getHoldUnlessBusy(name())).map(GrantedHold::toUserHold);
    }

    @Override
    public CompletableFuture<Hold> acquireAsync(Duration wait) {
        return acquirer.acquireAsync(request, Nanos.of(wait));
    }

    @Override
    public <T> CompletableFuture<T> withLockAsync(Duration wait, Function<Hold, ? extends CompletionStage<T>> work) {
        return new AsyncLockedWork<>(work).runWhenGranted(acquireAsync(wait));
    }

    @Override
    public void lock() {
        if (!threadHolds.tryReenter(request)) {
            acquirer.acquire(request, Nanos.FOREVER, this::bindToThread);
        }
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        lockWithin(Nanos.FOREVER);
    }

    @Override
    public boolean tryLock() {
        return threadHolds.tryReenter(request) || acquirer.acquire(request, 0, this::bindToThread);
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        return lockWithin(Nanos.clamp(unit.toNanos(time)));
    }

    private boolean lockWithin(long waitNanos) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return threadHolds.tryReenter(request)
                || acquirer.acquireInterruptibly(request, acquirer.newWaitPolicy(waitNanos, false), this::bindToThread);
    }

    /** Returns false if the lock was busy. */
    private boolean bindToThread(Outcome outcome) {
        GrantedHold hold = outcome.getHoldUnlessBusy(name());
        if (hold != null) {
            threadHolds.add(request, hold);
        }
        return hold != null;
    }

    @Override
    public void unlock() {
        threadHolds.unlock(request);
    }

    @Override
    public boolean isHeldByCurrentThread() {
        return threadHolds.isHeld(request);
    }

    @Override
    public int holdCount() {
        return threadHolds.getHoldCount(request);
    }

    @Override
    public Hold currentHold() {
        return new UserHold(threadHolds.getHold(request), false);
    }

    @Override
    public DistributedLock holdAtMost(Duration limit) {
        return new DefaultLock(acquirer, threadHolds, request.withLimit(Nanos.ofHoldLimit(limit)));
    }

    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("A distributed lock has no conditions");
    }

    @Override
    public String toString() {
        String kind = request.mode() == LockMode.SHARED ? "read" : request.fair() ? "fair" : "plain";
        return "DistributedLock[" + Text.quote(name()) + ", " + kind + "]";
    }
}
