package dev.holdfast.internal.util;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Durations and monotonic clock readings in nanoseconds, clamped so that their sums cannot overflow. */
public final class Nanos {
    /** 73 years: longer than any wait, yet safe to add to a clock reading and compare by subtraction. */
    public static final long FOREVER = Long.MAX_VALUE / 4;

    private Nanos() {}

    /** Converts to nanoseconds, from zero to {@link #FOREVER}. */
    public static long of(Duration duration) {
        return clamp(TimeUnit.NANOSECONDS.convert(duration));
    }

    /** Converts the argument of {@code holdAtMost}. */
    public static long ofHoldLimit(Duration limit) {
        if (limit.isNegative() || limit.isZero()) {
            throw new IllegalArgumentException("A hold's limit must be positive, but is " + limit);
        }
        return of(limit);
    }

    public static long clamp(long nanos) {
        return Math.clamp(nanos, 0, FOREVER);
    }

    /** Returns the earlier of two clock readings. */
    public static long earlier(long firstNanos, long secondNanos) {
        return firstNanos - secondNanos < 0 ? firstNanos : secondNanos;
    }
}
