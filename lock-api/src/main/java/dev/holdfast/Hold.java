package dev.holdfast;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One grant of a lock. It is renewed in the background until it is closed or lost. One that is garbage-collected while
 * open is logged, and stays held.
 */
public interface Hold extends AutoCloseable {

    /** Returns the lock's name. */
    String name();

    /**
     * Returns the fencing token, which never changes. An exclusive hold's token is greater than that of every earlier
     * hold of this name (rules 8.1 and 8.2). A resource that rejects a token lower than one it has seen is safe from a
     * holder that was paused. Tokens exceed 2<sup>53</sup>: compare them as 64-bit integers.
     */
    long token();

    /**
     * Returns whether the hold is neither closed nor lost. It reads the local clock and makes no store call. A holder that
     * cannot reach the store sees false before anyone else is granted the lock (rule 6.3).
     */
    boolean isValid();

    /**
     * Throws unless the hold {@linkplain #isValid is valid}.
     *
     * @throws LockLostException if it was lost or closed
     */
    void ensureValid();

    /**
     * Returns how long the hold stays valid even if no renewal succeeds, or zero once it is lost or closed. It reads
     * the local clock. A store that loses the claim can still end the hold sooner (rule 6.4).
     */
    Duration validFor();

    /**
     * Extends a {@linkplain DistributedLock#holdAtMost limited} hold to {@code fromNow} after the current time, unless
     * its limit is already later. It does not change an unlimited hold, and makes no store call.
     *
     * @throws LockLostException if the hold has been lost or closed
     */
    void extendLimit(Duration fromNow);

    /**
     * Runs the action once if the hold is lost: at once if it already was, and never after a normal release (rule 6.5).
     * The action may block or throw without affecting other holds.
     */
    void onLost(Consumer<LockLostException> action);

    /**
     * Releases the lock, from any thread. A second call does nothing (rule 2.3). If the store is unreachable, the
     * release completes later (rule 7.2).
     *
     * @throws LockLostException if the hold was lost, so that some of the work may have run unprotected (rule 6.5)
     */
    @Override
    void close();

    /**
     * Like {@link #close}, but it never blocks. The hold is invalid at once. The result completes when {@code close}
     * would have returned, or fails with what that would have thrown. Cancelling it does not stop the release.
     */
    CompletableFuture<Void> closeAsync();
}
