package dev.holdfast.torture.client;

/** The driver's request that one worker of this client pin its hold. Thread-safe. */
final class PinRequest {
    private enum State {
        NONE,
        OPEN,
        TAKEN
    }

    // Guarded by this.
    private State state = State.NONE;
    private long openedNanos;

    synchronized void open() {
        state = State.OPEN;
        openedNanos = System.nanoTime();
    }

    /** Takes the open request, but only for an attempt that began after it opened, which no earlier fault affected. */
    synchronized boolean tryTake(long requestNanos) {
        if (state != State.OPEN || requestNanos - openedNanos < 0) {
            return false;
        }
        state = State.TAKEN;
        return true;
    }

    synchronized boolean isOpen() {
        return state == State.OPEN;
    }

    synchronized boolean isTaken() {
        return state == State.TAKEN;
    }

    synchronized void clear() {
        state = State.NONE;
    }
}
