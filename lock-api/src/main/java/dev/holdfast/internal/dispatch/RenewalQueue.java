package dev.holdfast.internal.dispatch;

import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import org.jspecify.annotations.Nullable;

/**
 * Renews claims in batches. A claim whose last renewal failed, or has no response yet, goes into a separate and smaller
 * batch, so that a name that hangs soon fails alone (rule 11.1).
 */
final class RenewalQueue {
    private final CallQueue<Claim, ClaimStatus> firstTries;
    private final CallQueue<Claim, ClaimStatus> retries;

    RenewalQueue(TimeLimitedStore store, Scheduler scheduler, long leaseNanos) {
        Operation<Claim, ClaimStatus> renew = new Operation<>(
                store::renew,
                status -> status.state() == ClaimStatus.State.FAILED,
                claim -> claim.lease().toNanos() / 32);
        firstTries = new CallQueue<>(ConcurrencyLimits.forRenewals(leaseNanos), renew, scheduler);
        retries = new CallQueue<>(ConcurrencyLimits.forRenewalRetries(leaseNanos), renew, scheduler);
    }

    /** See {@link StoreDispatcher#submitRenewal}. */
    Call<Claim, ClaimStatus> submit(
            Claim claim, @Nullable Call<Claim, ClaimStatus> unconfirmed, Call.Listener<ClaimStatus> listener) {
        Call<Claim, ClaimStatus> call;
        if (unconfirmed != null && unconfirmed.isQueued() && ownsCall(unconfirmed)) {
            call = unconfirmed;
        } else {
            // A call that is still queued elsewhere belongs to a partition that no longer serves the name.
            boolean isRetry = unconfirmed != null && !unconfirmed.withdraw();
            call = new Call<>(isRetry ? retries : firstTries, claim.name(), claim, listener);
        }
        call.submit();
        return call;
    }

    private boolean ownsCall(Call<Claim, ClaimStatus> call) {
        return call.queue.equals(firstTries) || call.queue.equals(retries);
    }
}
