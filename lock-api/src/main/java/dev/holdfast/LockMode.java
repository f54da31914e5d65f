package dev.holdfast;

/** How a claim holds a lock. Later releases may add modes. */
public enum LockMode {
    /** Together with other shared claims: the read lock. */
    SHARED,
    /** Alone: the plain, fair and write locks. */
    EXCLUSIVE
}
