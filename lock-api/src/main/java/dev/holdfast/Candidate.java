package dev.holdfast;

/**
 * The callbacks of a node in an election. The two calls alternate, never overlap, and run on the election's own thread
 * (rule 13.2).
 */
@FunctionalInterface
public interface Candidate {

    /**
     * Called when this node becomes the leader. It may block or return: the term continues either way. If it is still
     * running when the term ends, it is interrupted. If it throws, the node steps down, and rejoins the election after
     * a backoff.
     *
     * @param term valid while this node is the leader, with a fencing token. Closing it steps down.
     */
    void onElected(Hold term) throws Exception;

    /**
     * Called when the term has ended. Unless the term was lost, no other node is elected until this returns or a lease
     * has passed. A closing client waits only for its store timeout, so close the election first if this takes longer.
     */
    default void onDeposed(Hold term) {}
}
