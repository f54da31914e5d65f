package dev.holdfast.spi;

import dev.holdfast.LockInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A FIFO queue of leased claims for each name. The head of the queue holds the lock, together with the shared
 * claims directly behind a shared head. A claim that is not renewed expires by the store's clock, whether it holds or
 * waits, and a grant does not change its expiry.
 *
 * <p>Each operation is atomic, makes a bounded call and never waits for the lock. It fails with a {@link
 * StoreException}. Operations are called concurrently, even for one claim, and with the interrupt flag clear.
 *
 * <p>Each grant, shared ones too, has a token below 2<sup>55</sup> that is greater than those of all earlier exclusive
 * grants of that name. An exclusive grant's is also greater than those of earlier shared grants.
 */
public interface LockStore extends AutoCloseable {

    /**
     * Adds a claim to the end of its queue, and returns held or waiting. A claim that {@linkplain Claim#mayWait() may not
     * wait} is added only if it holds at once, and otherwise the status is busy.
     *
     * <p>This is the only operation that creates a claim, and the engine sends each id once. A duplicate of a claim that
     * is in the queue changes nothing. If the call fails, the engine releases that id and continues with a new one.
     */
    ClaimStatus claim(Claim claim);

    /**
     * Makes 2 to 500 claims of one {@linkplain #partition partition}, as {@link #claim} would one after the other, and
     * returns statuses in the same order. Several may have one name. The batch need not be atomic: a name that fails or is stuck
     * gets a {@linkplain ClaimStatus#failed failed} status, and must not fail or delay the others. An exception applies
     * to every claim.
     *
     * <p>The engine calls this only if {@link #callsBeforeBatching()} is overridden.
     */
    default List<ClaimStatus> claimAll(List<Claim> claims) {
        List<ClaimStatus> statuses = new ArrayList<>();
        for (Claim claim : claims) {
            try {
                statuses.add(claim(claim));
            } catch (StoreException e) {
                statuses.add(ClaimStatus.failed(e));
            }
        }
        return statuses;
    }

    /**
     * Extends each claim by its lease and returns, in the same order: held, waiting, gone or failed. This is both the
     * heartbeat and the poll, so it also drops expired claims ahead of these and grants those that can then hold.
     *
     * <p>It never re-creates a claim or revives an expired one. It ignores {@link Claim#mode()}, which a downgrade does
     * not update. A batch has at most 500 claims.
     *
     * <p>The engine also renews claims whose {@link #claim} failed, to learn whether they have arrived after all.
     */
    List<ClaimStatus> renew(List<Claim> claims);

    /**
     * Removes a claim, held or waiting, and grants those that can then hold. The claim may be another client's, and the
     * id may be any text that an operator typed.
     *
     * <p>If the call fails, the engine retries it: until it succeeds, or for at least one lease if the store never
     * acknowledged the claim. A store whose claims live as long as its session must remove such claims itself after that.
     *
     * @return false only if the claim was certainly not there, which tells a holder that it had lost the lock
     */
    boolean release(String name, String claimId);

    /** Releases this client's claims, as {@link #release} would one after the other. See {@link #claimAll}. */
    default List<ReleaseStatus> releaseAll(List<Claim> claims) {
        List<ReleaseStatus> statuses = new ArrayList<>();
        for (Claim claim : claims) {
            try {
                statuses.add(ReleaseStatus.of(release(claim.name(), claim.id())));
            } catch (StoreException e) {
                statuses.add(ReleaseStatus.failed(e));
            }
        }
        return statuses;
    }

    /**
     * Returns how many claims, and how many releases, may be in flight to one partition before the engine collects
     * further ones into batches. A store that benefits from batches returns 1 to 32. A larger value, the default,
     * disables batching. The engine calls this once for each partition, and it must not block.
     */
    default int callsBeforeBatching() {
        return Integer.MAX_VALUE;
    }

    /**
     * Makes a held exclusive claim shared, keeping its position and its token, and grants to the shared claims directly
     * behind it. It does nothing if the claim has gone or is shared already.
     */
    void downgrade(Claim claim);

    /**
     * Returns the unexpired claims of one name, in queue order. The semaphore counts permits with it, so the holders must
     * include every claim that held the lock from the start of the call to its end, however many there are.
     */
    LockInfo inspect(String name);

    /** Returns up to {@code limit} locks, in any order, that have an unexpired claim and a name with this prefix. */
    List<LockInfo> list(String prefix, int limit);

    /** Returns the store's marks, with no call to the server. Without them, jobs and a move to this store are refused. */
    default Optional<Marks> marks() {
        return Optional.empty();
    }

    /**
     * Returns true if every operation returns within {@link StoreContext#timeout()}, whatever the server does. The
     * engine may then call the store on the user's platform thread, which is faster. Otherwise it calls on a worker
     * thread and stops waiting at the timeout. The engine checks this before each call.
     */
    default boolean keepsTimeout() {
        return false;
    }

    /**
     * Returns the partition that serves {@code name}, such as a shard's address. The engine limits each partition's
     * calls separately, so that one that hangs delays no other. It must not block, and the result may be stale. There
     * should be few distinct partitions.
     */
    default String partition(String name) {
        return "";
    }

    /** Returns the server's product and version, such as {@code Redis 8.0.2}, for an operator's check. */
    default String server() {
        return getClass().getName();
    }

    /**
     * Returns the server settings that endanger locks, for {@code LockAdmin.check}: one sentence each, with the fix.
     */
    default List<String> warnings() {
        return List.of();
    }

    /**
     * Stops the threads and closes the connections that the store created. What the application supplied stays open.
     */
    @Override
    void close();
}
