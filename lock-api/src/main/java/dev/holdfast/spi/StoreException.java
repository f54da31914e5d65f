package dev.holdfast.spi;

import org.jspecify.annotations.Nullable;

/**
 * A store operation failed, and may or may not have taken effect. Users see its message in a {@link
 * dev.holdfast.LockUnavailableException}, so it names the cause, and neither it nor its cause shows a password.
 */
public final class StoreException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean isTransient;
    private final boolean notSent;

    private StoreException(String message, @Nullable Throwable cause, boolean isTransient, boolean notSent) {
        super(message, cause);
        this.isTransient = isTransient;
        this.notSent = notSent;
    }

    /**
     * Returns a temporary failure, such as a timeout or a failover. The engine retries for as long as the user waits.
     */
    public static StoreException transientFailure(String message, @Nullable Throwable cause) {
        return new StoreException(message, cause, true, false);
    }

    /**
     * Returns a transient failure that certainly had no effect and never will, such as a refused connection or an
     * exhausted pool. The claim then needs no release. If in doubt, or after any earlier attempt, use {@link
     * #transientFailure}.
     */
    public static StoreException notSent(String message, @Nullable Throwable cause) {
        return new StoreException(message, cause, true, true);
    }

    /**
     * Returns a failure that an operator must fix, such as a wrong password or an unknown layout. Waiters fail at once.
     */
    public static StoreException permanentFailure(String message, @Nullable Throwable cause) {
        return new StoreException(message, cause, false, false);
    }

    /**
     * Returns a permanent failure of a call that was never sent. Waiters fail at once, and a claim needs no release.
     */
    public static StoreException rejected(String message, @Nullable Throwable cause) {
        return new StoreException(message, cause, false, true);
    }

    /** Returns true if a retry may succeed. */
    public boolean isTransient() {
        return isTransient;
    }

    /** Returns whether the operation may have taken effect, or may yet. It is false only for {@link #notSent} and {@link #rejected}. */
    public boolean mayHaveTakenEffect() {
        return !notSent;
    }
}
