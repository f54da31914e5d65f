package dev.holdfast.internal.dispatch;

import dev.holdfast.internal.concurrent.CoalescingTimer;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.util.Nanos;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Admission control and batching for one operation on one partition.
 *
 * <p>A caller that finds capacity calls the store on its own thread. Calls that arrive meanwhile are queued, and a worker
 * sends them, in one batch if the limits allow. So a lone caller waits for no batch, and many callers make few store calls.
 *
 * <p>Invariants, which together keep a name that hangs from delaying the others (rule 11.1):
 *
 * <ul>
 *   <li>At most {@code softLimit} batches are in flight and not stalled, and at most {@code hardLimit} in all.
 *   <li>A name is in at most {@link ConcurrencyLimits#MAX_BATCHES_PER_NAME} batches, except for hedged requests.
 *   <li>{@link #readyNames} has the names that have a queued call and may send it. They are served round-robin.
 * </ul>
 *
 * <p>This queue's monitor guards all its state. Listeners and the store are called outside it.
 */
final class CallQueue<Q, R> {

    /** The calls for one lock name. It is removed when it has none queued or in flight. */
    private final class NameQueue {
        final String name;
        final Set<Call<Q, R>> queuedCalls = new LinkedHashSet<>(2);
        int inFlightCount;
        /** The last batch that included this name, while it is in flight. */
        @Nullable
        Batch latestBatch;

        NameQueue(String name) {
            this.name = name;
        }

        /** If the latest batch got a response, the older ones are lost requests, and no sign that the name hangs. */
        boolean hasCapacity() {
            return inFlightCount < ConcurrencyLimits.MAX_BATCHES_PER_NAME || latestBatch == null;
        }
    }

    /** One store call. */
    private final class Batch {
        final List<Call<Q, R>> calls = new ArrayList<>(1);
        final List<NameQueue> names = new ArrayList<>(1);
        final long sentNanos;
        long hedgeDelayNanos = Nanos.FOREVER;
        boolean hasResponse;

        Batch(long sentNanos) {
            this.sentNanos = sentNanos;
        }

        void addName(NameQueue name) {
            names.add(name);
            name.inFlightCount++;
            name.latestBatch = this;
        }

        void addCall(Call<Q, R> call) {
            hedgeDelayNanos = Math.min(hedgeDelayNanos, getHedgeDelayNanos(call));
            calls.add(call);
        }
    }

    private final ConcurrencyLimits limits;
    private final Operation<Q, R> operation;
    private final Scheduler scheduler;
    private final CoalescingTimer stallTimer;
    private final Map<String, NameQueue> queuesByName = new HashMap<>();
    private final SequencedSet<NameQueue> readyNames = new LinkedHashSet<>();
    /** The batches in flight that are not known to have stalled. */
    private final Deque<Batch> activeBatches = new ArrayDeque<>();

    private int inFlightCount;
    private boolean isWorkerStarting;
    private long lastResponseNanos;

    CallQueue(ConcurrencyLimits limits, Operation<Q, R> operation, Scheduler scheduler) {
        this.limits = limits;
        this.operation = operation;
        this.scheduler = scheduler;
        stallTimer = new CoalescingTimer(scheduler, this, this::startWorkerIfNeeded);
        lastResponseNanos = scheduler.nanoTime();
    }

    /** For a call that is queued already, this only checks again whether it may be sent. */
    synchronized void submit(Call<Q, R> call) {
        assert !Thread.currentThread().isVirtual() : "A virtual thread must not enter a call queue's monitor";
        long nowNanos = scheduler.nanoTime();
        NameQueue name = getNameQueue(call.name);
        if (name.queuedCalls.add(call)) {
            call.submittedNanos = nowNanos;
        }
        call.queued = true;
        Batch latest = name.latestBatch;
        if (name.hasCapacity() || (latest != null && nowNanos - latest.sentNanos > getHedgeDelayNanos(call))) {
            readyNames.add(name);
        }
        startWorkerIfNeeded();
    }

    void runOrSubmit(Call<Q, R> call) {
        Batch batch;
        synchronized (this) {
            long nowNanos = scheduler.nanoTime();
            NameQueue name = getNameQueue(call.name);
            boolean isFirstInLine = readyNames.isEmpty() && name.queuedCalls.isEmpty();
            if (!scheduler.mayCallStore() || !isFirstInLine || !name.hasCapacity() || !hasCapacity(nowNanos)) {
                submit(call);
                return;
            }
            batch = beginBatch(nowNanos);
            batch.addName(name);
            batch.addCall(call);
        }
        send(batch);
        synchronized (this) {
            endBatch(batch);
            startWorkerIfNeeded();
        }
    }

    synchronized boolean withdraw(Call<Q, R> call) {
        NameQueue name = queuesByName.get(call.name);
        call.queued = false;
        if (name == null || !name.queuedCalls.remove(call)) {
            return false;
        }
        updateReadySet(name);
        return true;
    }

    synchronized boolean wasDelayedByBacklog(Call<Q, R> call) {
        return call.delayedByBacklog || (call.queued && lastResponseNanos - call.submittedNanos > 0);
    }

    synchronized boolean hasBacklog() {
        return readyNames.size() > limits.softLimit();
    }

    private NameQueue getNameQueue(String name) {
        return queuesByName.computeIfAbsent(name, NameQueue::new);
    }

    private long getHedgeDelayNanos(Call<Q, R> call) {
        return operation.hedgeDelayNanos().applyAsLong(call.request);
    }

    private void updateReadySet(NameQueue name) {
        if (name.queuedCalls.isEmpty()) {
            readyNames.remove(name);
            if (name.inFlightCount == 0) {
                queuesByName.remove(name.name, name);
            }
        } else if (name.hasCapacity()) {
            readyNames.add(name);
        }
    }

    private boolean hasCapacity(long nowNanos) {
        if (activeBatches.size() >= limits.softLimit() && nowNanos - findNextStallNanos() >= 0) {
            activeBatches.removeIf(batch -> nowNanos - computeStallNanos(batch) >= 0);
        }
        return activeBatches.size() < limits.softLimit() && inFlightCount < limits.hardLimit();
    }

    private long findNextStallNanos() {
        long nextNanos = computeStallNanos(activeBatches.getFirst());
        for (Batch batch : activeBatches) {
            nextNanos = Nanos.earlier(nextNanos, computeStallNanos(batch));
        }
        return nextNanos;
    }

    /**
     * Returns when {@code batch} counts as stalled. From {@code hardLimit / 2} batches in flight, that takes three hedge
     * delays. Renewals then need most of a lease to reach {@code hardLimit}, so a short outage cannot exhaust it (rule 6.6).
     */
    private long computeStallNanos(Batch batch) {
        boolean isNearHardLimit = inFlightCount >= limits.hardLimit() / 2;
        return batch.sentNanos + (isNearHardLimit ? 3 * batch.hedgeDelayNanos : limits.stallThresholdNanos());
    }

    /** Workers start one at a time. Each starts the next if it leaves calls queued. */
    private void startWorkerIfNeeded() {
        if (readyNames.isEmpty() || isWorkerStarting) {
            return;
        }
        if (hasCapacity(scheduler.nanoTime())) {
            scheduler.execute(Scheduler.ExecutorKind.WORKER, this::runWorker);
            isWorkerStarting = true;
        } else if (activeBatches.size() >= limits.softLimit()) {
            stallTimer.scheduleNoLaterThan(findNextStallNanos());
        }
    }

    private void runWorker() {
        for (Batch batch = pollBatch(null); batch != null; batch = pollBatch(batch)) {
            send(batch);
        }
    }

    /** Ends the worker's previous batch, which is null for a new worker, and returns its next one, if any. */
    private synchronized @Nullable Batch pollBatch(@Nullable Batch previous) {
        if (previous == null) {
            isWorkerStarting = false;
        } else {
            endBatch(previous);
        }
        long nowNanos = scheduler.nanoTime();
        Batch batch = null;
        if (!readyNames.isEmpty() && hasCapacity(nowNanos)) {
            batch = beginBatch(nowNanos);
            fillBatch(batch);
        }
        startWorkerIfNeeded();
        return batch;
    }

    private Batch beginBatch(long nowNanos) {
        Batch batch = new Batch(nowNanos);
        activeBatches.add(batch);
        inFlightCount++;
        return batch;
    }

    private void fillBatch(Batch batch) {
        int maxNames = limits.maxNamesPerBatch().applyAsInt(readyNames.size());
        while (batch.names.size() < maxNames && batch.calls.size() < limits.maxBatchSize()) {
            NameQueue name = readyNames.removeFirst();
            batch.addName(name);
            Iterator<Call<Q, R>> calls = name.queuedCalls.iterator();
            while (calls.hasNext() && batch.calls.size() < limits.maxBatchSize()) {
                Call<Q, R> call = calls.next();
                calls.remove();
                call.delayedByBacklog = wasDelayedByBacklog(call);
                call.queued = false;
                batch.addCall(call);
            }
            updateReadySet(name);
        }
    }

    private void send(Batch batch) {
        List<Q> requests = new ArrayList<>(batch.calls.size());
        for (Call<Q, R> call : batch.calls) {
            requests.add(call.request);
        }
        List<R> responses = operation.sendBatch().apply(requests);
        for (int i = 0; i < requests.size(); i++) {
            batch.hasResponse |= !operation.isFailure().test(responses.get(i));
            batch.calls.get(i).listener.onResponse(responses.get(i), batch.sentNanos);
        }
    }

    private void endBatch(Batch batch) {
        inFlightCount--;
        activeBatches.remove(batch);
        if (batch.hasResponse) {
            lastResponseNanos = scheduler.nanoTime();
        }
        for (NameQueue name : batch.names) {
            name.inFlightCount--;
            if (batch.equals(name.latestBatch)) {
                name.latestBatch = null;
            }
        }
        batch.names.forEach(this::updateReadySet);
    }
}
