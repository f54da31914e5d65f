package dev.holdfast.internal.semaphore;

import dev.holdfast.internal.concurrent.CloseRegistry;
import dev.holdfast.spi.StoreException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A client's permit attempts that have not ended. */
public final class PermitAttemptRegistry {
    private final CloseRegistry<PermitAttempt> attempts = new CloseRegistry<>();
    private final Map<String, PermitAttempt> gateHoldersByName = new ConcurrentHashMap<>();

    /** Returns false if the client is closing. */
    boolean add(PermitAttempt attempt) {
        return attempts.add(attempt);
    }

    void setGateHolder(String name, PermitAttempt attempt) {
        gateHoldersByName.put(name, attempt);
    }

    void remove(String name, PermitAttempt attempt) {
        gateHoldersByName.remove(name, attempt);
        attempts.remove(attempt);
    }

    /** This client has released a permit, so the attempt that holds the gate need not wait for its next poll. */
    void onPermitReleased(String name) {
        PermitAttempt gateHolder = gateHoldersByName.get(name);
        if (gateHolder != null) {
            gateHolder.requestInspection();
        }
    }

    /** Fails the current attempts, any of which an {@link Error} may have left with no next step (rule 11.4). */
    public void reset(StoreException failure) {
        attempts.forEach(attempt -> attempt.reset(failure));
    }

    /** Fails every attempt. It must run on a platform thread. */
    public void close() {
        attempts.close(PermitAttempt::failAsClosed);
    }
}
