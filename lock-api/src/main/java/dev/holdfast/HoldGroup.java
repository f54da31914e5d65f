package dev.holdfast;

/** The holds of one {@link LockClient#acquireAll}. */
public interface HoldGroup extends AutoCloseable {

    /**
     * Returns the hold of one name.
     *
     * @throws IllegalArgumentException if the name is not in the group
     */
    Hold get(String name);

    /**
     * Throws unless every hold is valid.
     *
     * @throws LockLostException if one was lost or closed
     */
    void ensureValid();

    /**
     * Releases every hold (rule 9.1).
     *
     * @throws LockLostException after that, if one was lost
     */
    @Override
    void close();
}
