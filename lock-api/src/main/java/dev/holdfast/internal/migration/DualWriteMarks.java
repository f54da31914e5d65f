package dev.holdfast.internal.migration;

import dev.holdfast.internal.util.ReservedNames;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import java.time.Duration;

/**
 * The marks of a {@link DualWriteStore}. A job's mark is the maximum of both stores, with the new store's time. The old
 * store's other marks concern its own tokens, and are ignored.
 *
 * @param copyOnRead whether {@link #read} copies a higher value from the old store to the new one
 */
record DualWriteMarks(
        BatchingDelegate oldStore, Marks oldMarks, BatchingDelegate newStore, Marks newMarks, boolean copyOnRead)
        implements Marks {
    /** A read does not return the expiry, so a copy is kept for longer than a job's maximum gap. */
    private static final Duration COPY_RETENTION = Duration.ofDays(368);

    @Override
    public Mark read(String key) {
        long oldValue = ReservedNames.isJobMark(key)
                ? oldStore.call(() -> oldMarks.read(key)).value()
                : 0;
        Mark mark = newStore.call(() -> newMarks.read(key));
        if (oldValue > mark.value() && copyOnRead) {
            // A client of only the old store raised it, and shift: clients will read only the new store.
            newStore.call(() -> newMarks.raise(key, oldValue, COPY_RETENTION));
        }
        return Mark.of(Math.max(oldValue, mark.value()), mark.storeTime());
    }

    /**
     * Raises the new store first. Otherwise a reader could copy {@code value} there, and it would look like another
     * client's start.
     */
    @Override
    public Mark raise(String key, long value, Duration retention) {
        Mark mark = newStore.call(() -> newMarks.raise(key, value, retention));
        long oldValue = ReservedNames.isJobMark(key)
                ? oldStore.call(() -> oldMarks.raise(key, value, retention)).value()
                : 0;
        return Mark.of(Math.max(oldValue, mark.value()), mark.storeTime());
    }
}
