package dev.holdfast.internal.lock;

import dev.holdfast.spi.Backoff;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * What one store response promises about a claim, on the local monotonic clock.
 *
 * @param startNanos when the call began, since the store may have acted at any time after that
 * @param lengthNanos how long the response is valid for
 */
record Lease(long startNanos, long lengthNanos) {
    private static final long MAX_POLL_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final Duration MIN_RETRY_DELAY = Duration.ofMillis(5);

    /** The last tenth is a margin for clock drift, and for notifying the holder in time (rule 6.3). */
    long getDeadlineNanos() {
        return startNanos + lengthNanos - lengthNanos / 10;
    }

    /**
     * Returns whether enough is left to give a grant to the user without renewing it first. If this lease is from a call
     * after {@code grantNanos}, the store is slow and no renewal will leave more, so a twentieth is enough.
     */
    boolean hasMinimumValidity(long nowNanos, long grantNanos) {
        return getDeadlineNanos() - nowNanos >= (startNanos - grantNanos >= 0 ? lengthNanos / 20 : lengthNanos / 3);
    }

    /**
     * Returns when to renew a held claim: normally after a third of the lease. A lease that is as short as the hold's limit
     * ends only a little before that limit. It is renewed as soon as one renewal covers the gap, and from then on no outage
     * can end the hold early (rule 6.7).
     */
    long computeRenewalNanos(long limitNanos, long limitEndNanos) {
        long gapNanos = limitEndNanos - getDeadlineNanos();
        boolean isNearlyCovered = limitNanos <= lengthNanos + lengthNanos / 100 && gapNanos > 0;
        return isNearlyCovered ? startNanos + Math.min(gapNanos, lengthNanos / 8) : alignToBatchWindow(lengthNanos / 3);
    }

    /** Returns when to renew a waiting claim: at least once a second, in case a push was lost (rule 3.6). */
    long computePollNanos() {
        return alignToBatchWindow(Math.min(lengthNanos / 3, MAX_POLL_INTERVAL_NANOS));
    }

    /** Returns how long to wait for a renewal's response before sending another: less near the deadline (rule 6.6). */
    long computeHedgeDelayNanos(long nowNanos) {
        long maxDelayNanos = Math.min(lengthNanos / 8, MAX_POLL_INTERVAL_NANOS);
        long remainingNanos = getDeadlineNanos() - nowNanos;
        return remainingNanos < 0
                ? maxDelayNanos
                : Math.min(maxDelayNanos, Math.max(remainingNanos / 3, lengthNanos / 30));
    }

    long computeRetryDelayNanos(int failureCount, long nowNanos) {
        return Backoff.between(MIN_RETRY_DELAY, Duration.ofNanos(computeHedgeDelayNanos(nowNanos) / 2))
                .after(failureCount)
                .toNanos();
    }

    /** Rounds down by up to an eighth of the interval, so that claims made at about the same time share a batch. */
    private long alignToBatchWindow(long intervalNanos) {
        return (startNanos + intervalNanos) & -Long.highestOneBit(Math.max(intervalNanos / 8, 1));
    }
}
