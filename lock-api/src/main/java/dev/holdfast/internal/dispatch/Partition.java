package dev.holdfast.internal.dispatch;

import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The calls to one partition of a store. Each kind of call has its own {@link CallQueue}, so neither claims nor clean-up
 * can delay a release or a renewal (rule 11.3). A claim, release or downgrade that fails here goes into {@link #retryQueue}.
 */
final class Partition {

    /** The call queues, which a reset replaces together. */
    private final class Queues {
        final CallQueue<Claim, ClaimStatus> singleClaims = newClaimQueue(ConcurrencyLimits.UNBATCHED);
        final CallQueue<Claim, ClaimStatus> batchedClaims =
                batchLimits == null ? singleClaims : newClaimQueue(batchLimits);
        final CallQueue<Claim, ReleaseStatus> singleReleases = newReleaseQueue(ConcurrencyLimits.UNBATCHED, false);
        final CallQueue<Claim, ReleaseStatus> batchedReleases =
                batchLimits == null ? singleReleases : newReleaseQueue(batchLimits, false);
        /** Retries that a waiter needs before it may claim again. */
        final CallQueue<Claim, ReleaseStatus> awaitedRetries = newReleaseQueue(ConcurrencyLimits.UNBATCHED, true);

        final CallQueue<Claim, ReleaseStatus> backgroundRetries = newReleaseQueue(ConcurrencyLimits.BACKGROUND, true);
        final CallQueue<Claim, Optional<StoreException>> downgrades = new CallQueue<>(
                ConcurrencyLimits.UNBATCHED,
                new Operation<>(Partition.this::sendDowngrade, Optional::isPresent),
                scheduler);
        final CallQueue<String, InspectResponse> inspections = new CallQueue<>(
                ConcurrencyLimits.INSPECTIONS,
                new Operation<>(Partition.this::sendInspection, response -> response.failure() != null),
                scheduler);
        final RenewalQueue renewals = new RenewalQueue(store, scheduler, leaseNanos);
        final RenewalQueue inDoubtPolls = new RenewalQueue(store, scheduler, leaseNanos);
    }

    private final TimeLimitedStore store;
    private final Scheduler scheduler;
    private final long leaseNanos;
    /** Null if the store takes no batches. */
    private final @Nullable ConcurrencyLimits batchLimits;

    final RetryQueue retryQueue;
    private final InDoubtClaimMonitor inDoubtMonitor;
    private volatile Queues queues;

    Partition(TimeLimitedStore store, Scheduler scheduler, long leaseNanos, int callsBeforeBatching) {
        this.store = store;
        this.scheduler = scheduler;
        this.leaseNanos = leaseNanos;
        batchLimits = callsBeforeBatching <= ConcurrencyLimits.UNBATCHED.softLimit()
                ? ConcurrencyLimits.forBatches(Math.max(1, callsBeforeBatching))
                : null;
        queues = new Queues();
        retryQueue =
                new RetryQueue(scheduler, this::prepareBackgroundRetry, () -> queues.backgroundRetries.hasBacklog());
        inDoubtMonitor = new InDoubtClaimMonitor(() -> queues.inDoubtPolls, retryQueue, scheduler);
    }

    /** A name with a pending retry is sent alone, since it may be what made its batch fail. */
    Call<Claim, ClaimStatus> prepareClaim(Claim claim, Call.Listener<ClaimStatus> listener) {
        boolean isSuspect = retryQueue.containsName(claim.name());
        return new Call<>(isSuspect ? queues.singleClaims : queues.batchedClaims, claim.name(), claim, listener);
    }

    Call<Claim, ReleaseStatus> prepareRelease(Claim claim, Call.Listener<ReleaseStatus> listener) {
        boolean isSuspect = retryQueue.containsName(claim.name());
        return new Call<>(isSuspect ? queues.singleReleases : queues.batchedReleases, claim.name(), claim, listener);
    }

    Call<Claim, ReleaseStatus> prepareAwaitedRetry(Claim claim, Call.Listener<ReleaseStatus> listener) {
        return new Call<>(queues.awaitedRetries, claim.name(), claim, listener);
    }

    private Call<Claim, ?> prepareBackgroundRetry(RetryQueue.Kind kind, Claim claim) {
        return kind == RetryQueue.Kind.DOWNGRADE
                ? prepareDowngrade(claim, (_, _) -> {})
                : new Call<>(queues.backgroundRetries, claim.name(), claim, (_, _) -> {});
    }

    Call<Claim, Optional<StoreException>> prepareDowngrade(
            Claim claim, Call.Listener<Optional<StoreException>> listener) {
        return new Call<>(queues.downgrades, claim.name(), claim, listener);
    }

    Call<String, InspectResponse> prepareInspection(String name, Call.Listener<InspectResponse> listener) {
        return new Call<>(queues.inspections, name, name, listener);
    }

    RenewalQueue getRenewalQueue() {
        return queues.renewals;
    }

    void releaseInDoubt(Claim claim, @Nullable StoreException failure) {
        if (failure == null || failure.mayHaveTakenEffect()) {
            retryQueue.enqueue(RetryQueue.Kind.IN_DOUBT_RELEASE, claim, failure);
        }
    }

    void reset() {
        queues = new Queues();
        retryQueue.reset();
    }

    private CallQueue<Claim, ClaimStatus> newClaimQueue(ConcurrencyLimits limits) {
        return new CallQueue<>(
                limits,
                new Operation<>(this::sendClaims, status -> status.state() == ClaimStatus.State.FAILED),
                scheduler);
    }

    private CallQueue<Claim, ReleaseStatus> newReleaseQueue(ConcurrencyLimits limits, boolean isRetry) {
        return new CallQueue<>(
                limits,
                new Operation<>(
                        claims -> sendReleases(claims, isRetry),
                        status -> status.failure().isPresent()),
                scheduler);
    }

    private List<ClaimStatus> sendClaims(List<Claim> claims) {
        List<ClaimStatus> statuses = store.claim(claims);
        for (int i = 0; i < claims.size(); i++) {
            ClaimStatus status = statuses.get(i);
            if (status.state() == ClaimStatus.State.FAILED || status.state() == ClaimStatus.State.GONE) {
                releaseInDoubt(claims.get(i), status.failure().orElse(null));
            }
        }
        return statuses;
    }

    private List<ReleaseStatus> sendReleases(List<Claim> claims, boolean isRetry) {
        List<ReleaseStatus> statuses = store.release(claims);
        for (int i = 0; i < claims.size(); i++) {
            Claim claim = claims.get(i);
            StoreException failure = statuses.get(i).failure().orElse(null);
            if (failure != null && isRetry) {
                // This must not add the entry again, since it may have succeeded or timed out meanwhile.
                retryQueue.recordFailure(claim, failure);
            } else if (failure != null) {
                retryQueue.enqueue(RetryQueue.Kind.RELEASE, claim, failure);
            } else if (retryQueue.markSucceeded(RetryQueue.Kind.RELEASE, claim)) {
                inDoubtMonitor.add(claim);
            }
        }
        return statuses;
    }

    private List<Optional<StoreException>> sendDowngrade(List<Claim> singleClaim) {
        Claim claim = singleClaim.getFirst();
        Optional<StoreException> failure = store.downgrade(claim);
        failure.ifPresentOrElse(
                cause -> retryQueue.enqueue(RetryQueue.Kind.DOWNGRADE, claim, cause),
                () -> retryQueue.markSucceeded(RetryQueue.Kind.DOWNGRADE, claim));
        return List.of(failure);
    }

    private List<InspectResponse> sendInspection(List<String> equalNames) {
        return Collections.nCopies(equalNames.size(), store.inspect(equalNames.getFirst()));
    }
}
