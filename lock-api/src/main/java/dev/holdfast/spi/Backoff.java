package dev.holdfast.spi;

import dev.holdfast.internal.util.Nanos;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Exponential backoff with jitter. Immutable: the caller counts its own failures. */
public final class Backoff {
    private final long initialDelayNanos;
    private final long maxDelayNanos;

    private Backoff(long initialDelayNanos, long maxDelayNanos) {
        this.initialDelayNanos = initialDelayNanos;
        this.maxDelayNanos = maxDelayNanos;
    }

    /** Returns a backoff that starts at {@code initialDelay} and doubles up to {@code maxDelay}. */
    public static Backoff between(Duration initialDelay, Duration maxDelay) {
        return new Backoff(Nanos.of(initialDelay), Nanos.of(maxDelay));
    }

    /**
     * Returns the delay after {@code failureCount} consecutive failures, counted from 1. Jitter shortens it by up to
     * half, so that clients that failed together do not retry together.
     */
    public Duration after(int failureCount) {
        int doublings = Math.clamp(failureCount - 1L, 0, Long.numberOfLeadingZeros(initialDelayNanos) - 1);
        long delayNanos = Math.min(initialDelayNanos << doublings, maxDelayNanos);
        return Duration.ofNanos(delayNanos - ThreadLocalRandom.current().nextLong(delayNanos / 2 + 1));
    }
}
