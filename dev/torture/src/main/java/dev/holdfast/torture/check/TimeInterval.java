package dev.holdfast.torture.check;

import java.util.Comparator;
import java.util.List;

/** An interval of {@link System#nanoTime()}. */
public record TimeInterval(long startNanos, long endNanos) {

    /** Returns the length of the intersection of this interval with the union of {@code others}. */
    public long getCoveredNanos(List<TimeInterval> others) {
        long coveredNanos = 0;
        long cursorNanos = startNanos;
        for (TimeInterval other : others.stream()
                .sorted(Comparator.comparingLong(TimeInterval::startNanos))
                .toList()) {
            long overlapStart = Math.max(other.startNanos, cursorNanos);
            long overlapEnd = Math.min(other.endNanos, endNanos);
            if (overlapStart < overlapEnd) {
                coveredNanos += overlapEnd - overlapStart;
                cursorNanos = overlapEnd;
            }
        }
        return coveredNanos;
    }
}
