package dev.holdfast;

import java.time.Duration;

/**
 * Receives a client's events, for metrics. Each {@link #onAcquired} is followed by one {@link #onReleased} or one {@link
 * #onLost}. Re-entry causes no event.
 *
 * <p>Events arrive in order, one at a time, on a client thread, so a listener that blocks or throws cannot affect
 * a lock. One that falls 65,536 events behind misses the newer ones, with a warning.
 */
public interface LockListener {

    /** A lock was granted. */
    default void onAcquired(String name, LockMode mode, Duration waited) {}

    /** A hold was released normally. */
    default void onReleased(String name, LockMode mode, Duration held) {}

    /** A hold was lost. */
    default void onLost(String name, LockMode mode, Duration held, LockLostException cause) {}

    /** An attempt failed because the lock was busy. */
    default void onBusy(String name, LockMode mode, Duration waited) {}

    /** An attempt failed because the store was unavailable. */
    default void onUnavailable(String name, LockMode mode, Duration waited) {}
}
