package dev.holdfast.tck.internal.fault;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Counts the calls that the engine makes through a {@link FaultyStore}. Each claim or release of a batch counts once. */
public final class CallRecorder {
    final AtomicInteger claims = new AtomicInteger();
    final AtomicInteger queuedClaims = new AtomicInteger();
    final AtomicInteger renewals = new AtomicInteger();
    final AtomicInteger failures = new AtomicInteger();
    final AtomicInteger sentReleases = new AtomicInteger();
    final AtomicInteger completedReleases = new AtomicInteger();
    private volatile Consumer<Claim> claimListener = _ -> {};

    public int claimCount() {
        return claims.get();
    }

    /** Returns the number of claims whose response was {@code WAITING}. */
    public int queuedCount() {
        return queuedClaims.get();
    }

    /** Returns the number of {@code renew} calls in which no claim failed. */
    public int renewalCount() {
        return renewals.get();
    }

    public int failureCount() {
        return failures.get();
    }

    public int sentReleaseCount() {
        return sentReleases.get();
    }

    public int completedReleaseCount() {
        return completedReleases.get();
    }

    /** Passes each claim to {@code listener} before it is sent. */
    public void onClaim(Consumer<Claim> listener) {
        claimListener = listener;
    }

    void recordRequest(Claim claim) {
        claims.incrementAndGet();
        claimListener.accept(claim);
    }

    ClaimStatus recordResponse(ClaimStatus status) {
        if (status.state() == ClaimStatus.State.WAITING) {
            queuedClaims.incrementAndGet();
        } else if (status.state() == ClaimStatus.State.FAILED) {
            failures.incrementAndGet();
        }
        return status;
    }
}
