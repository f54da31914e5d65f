package dev.holdfast.internal.job;

import dev.holdfast.DistributedJob;
import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.concurrent.BlockingResult;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.lock.LockPrimitives;
import dev.holdfast.internal.util.ReservedNames;
import dev.holdfast.internal.util.Text;
import dev.holdfast.spi.Backoff;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A job: a lock that excludes concurrent runs, and a mark that records the last start.
 *
 * <p>A start reads the mark under the lock, raises it, and then confirms with the store that it still holds the lock.
 * Because of that confirmation nobody starts once a successor has the lock. So if the response to a raise is lost, and the
 * retry finds the mark at this very start, it has found its own write (rule 12.1).
 */
public record DefaultJob(LockPrimitives primitives, DistributedLock lock, Marks marks) implements DistributedJob {
    private static final Backoff BACKOFF = Backoff.between(Duration.ofMillis(10), Duration.ofMillis(250));
    private static final long BUSY_RETRY_PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    public static DefaultJob create(LockPrimitives primitives, DistributedLock lock, Optional<Marks> marks) {
        return new DefaultJob(
                primitives,
                lock,
                marks.orElseThrow(
                        () -> new UnsupportedOperationException("Job " + Text.quote(lock.name()) + " cannot run on this"
                                + " store: its backend keeps no marks, so it cannot record that a run has started")));
    }

    @Override
    public Optional<Hold> tryStart(Instant slot) {
        return tryStart(new StartCondition.AtSlot(lock.name(), slot));
    }

    @Override
    public Optional<Hold> tryStartAfter(Duration gap) {
        return tryStart(new StartCondition.AfterGap(gap));
    }

    private Optional<Hold> tryStart(StartCondition condition) {
        primitives.requireNotAdminOnly();
        Optional<Hold> hold = lockIfDue(condition);
        if (hold.isEmpty()) {
            return hold;
        }
        boolean isStarted = false;
        try {
            isStarted = recordStart(condition, hold.get());
            return isStarted ? hold : Optional.empty();
        } finally {
            if (!isStarted) {
                closeIgnoringLoss(hold.get());
            }
        }
    }

    /**
     * A late node stops at the mark, so it does not make the lock busy for the next slot. One that read the mark just before
     * it rose holds the lock briefly with no run in progress, so a busy lock is retried for {@link #BUSY_RETRY_PERIOD_NANOS}.
     */
    private Optional<Hold> lockIfDue(StartCondition condition) {
        long deadlineNanos = primitives.getScheduler().nanoTime() + BUSY_RETRY_PERIOD_NANOS;
        for (int tryCount = 1; condition.isDue(readMark()); tryCount++) {
            Optional<Hold> hold = lock.tryAcquire();
            if (hold.isPresent() || (tryCount > 1 && hasPassed(deadlineNanos))) {
                return hold;
            }
            backOff(tryCount);
        }
        return Optional.empty();
    }

    private boolean recordStart(StartCondition condition, Hold hold) {
        Mark before = readMark();
        if (!condition.isDue(before)) {
            return false;
        }
        AtomicInteger tryCount = new AtomicInteger();
        Mark replaced = callWithRetry(_ -> {
            tryCount.incrementAndGet();
            return raiseMark(condition, before);
        });
        boolean isOwnWrite = tryCount.get() > 1 && replaced.value() == condition.getStartMillis(before);
        if (!isOwnWrite && !condition.isDue(Mark.of(replaced.value(), before.storeTime()))) {
            return false;
        }
        // A hold stays valid for a while after the store has dropped its claim, so ensureValid() alone is not enough.
        if (!LockPrimitives.isListed(
                hold, callWithRetry(store -> store.inspect(lock.name())).holders())) {
            throw new LockLostException(lock.name(), "The lock of " + this + " was lost before its start", null);
        }
        hold.ensureValid();
        return true;
    }

    @Override
    public boolean runUntilDone(Instant slot, Duration wait, Consumer<Hold> work) throws InterruptedException {
        Objects.requireNonNull(work, "work");
        primitives.requireNotAdminOnly();
        StartCondition condition = new StartCondition.AtSlot(lock.name(), slot);
        Hold hold = mayBeDue(condition) ? lock.tryAcquire(wait).orElse(null) : null;
        if (hold == null) {
            return false;
        }
        try {
            Mark before = readMark();
            if (!condition.isDue(before)) {
                return false;
            }
            hold.ensureValid();
            work.accept(hold);
            // Work that noticed a loss may have returned before it was finished.
            hold.ensureValid();
            callWithRetry(_ -> raiseMark(condition, before));
            return true;
        } finally {
            closeIgnoringLoss(hold);
        }
    }

    /** Returns true in an outage, since the wait for the lock then retries for as long as the caller allows. */
    private boolean mayBeDue(StartCondition condition) {
        try {
            return condition.isDue(primitives.callStore(_ -> marks.read(getMarkKey())));
        } catch (StoreException _) {
            return true;
        }
    }

    private Mark readMark() {
        return callWithRetry(_ -> marks.read(getMarkKey()));
    }

    private Mark raiseMark(StartCondition condition, Mark before) {
        return marks.raise(getMarkKey(), condition.getStartMillis(before), condition.getRetention(before));
    }

    /** A slot comes only once, so a transient failure is retried for two store timeouts. */
    private <T> T callWithRetry(Function<LockStore, T> operation) {
        long deadlineNanos = primitives.getScheduler().nanoTime() + 2 * primitives.getStoreTimeoutNanos();
        for (int tryCount = 1; ; tryCount++) {
            if (primitives.isClosed() && tryCount > 1) {
                throw new IllegalStateException("The client of " + this + " is closed");
            }
            try {
                return primitives.callStore(operation);
            } catch (StoreException e) {
                if (!primitives.isClosed() && (!e.isTransient() || hasPassed(deadlineNanos))) {
                    throw new LockUnavailableException(
                            lock.name(), "The store failed for " + this + ": " + e.getMessage(), e);
                }
            }
            backOff(tryCount);
        }
    }

    private boolean hasPassed(long deadlineNanos) {
        return primitives.getScheduler().nanoTime() - deadlineNanos >= 0;
    }

    private void backOff(int tryCount) {
        Scheduler scheduler = primitives.getScheduler();
        new BlockingResult<>(scheduler)
                .awaitUntil(scheduler.nanoTime() + BACKOFF.after(tryCount).toNanos());
    }

    private static void closeIgnoringLoss(Hold hold) {
        try {
            hold.close();
        } catch (LockLostException _) {
            // The engine has logged the loss, and every step that depended on the hold has checked it.
        }
    }

    private String getMarkKey() {
        return ReservedNames.toJobMarkKey(lock.name());
    }

    @Override
    public DistributedJob holdAtMost(Duration limit) {
        return new DefaultJob(primitives, lock.holdAtMost(limit), marks);
    }

    @Override
    public String toString() {
        return "job " + Text.quote(lock.name());
    }
}
