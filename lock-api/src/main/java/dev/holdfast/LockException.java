package dev.holdfast;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The superclass of the three distinct failures: the lock is busy, the lock was lost, or the store is unavailable. */
public abstract class LockException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final @Nullable String lockName;

    LockException(@Nullable String lockName, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.lockName = lockName;
    }

    /** Returns the name of the lock. It is empty if the failure is about no single lock, as on connecting. */
    public Optional<String> lockName() {
        return Optional.ofNullable(lockName);
    }
}
