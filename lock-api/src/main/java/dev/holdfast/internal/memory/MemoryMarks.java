package dev.holdfast.internal.memory;

import dev.holdfast.spi.Mark;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * The marks of one {@code memory:} store, guarded by this monitor. Its time starts at the wall clock's, and is
 * monotonic.
 */
final class MemoryMarks {

    private record Entry(long value, Instant expiry) {}

    private static final Entry ABSENT = new Entry(0, Instant.MIN);

    private final LongSupplier nanoClock;
    private final long startNanos;
    private final Instant startTime = Instant.now();
    private final Map<MemoryServer.Key, Entry> entries = new HashMap<>();
    private int sweepThreshold;

    MemoryMarks(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        startNanos = nanoClock.getAsLong();
    }

    synchronized Mark read(MemoryServer.Key key) {
        Instant now = startTime.plusNanos(nanoClock.getAsLong() - startNanos);
        Entry entry = entries.getOrDefault(key, ABSENT);
        return Mark.of(entry.expiry.isAfter(now) ? entry.value : 0, now);
    }

    synchronized Mark raise(MemoryServer.Key key, long value, Duration retention) {
        Mark previous = read(key);
        Instant requestedExpiry = previous.storeTime().plus(retention);
        Instant currentExpiry = entries.getOrDefault(key, ABSENT).expiry;
        entries.put(
                key,
                new Entry(
                        Math.max(value, previous.value()),
                        requestedExpiry.isAfter(currentExpiry) ? requestedExpiry : currentExpiry));
        if (entries.size() > sweepThreshold) {
            entries.values().removeIf(entry -> !entry.expiry.isAfter(previous.storeTime()));
            sweepThreshold = 2 * entries.size();
        }
        return previous;
    }
}
