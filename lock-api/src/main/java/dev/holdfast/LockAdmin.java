package dev.holdfast;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Administration of a namespace's locks. Each method may throw {@link LockUnavailableException}. */
public interface LockAdmin {

    /** Returns who holds a lock and who waits for it (rule 10.1). Both lists are empty for a free lock. */
    LockInfo inspect(String name);

    /**
     * Returns the locks in use whose names start with the prefix, sorted by name. If more than {@code limit} match, the
     * store chooses which to return.
     *
     * @throws IllegalArgumentException if the limit is negative
     */
    List<LockInfo> list(String prefix, int limit);

    /**
     * Removes one claim, held or waiting. A holder learns of its loss within one renewal interval (rule 6.4), and until
     * then only the fencing token protects the resource. A waiter joins the queue again, at its end.
     *
     * @param claimId a {@link ClaimInfo#id()}
     * @return false, with nothing changed, if that claim has gone (rule 10.2)
     */
    boolean forceRelease(String name, String claimId);

    /**
     * Returns when a {@linkplain LockClient#job job} last started: its slot, or the store's time for {@code
     * tryStartAfter}. A {@code runUntilDone} run is recorded when it completes. The record expires a day after the
     * slot, or after the end of the gap.
     */
    Optional<Instant> lastStart(String name);

    /** Returns true if the client was connected to a {@code move:} or {@code shift:} URL. It sends nothing to the server. */
    boolean isMoving();

    /** Acquires, renews and releases a probe lock, and reports on the store. */
    StoreReport check();
}
