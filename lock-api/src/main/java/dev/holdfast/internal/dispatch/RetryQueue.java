package dev.holdfast.internal.dispatch;

import dev.holdfast.internal.concurrent.CoalescingTimer;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.spi.Backoff;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The releases and downgrades that one partition has not confirmed, and that other clients may be waiting for. It is the
 * only owner of a failed claim: an entry stays until a call for it succeeds, or its deadline passes.
 *
 * <p>While retries fail, one is sent every {@link #TICK_NANOS}, however many are pending. Each success sends two more, so
 * the backlog drains quickly once the store is back (rule 11.3).
 *
 * <p>Invariant: each entry of {@link #retriesByClaimId} is in the FIFO queue of exactly one {@link Priority}. After a
 * success those queues are polled in priority order. The timer polls them round-robin, so that none starves. A single
 * order by due time would put a holder's release behind every in-doubt claim of an outage.
 *
 * <p>This queue's monitor guards all its state.
 */
final class RetryQueue {
    /** Beyond this, a claim is left to expire. In-doubt claims may take half. */
    private static final int MAX_PENDING_RETRIES = 200_000;
    /** Each attempt in an outage can leave a claim in doubt, so those beyond this count are retried for one lease only. */
    private static final int MAX_UNBOUNDED_RETRIES = 64;

    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final Duration MAX_DELAY = Duration.ofSeconds(1);
    private static final Backoff BACKOFF = Backoff.between(Duration.ofMillis(50), MAX_DELAY);

    /** A later constant replaces an earlier one for the same claim. */
    enum Kind {
        DOWNGRADE,
        /** The release of a claim that the store has acknowledged. It is retried until it succeeds (rule 7.2). */
        RELEASE,
        /** The release of a claim that got no response, and may or may not be in the store. */
        IN_DOUBT_RELEASE
    }

    private enum Priority {
        NEW_ACKNOWLEDGED,
        RETRIED_ACKNOWLEDGED,
        NEW_IN_DOUBT,
        RETRIED_IN_DOUBT
    }

    private static final class PendingRetry {
        final Kind kind;
        final Claim claim;
        final long deadlineNanos;
        long dueNanos;
        int failureCount;
        boolean hasPermanentFailure;

        @Nullable
        Call<Claim, ?> lastCall;

        PendingRetry(Kind kind, Claim claim, long nowNanos, long timeoutNanos) {
            this.kind = kind;
            this.claim = claim;
            dueNanos = nowNanos;
            deadlineNanos = nowNanos + timeoutNanos;
        }

        Priority getPriority() {
            if (kind == Kind.IN_DOUBT_RELEASE) {
                return lastCall == null ? Priority.NEW_IN_DOUBT : Priority.RETRIED_IN_DOUBT;
            }
            return lastCall == null ? Priority.NEW_ACKNOWLEDGED : Priority.RETRIED_ACKNOWLEDGED;
        }
    }

    private final Scheduler scheduler;
    private final BiFunction<Kind, Claim, Call<Claim, ?>> callFactory;
    private final BooleanSupplier hasBacklog;
    private final CoalescingTimer timer;
    private final Map<String, PendingRetry> retriesByClaimId = new HashMap<>();
    private final Map<String, Integer> retryCountByName = new HashMap<>();
    /** Indexed by the ordinal of {@link Priority}. */
    private final List<Set<PendingRetry>> queues = Stream.<Set<PendingRetry>>generate(LinkedHashSet::new)
            .limit(Priority.values().length)
            .toList();

    private int nextQueueIndex;
    private boolean closed;
    /** Lets calls skip the monitor while nothing has failed. */
    private volatile boolean isEmpty = true;

    /**
     * Creates an empty queue.
     *
     * @param callFactory creates a retry call, which reports to {@link #markSucceeded} or {@link #recordFailure}
     * @param hasBacklog returns true while the call queue for retries is saturated
     */
    RetryQueue(Scheduler scheduler, BiFunction<Kind, Claim, Call<Claim, ?>> callFactory, BooleanSupplier hasBacklog) {
        this.scheduler = scheduler;
        this.callFactory = callFactory;
        this.hasBacklog = hasBacklog;
        timer = new CoalescingTimer(scheduler, this, this::onTick);
    }

    /** Adds a call to retry. {@code failure} is why it has just failed, or null if it has not been tried. */
    synchronized void enqueue(Kind kind, Claim claim, @Nullable StoreException failure) {
        PendingRetry existing = retriesByClaimId.get(claim.id());
        if (existing != null && kind.compareTo(existing.kind) <= 0) {
            recordFailure(claim, failure);
            return;
        } else if (existing != null) {
            remove(existing);
        }
        boolean isInDoubt = kind == Kind.IN_DOUBT_RELEASE;
        if (retriesByClaimId.size() >= (isInDoubt ? MAX_PENDING_RETRIES / 2 : MAX_PENDING_RETRIES)) {
            return;
        }
        long nowNanos = scheduler.nanoTime();
        boolean isPermanent = failure != null && !failure.isTransient();
        boolean isBounded = isInDoubt && (isPermanent || retriesByClaimId.size() >= MAX_UNBOUNDED_RETRIES);
        PendingRetry retry = new PendingRetry(
                kind, claim, nowNanos, isBounded ? claim.lease().toNanos() : Nanos.FOREVER);
        retry.hasPermanentFailure = isPermanent;
        isEmpty = false;
        retriesByClaimId.put(claim.id(), retry);
        addToIndexes(retry);
    }

    synchronized void recordFailure(Claim claim, @Nullable StoreException failure) {
        PendingRetry retry = retriesByClaimId.get(claim.id());
        if (retry != null && failure != null) {
            retry.hasPermanentFailure = !failure.isTransient();
            long delayNanos = BACKOFF.after(++retry.failureCount).toNanos();
            retry.dueNanos = Nanos.earlier(retry.dueNanos, scheduler.nanoTime() + delayNanos);
        }
    }

    /** Records that a call succeeded. Returns true if it was the first release of an in-doubt claim. */
    boolean markSucceeded(Kind kind, Claim claim) {
        if (isEmpty) {
            return false;
        }
        synchronized (this) {
            PendingRetry retry = retriesByClaimId.get(claim.id());
            if (retry == null || (kind == Kind.DOWNGRADE && retry.kind != Kind.DOWNGRADE)) {
                return false;
            }
            remove(retry);
            sendNextDue(0);
            sendNextDue(0);
            return retry.kind == Kind.IN_DOUBT_RELEASE;
        }
    }

    /** Returns whether a retry for this lock name is pending, which suggests that calls for the name hang. */
    boolean containsName(String name) {
        if (isEmpty) {
            return false;
        }
        synchronized (this) {
            return retryCountByName.containsKey(name);
        }
    }

    synchronized int size() {
        return retriesByClaimId.size();
    }

    /** Counts the retries whose last failure was not permanent. */
    synchronized int countRetryable() {
        return (int) retriesByClaimId.values().stream()
                .filter(retry -> !retry.hasPermanentFailure)
                .count();
    }

    /** Makes every retry due, and sends the first. */
    synchronized void retryAllNow() {
        long nowNanos = scheduler.nanoTime();
        retriesByClaimId.values().forEach(retry -> retry.dueNanos = nowNanos);
        sendNextDue(0);
    }

    /** Rebuilds all other state from {@link #retriesByClaimId}, after an {@link Error}. */
    synchronized void reset() {
        queues.forEach(Set::clear);
        retryCountByName.clear();
        for (PendingRetry retry : retriesByClaimId.values()) {
            retry.lastCall = null;
            addToIndexes(retry);
        }
    }

    /** Stops retrying. The claims that are left expire in the store. */
    synchronized void close() {
        closed = true;
    }

    private void onTick() {
        long nowNanos = scheduler.nanoTime();
        retriesByClaimId.values().stream()
                .filter(retry -> nowNanos - retry.deadlineNanos > 0)
                .toList()
                .forEach(this::remove);
        nextQueueIndex = sendNextDue(nextQueueIndex);
        if (!closed && !retriesByClaimId.isEmpty()) {
            timer.scheduleNoLaterThan(nowNanos + TICK_NANOS);
        }
    }

    /** Sends the first due retry, searching the queues from {@code startIndex}. Returns the index after that retry's queue. */
    private int sendNextDue(int startIndex) {
        if (closed || hasBacklog.getAsBoolean()) {
            return startIndex;
        }
        long nowNanos = scheduler.nanoTime();
        for (int i = startIndex; i < startIndex + queues.size(); i++) {
            for (PendingRetry retry : queues.get(i % queues.size())) {
                if (nowNanos - retry.dueNanos >= 0 && (retry.lastCall == null || !retry.lastCall.isQueued())) {
                    send(retry, nowNanos);
                    return (i + 1) % queues.size();
                }
            }
        }
        return startIndex;
    }

    private void send(PendingRetry retry, long nowNanos) {
        getQueue(retry).remove(retry);
        // If this call hangs, a second one is sent beside it after MAX_DELAY.
        retry.dueNanos = nowNanos + MAX_DELAY.toNanos();
        retry.lastCall = callFactory.apply(retry.kind, retry.claim);
        retry.lastCall.submit();
        getQueue(retry).add(retry);
    }

    private void addToIndexes(PendingRetry retry) {
        getQueue(retry).add(retry);
        retryCountByName.merge(retry.claim.name(), 1, Integer::sum);
        timer.scheduleNoLaterThan(scheduler.nanoTime() + TICK_NANOS);
    }

    private void remove(PendingRetry retry) {
        getQueue(retry).remove(retry);
        if (retry.lastCall != null) {
            retry.lastCall.withdraw();
        }
        retriesByClaimId.remove(retry.claim.id());
        retryCountByName.computeIfPresent(retry.claim.name(), (_, count) -> count == 1 ? null : count - 1);
        isEmpty = retriesByClaimId.isEmpty();
    }

    @SuppressWarnings("EnumOrdinal") // The round-robin needs an index.
    private Set<PendingRetry> getQueue(PendingRetry retry) {
        return queues.get(retry.getPriority().ordinal());
    }
}
