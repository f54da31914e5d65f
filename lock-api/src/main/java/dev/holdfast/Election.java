package dev.holdfast;

import java.util.Optional;

/**
 * One node's participation in a leader election. It continues through any store failure until it is closed (rule 13.4).
 */
public interface Election extends AutoCloseable {

    /** Returns the term while this node leads. It makes no store call. */
    Optional<Hold> term();

    /**
     * Queries the store for the current leader.
     *
     * @throws LockUnavailableException if the store could not be reached
     */
    Optional<ClaimInfo> leader();

    /**
     * Ends this node's term, if it has one, and rejoins the election behind the other candidates. The term is invalid
     * on return, and the callback and the release follow in the background.
     */
    void stepDown();

    /**
     * Ends any term, and leaves the election. It waits for the callbacks, for a lease at most, and for the release. Called
     * from a callback, it does not wait.
     */
    @Override
    void close();
}
