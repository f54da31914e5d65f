package dev.holdfast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The store responded, and the lock was busy for the whole wait (rule 3.3). */
public final class LockTimeoutException extends LockException {
    private static final long serialVersionUID = 1;

    /** Null after deserialization. */
    private final transient @Nullable List<ClaimInfo> holders;

    /** Creates the exception. */
    public LockTimeoutException(String message) {
        super(null, message, null);
        holders = List.of();
    }

    /** Creates the exception for a named lock. */
    public LockTimeoutException(String lockName, String message, List<ClaimInfo> holders) {
        super(lockName, message, null);
        this.holders = List.copyOf(holders);
    }

    /** Returns who held the lock just after the wait. It is empty if the lock was free by then, or the lookup failed. */
    public List<ClaimInfo> holders() {
        return holders != null ? holders : List.of();
    }
}
