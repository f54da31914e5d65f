package dev.holdfast;

import org.jspecify.annotations.Nullable;

/** The store could not be reached, or rejected the call, so the lock's state is unknown (rule 3.3). */
public final class LockUnavailableException extends LockException {
    private static final long serialVersionUID = 1;

    /** Creates the exception, with the store's failure if it reported one. */
    public LockUnavailableException(String message, @Nullable Throwable cause) {
        super(null, message, cause);
    }

    /** Creates the exception for a named lock. */
    public LockUnavailableException(String lockName, String message, @Nullable Throwable cause) {
        super(lockName, message, cause);
    }
}
