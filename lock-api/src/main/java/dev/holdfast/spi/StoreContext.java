package dev.holdfast.spi;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;

/**
 * The client's settings and threads, and the callbacks through which a store pushes events to the engine.
 *
 * <p>Pushes only reduce latency, since the engine polls each waiting claim at least once a second. They never block or
 * call the store. They may come from any thread, late, twice, or before {@link LockStore#claim} returns. Those for
 * unknown claim ids are ignored.
 */
public interface StoreContext {

    /** Returns the namespace: any text of up to 128 bytes in UTF-8, and empty by default. */
    String namespace();

    /** Returns the client's lease. No claim has a longer one. */
    Duration lease();

    /** Returns {@code store-timeout}, the time limit of one operation. */
    Duration timeout();

    /**
     * Returns how long opening the store may take in all, including class loading and the creation of tables. A failure
     * that is known earlier, such as a refused connection, is thrown at once.
     */
    Duration connectTimeout();

    /** Returns the deadline of an operation that starts now. */
    default Deadline deadline() {
        return Deadline.in(timeout());
    }

    /**
     * Returns true if the client only inspects, lists and releases. It then sends no claim, and the store should open
     * without creating anything, and treat missing tables or nodes as empty.
     */
    boolean adminOnly();

    /** Returns this client's random id: 20 characters of {@code 0-9a-z}. Its claim ids start with this and a hyphen. */
    String clientId();

    /**
     * Returns a factory for the store's long-lived threads: daemon platform threads whose names include {@code role}.
     */
    ThreadFactory threads(String role);

    /**
     * Returns an executor that starts each task at once on one of the client's daemon platform threads. It has no queue
     * and no limit, so the caller must bound the number of tasks that can block. Tasks that are still running after
     * {@link LockStore#close} has returned are interrupted. An exception from a task is logged.
     */
    Executor executor();

    /**
     * Reports that a waiting claim now holds the lock. The engine trusts the grant for the {@link
     * ClaimStatus#validFor()} of the claim's last status. A store that cannot guarantee that calls {@link #renewNow}
     * instead.
     */
    void granted(String claimId, long token);

    /** Requests an immediate renewal of one claim, which may have been granted or removed. */
    void renewNow(String claimId);

    /** Requests an immediate renewal of every claim, as after a reconnect, when pushes may have been missed. */
    void renewAllNow();

    /**
     * Hands a claim to the engine for release, as if {@link LockStore#claim} had failed for it: the engine retries the
     * release until it succeeds, and polls for a late arrival. It is for a store that wraps others, and forwards a
     * claim to one of them later.
     */
    void disown(Claim claim);
}
