package dev.holdfast.tck.internal.support;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;

/** Helpers for {@link Hold}. */
public final class Holds {
    private Holds() {}

    public static void closeIgnoringLoss(Hold hold) {
        try {
            hold.close();
        } catch (LockLostException _) {
            // A lost hold is released too.
        }
    }
}
