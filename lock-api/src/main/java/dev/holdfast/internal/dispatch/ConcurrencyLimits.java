package dev.holdfast.internal.dispatch;

import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;

/**
 * The limits of one {@link CallQueue}. {@code docs/options.md} states them for users.
 *
 * @param softLimit how many batches may be in flight, not counting those that have stalled
 * @param hardLimit how many batches may be in flight in all
 * @param maxBatchSize how many requests one batch may carry
 * @param maxNamesPerBatch maps the number of ready names to the number that one batch takes
 * @param stallThresholdNanos the age at which a batch in flight counts as stalled
 */
record ConcurrencyLimits(
        int softLimit, int hardLimit, int maxBatchSize, IntUnaryOperator maxNamesPerBatch, long stallThresholdNanos) {
    /** A name that hangs can occupy only this many store calls, and so connections. */
    static final int MAX_BATCHES_PER_NAME = 4;

    private static final int MAX_BATCH_SIZE = 500;
    private static final long DEFAULT_STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** Batching keeps few calls in flight, so a stalled one soon delays every caller. */
    private static final long BATCHED_STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    private static final long RENEWAL_RETRY_STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final IntUnaryOperator ALL_NAMES = IntUnaryOperator.identity();

    /** For single calls that a user is waiting for. */
    static final ConcurrencyLimits UNBATCHED = new ConcurrencyLimits(32, 128, 1, ALL_NAMES, DEFAULT_STALL_NANOS);

    /** For calls that must leave most of the store's connections to others. */
    static final ConcurrencyLimits BACKGROUND = new ConcurrencyLimits(4, 32, 1, ALL_NAMES, DEFAULT_STALL_NANOS);

    /** One inspection of a name serves every request for that name that was queued before it began. */
    static final ConcurrencyLimits INSPECTIONS = new ConcurrencyLimits(
            BACKGROUND.softLimit, BACKGROUND.hardLimit, MAX_BATCH_SIZE, _ -> 1, DEFAULT_STALL_NANOS);

    static ConcurrencyLimits forBatches(int softLimit) {
        return new ConcurrencyLimits(softLimit, UNBATCHED.hardLimit, MAX_BATCH_SIZE, ALL_NAMES, BATCHED_STALL_NANOS);
    }

    static ConcurrencyLimits forRenewals(long leaseNanos) {
        return new ConcurrencyLimits(2, 32, MAX_BATCH_SIZE, ALL_NAMES, Math.min(DEFAULT_STALL_NANOS, leaseNanos / 16));
    }

    /** Each batch takes an eighth of the names, which isolates one name that hangs among 500 in three rounds. */
    static ConcurrencyLimits forRenewalRetries(long leaseNanos) {
        return new ConcurrencyLimits(
                4,
                64,
                MAX_BATCH_SIZE,
                readyCount -> Math.ceilDiv(readyCount, 8),
                Math.min(RENEWAL_RETRY_STALL_NANOS, leaseNanos / 16));
    }
}
