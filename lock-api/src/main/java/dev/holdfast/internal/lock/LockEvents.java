package dev.holdfast.internal.lock;

import dev.holdfast.LockLostException;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.event.EventDispatcher;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Turns the engine's state changes into listener events. It does nothing for a provisional request.
 *
 * @param dispatcher null if the client has no listener
 */
record LockEvents(@Nullable EventDispatcher dispatcher, Scheduler scheduler) {

    void publishOutcome(LockRequest request, Outcome outcome, long startNanos) {
        if (dispatcher == null || request.provisional()) {
            return;
        }
        long endNanos =
                outcome instanceof Outcome.Granted(GrantedHold hold) ? hold.getStartNanos() : scheduler.nanoTime();
        Duration waited = Duration.ofNanos(endNanos - startNanos);
        switch (outcome) {
            case Outcome.Granted _ ->
                dispatcher.publish(null, listener -> listener.onAcquired(request.name(), request.mode(), waited));
            case Outcome.Busy _ ->
                dispatcher.publish(null, listener -> listener.onBusy(request.name(), request.mode(), waited));
            case Outcome.Unavailable _ ->
                dispatcher.publish(null, listener -> listener.onUnavailable(request.name(), request.mode(), waited));
            case Outcome.Closed _, Outcome.Cancelled _ -> {}
        }
    }

    /** Publishes the end of a hold: a loss if {@code loss} is set, and otherwise a release. */
    void publishEnd(
            EventDispatcher.@Nullable EventSlot slot,
            LockRequest request,
            long heldNanos,
            @Nullable LockLostException loss) {
        if (dispatcher != null && !request.provisional()) {
            Duration held = Duration.ofNanos(heldNanos);
            dispatcher.publish(
                    slot,
                    loss == null
                            ? listener -> listener.onReleased(request.name(), request.mode(), held)
                            : listener -> listener.onLost(request.name(), request.mode(), held, loss));
        }
    }

    EventDispatcher.@Nullable EventSlot reserveSlot(LockRequest request) {
        return dispatcher == null || request.provisional() ? null : dispatcher.reserveSlot();
    }

    void reset() {
        if (dispatcher != null) {
            dispatcher.reset();
        }
    }
}
