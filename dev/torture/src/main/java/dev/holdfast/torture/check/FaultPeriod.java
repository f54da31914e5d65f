package dev.holdfast.torture.check;

import dev.holdfast.torture.history.Event.FaultStarted;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect;

/** An injected fault and its end time. */
public record FaultPeriod(FaultStarted start, long endNanos) {

    Fault fault() {
        return start.fault();
    }

    FaultEffect effect() {
        return start.effect();
    }

    TimeInterval interval() {
        return new TimeInterval(start.timeNanos(), endNanos);
    }

    boolean affects(String client) {
        return !fault().affectsOneClient() || start.client().equals(client);
    }

    /**
     * Returns true if this fault explains why {@code droppedHold} was still valid after its lock was granted again. The
     * fault must be able to drop its claim, and the overlap must end within one lease of the fault's end.
     */
    boolean explainsOverlap(ValidPeriod droppedHold, long overlapStartNanos, long overlapEndNanos, long leaseNanos) {
        return mayDrop(droppedHold.grant().client(), droppedHold.grant().lock(), droppedHold.claimNanos())
                && start.timeNanos() <= overlapStartNanos
                && overlapEndNanos <= endNanos + leaseNanos;
    }

    /** Returns true if this fault may have dropped a claim that {@code client} made at or after {@code claimNanos}. */
    boolean mayDrop(String client, String lock, long claimNanos) {
        boolean inScope = switch (effect().dropScope()) {
            case NONE -> false;
            case CLIENT -> start.client().equals(client);
            case LOCK -> start.lock().equals(lock);
            case ALL -> true;
        };
        return inScope && claimNanos <= endNanos;
    }

    /** Returns true if this fault may have lost a mark between {@code raiseNanos} and {@code readNanos}. */
    boolean mayLoseMark(long raiseNanos, long readNanos) {
        return effect().losesMarks() && raiseNanos <= endNanos && start.timeNanos() <= readNanos;
    }
}
