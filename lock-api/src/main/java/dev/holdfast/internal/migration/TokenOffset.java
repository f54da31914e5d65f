package dev.holdfast.internal.migration;

import dev.holdfast.internal.util.ReservedNames;
import dev.holdfast.internal.util.Tokens;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreException;
import java.time.Duration;

/** The N of a URL, and the new store's marks, through which clients check that they agree on it. */
record TokenOffset(long value, Marks marks) {

    /** Closes {@code store} and throws if it has no marks. */
    static TokenOffset of(LockStore store, long value) {
        return new TokenOffset(value, store.marks().orElseThrow(() -> {
            store.close();
            return StoreException.permanentFailure(
                    "The store after move:N: or shift:N: must keep marks, and this backend keeps none", null);
        }));
    }

    /** Returns the N that the store's tokens have been shifted by, or zero before the cut-over. */
    long readShiftMark() {
        return marks.read(ReservedNames.SHIFT_MARK).value();
    }

    /** Returns the largest N with which a {@code move:} client has made a claim. */
    long readMoveMark() {
        return marks.read(ReservedNames.MOVE_MARK).value();
    }

    /** Raises the move mark or the shift mark to N, and returns its previous value. */
    long raiseMark(String key) {
        return marks.raise(key, value, Marks.FOREVER).value();
    }

    /** Explains that fences would reject this client's tokens, since others use the larger {@code storedOffset}. */
    String formatTooLowMessage(long storedOffset) {
        return "The URL's N is %d, but this store has been used with %d, so its tokens would be too low. Use that N"
                .formatted(value, storedOffset);
    }

    static long add(long token, long offset) {
        if (token >= Tokens.LIMIT - offset) {
            throw StoreException.permanentFailure(
                    "The store's token %d plus the URL's N of %d would overflow: the sum must be below 2^55"
                            .formatted(token, offset),
                    null);
        }
        return token + offset;
    }

    /** Hides the shift mark, which {@code LockAdmin.check} would report as a missing {@code shift:} prefix. */
    Marks marksWithoutShiftMark() {
        return new Marks() {
            @Override
            public Mark read(String key) {
                Mark mark = marks.read(key);
                return key.equals(ReservedNames.SHIFT_MARK) ? Mark.of(0, mark.storeTime()) : mark;
            }

            @Override
            public Mark raise(String key, long newValue, Duration retention) {
                return marks.raise(key, newValue, retention);
            }
        };
    }
}
