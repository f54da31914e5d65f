package dev.holdfast.internal.dispatch;

import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The only path from a client to its store. It routes each call to the {@link Partition} that serves the lock name. Only
 * {@link #callDirectly} may be used on a virtual thread.
 */
public final class StoreDispatcher {
    /** Any further partitions share the queues of the default partition. */
    private static final int MAX_PARTITIONS = 1_024;

    private final LockStore store;
    private final TimeLimitedStore timeLimitedStore;
    private final Scheduler scheduler;
    private final long leaseNanos;
    private final long timeoutNanos;
    private final Map<String, Partition> partitions = new ConcurrentHashMap<>();

    public StoreDispatcher(LockStore store, Scheduler scheduler, Duration lease, Duration timeout) {
        this.store = store;
        this.scheduler = scheduler;
        leaseNanos = lease.toNanos();
        timeoutNanos = timeout.toNanos();
        timeLimitedStore = new TimeLimitedStore(store, scheduler, timeout);
    }

    /** Returns how long one store call may take. */
    public long getTimeoutNanos() {
        return timeoutNanos;
    }

    /** Prepares a claim. If it fails but may have reached the store, it is released in the background. */
    public Call<Claim, ClaimStatus> prepareClaim(Claim claim, Call.Listener<ClaimStatus> listener) {
        return getPartition(claim.name()).prepareClaim(claim, listener);
    }

    /** Prepares a release. If it fails, it is retried in the background until it succeeds (rule 7.2). */
    public Call<Claim, ReleaseStatus> prepareRelease(Claim claim, Call.Listener<ReleaseStatus> listener) {
        return getPartition(claim.name()).prepareRelease(claim, listener);
    }

    /** Prepares an extra retry of a release that is pending in the background, for a waiter that needs its result. */
    public Call<Claim, ReleaseStatus> prepareAwaitedRetry(Claim claim, Call.Listener<ReleaseStatus> listener) {
        return getPartition(claim.name()).prepareAwaitedRetry(claim, listener);
    }

    /** Prepares a downgrade, whose response is its failure, if any. A failed one is retried in the background. */
    public Call<Claim, Optional<StoreException>> prepareDowngrade(
            Claim claim, Call.Listener<Optional<StoreException>> listener) {
        return getPartition(claim.name()).prepareDowngrade(claim, listener);
    }

    /** Prepares an inspection. Those that are queued together for one name share a store call. */
    public Call<String, InspectResponse> prepareInspection(String name, Call.Listener<InspectResponse> listener) {
        return getPartition(name).prepareInspection(name, listener);
    }

    /**
     * Submits a renewal, unless one is queued already, and returns it.
     *
     * @param unconfirmed the claim's previous renewal, if that has failed or has no response yet
     */
    public Call<Claim, ClaimStatus> submitRenewal(
            Claim claim, @Nullable Call<Claim, ClaimStatus> unconfirmed, Call.Listener<ClaimStatus> listener) {
        return getPartition(claim.name()).getRenewalQueue().submit(claim, unconfirmed, listener);
    }

    /**
     * Releases, in the background, a claim that may be in the store or still on its way there.
     *
     * @param failure why the claim is in doubt, if a call failed; nothing is released if that call was certainly not sent
     */
    public void releaseInDoubt(Claim claim, @Nullable StoreException failure) {
        getPartition(claim.name()).releaseInDoubt(claim, failure);
    }

    /** Makes an operator's or a job's call, which bypasses the queues. It returns or throws {@link StoreException} within the timeout. */
    public <T> T callDirectly(Function<LockStore, T> operation) {
        return timeLimitedStore.call(operation);
    }

    public StoreException newTimeoutException() {
        return timeLimitedStore.newTimeoutException();
    }

    private Partition getPartition(String name) {
        String key;
        try {
            key = String.valueOf(store.partition(name));
        } catch (RuntimeException _) {
            // Callers hold monitors, so this must not throw. The store call will meet the same problem and report it.
            key = "";
        }
        Partition partition = partitions.get(key);
        return partition != null
                ? partition
                : partitions.computeIfAbsent(
                        partitions.size() < MAX_PARTITIONS ? key : "",
                        _ -> new Partition(
                                timeLimitedStore.withOwnThreadLimits(),
                                scheduler,
                                leaseNanos,
                                store.callsBeforeBatching()));
    }

    /** Counts the calls that are being retried in the background. */
    public int countPendingRetries() {
        return streamRetryQueues().mapToInt(RetryQueue::size).sum();
    }

    /** Counts the pending retries whose last failure was not permanent. */
    public int countRetryable() {
        return streamRetryQueues().mapToInt(RetryQueue::countRetryable).sum();
    }

    /** Makes every pending retry due, whatever its backoff. */
    public void retryAllNow() {
        streamRetryQueues().forEach(RetryQueue::retryAllNow);
    }

    private Stream<RetryQueue> streamRetryQueues() {
        return partitions.values().stream().map(partition -> partition.retryQueue);
    }

    /** Replaces the call queues, whose counters an {@link Error} may have corrupted. Pending retries are kept. */
    public void reset() {
        partitions.values().forEach(Partition::reset);
    }

    /** Closes the store. Queued calls then fail. */
    public void close() {
        streamRetryQueues().forEach(RetryQueue::close);
        timeLimitedStore.close();
    }
}
