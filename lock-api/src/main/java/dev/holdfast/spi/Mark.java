package dev.holdfast.spi;

import java.time.Instant;
import java.util.Objects;

/** The value of one of a store's {@link Marks}, and the store's time. */
public final class Mark {
    private final long value;
    private final Instant storeTime;

    private Mark(long value, Instant storeTime) {
        this.value = value;
        this.storeTime = Objects.requireNonNull(storeTime, "storeTime");
    }

    /**
     * Creates a result.
     *
     * @param value zero if there is no such mark, or it has expired
     * @param storeTime the store's own wall clock at some moment during the call, to a millisecond or better
     */
    public static Mark of(long value, Instant storeTime) {
        return new Mark(value, storeTime);
    }

    /** Returns the mark's value, or zero if there is none. */
    public long value() {
        return value;
    }

    /** Returns the store's time during the call. */
    public Instant storeTime() {
        return storeTime;
    }

    @Override
    public String toString() {
        return "Mark[" + value + " at " + storeTime + "]";
    }
}
