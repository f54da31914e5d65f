package dev.holdfast.jdbc.internal.pessimistic;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.util.concurrent.Semaphore;
import java.util.function.LongSupplier;

/**
 * Partitions a pessimistic client's connections. One is reserved for short calls, such as renewing and cancelling
 * waiters. Each claim uses one of the rest. Waiters get at most half of those, so that a holder can still acquire a
 * nested lock.
 */
public final class ConnectionBudget {
    public static final int MIN_CONNECTIONS = 3;

    private final int connections;
    private final String remedy;
    private final Semaphore claimPermits;
    private final Semaphore waiterPermits;

    public ConnectionBudget(int connections, String remedy) {
        this.connections = connections;
        this.remedy = remedy;
        claimPermits = new Semaphore(connections - 1, true);
        waiterPermits = new Semaphore((connections - 1) / 2);
    }

    /**
     * Waits for a connection until {@code deadline}. The wait is bounded, because the caller's own holds may be using
     * them all.
     *
     * @param activeClaimCount counts held and waiting claims. The others are blocked by an outage, which is transient.
     */
    void acquireClaimPermit(Deadline deadline, LongSupplier activeClaimCount) {
        if (!deadline.tryAcquire(claimPermits)) {
            throw activeClaimCount.getAsLong() >= connections - 1
                    ? StoreException.permanentFailure(describeExhaustion(connections - 1, "held or awaited"), null)
                    : StoreException.notSent(
                            "All connections are in use by calls that MySQL has not responded to", null);
        }
    }

    /** The engine tries a refused waiter again, so it still gets the lock when that is free or another waiter leaves. */
    void acquireWaiterPermit() {
        if (!waiterPermits.tryAcquire()) {
            throw StoreException.transientFailure(describeExhaustion((connections - 1) / 2, "awaited"), null);
        }
    }

    int connections() {
        return connections;
    }

    void releaseClaimPermit() {
        claimPermits.release();
    }

    void releaseWaiterPermit() {
        waiterPermits.release();
    }

    private String describeExhaustion(int limit, String use) {
        return "The pool is exhausted: its %d connections allow %d pessimistic locks to be %s at once. Raise %s"
                .formatted(connections, limit, use, remedy);
    }
}
