package dev.holdfast.internal.migration;

import dev.holdfast.internal.util.ReservedNames;
import dev.holdfast.spi.StoreException;
import java.util.List;

/**
 * Selects the tokens of a {@link DualWriteStore}: the old store's before the cut-over, and the new store's plus the
 * offset after it.
 */
final class TokenSelector {
    private final TokenOffset offset;

    private volatile boolean published;
    /** The shift mark once this client has seen the cut-over, or else zero. It is never reset. */
    private volatile long activeOffset;

    TokenSelector(TokenOffset offset) {
        this.offset = offset;
    }

    /**
     * Raises the move mark, so that a {@code shift:} client with a lower N is refused: this client would miss its
     * cut-over.
     */
    void publishOffset() {
        if (!published) {
            offset.raiseMark(ReservedNames.MOVE_MARK);
            published = true;
        }
    }

    /**
     * Returns the offset in effect, or zero before the cut-over. Call it while the claim holds in both stores: any
     * earlier {@code shift:} holder has then raised the mark, and any later one must wait for this claim.
     */
    long readActiveOffset() {
        if (activeOffset == 0) {
            long shiftMark = offset.readShiftMark();
            if (shiftMark < offset.value()) {
                return 0;
            }
            activeOffset = shiftMark;
        }
        return activeOffset;
    }

    /** Before the cut-over it also verifies that the offset is large enough for tokens to rise afterwards. */
    long selectToken(long oldToken, long newToken, long offsetInEffect) {
        if (offsetInEffect != 0) {
            return TokenOffset.add(newToken, offsetInEffect);
        }
        if (TokenOffset.add(newToken, offset.value()) <= oldToken) {
            throw StoreException.permanentFailure(
                    "The URL's N of %d is too small: the new store's token %d plus N is not above the old store's %d."
                                    .formatted(offset.value(), newToken, oldToken)
                            + " Take N from holdfast move plan",
                    null);
        }
        return oldToken;
    }

    List<String> findWarnings() {
        long shiftMark = offset.readShiftMark();
        long highestMark = Math.max(shiftMark, offset.readMoveMark());
        if (offset.value() < highestMark) {
            return List.of(offset.formatTooLowMessage(highestMark) + ".");
        } else if (shiftMark != 0 && shiftMark < offset.value()) {
            return List.of(
                    ("The new store has been shifted by %d, but the URL's N is %d. Unless that was an earlier move,"
                                    + " this client misses the cut-over, and fences refuse it: use the store's N.")
                            .formatted(shiftMark, offset.value()));
        }
        return List.of();
    }

    boolean hasCutOver() {
        return readActiveOffset() != 0;
    }
}
