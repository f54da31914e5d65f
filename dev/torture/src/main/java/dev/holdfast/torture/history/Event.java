package dev.holdfast.torture.history;

import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect;
import dev.holdfast.torture.model.Stage;
import dev.holdfast.torture.model.Workload;
import java.util.List;

/**
 * One line of a history. Times are {@link System#nanoTime()}, which {@code ClientProcess} verifies to be the same clock
 * in all JVMs.
 */
public sealed interface Event {

    /** How an attempt or a hold ended, if not with a normal release. */
    enum Outcome {
        BUSY,
        UNAVAILABLE,
        INTERRUPTED,
        CANCELLED,
        LOST
    }

    /** The first line. {@code promisesSurvival} is true if the run includes a fault that a hold must survive. */
    record Started(
            String setup,
            long seed,
            long leaseNanos,
            boolean promisesSurvival,
            List<String> clients,
            List<String> locks)
            implements Event {}

    /** A step of an attempt to run a job's slot. */
    enum JobStep {
        STARTED,
        /** The work of an until-done job has returned under a valid hold. */
        FINISHED,
        /** {@code runUntilDone} returned true before its hold could expire, so the store has recorded the slot. */
        RECORDED,
        /** The job reported that the slot needed no run, and not because the wait timed out. */
        SKIPPED,
        /** The last step of any other attempt. */
        ENDED
    }

    /** The second line of a {@code SlotRun}'s history. */
    record SlotSchedule(long firstSlotMillis, long slotMillis, int slotCount, boolean faultFree) implements Event {}

    /** A client has connected. {@code library} is the jar or directory from which its JVM loaded Holdfast. */
    record Ready(long timeNanos, String client, String library) implements Event {}

    /** A client of a move has shut down, and is launched at another stage. */
    record Redeployed(long timeNanos, String client, Stage stage) implements Event {}

    /** A step of the attempt that began after {@code requestNanos}. {@code slot} is in epoch milliseconds. */
    record Job(long requestNanos, long timeNanos, String client, Workload.JobMode mode, long slot, JobStep step)
            implements Event {}

    /** {@code requestNanos} is read before the attempt, and {@code timeNanos} after it. */
    record Granted(
            long requestNanos, long timeNanos, String client, String holdId, String lock, boolean exclusive, long token)
            implements Event {}

    /** {@code isValid()} was true after {@code timeNanos}. Loss is final, so it was true ever since the grant. */
    record Valid(long timeNanos, String holdId) implements Event {}

    record Ended(String client, Outcome outcome) implements Event {}

    /** Starts an episode: a holder has read its counter, and keeps its hold until {@link HoldUnpinned}. */
    record HoldPinned(String holdId, String client, String lock) implements Event {}

    /** A pinned hold was found invalid before {@code timeNanos}. */
    record Lost(long timeNanos, String holdId, String reason) implements Event {}

    /** A client JVM, or the store with its relays, was unresponsive during this interval. */
    record Stalled(String source, long startNanos, long endNanos) implements Event {}

    /** A request for a counter's value, which also advances its fence. {@code requestNanos} is that of the grant. */
    record Read(String holdId, long requestNanos, String lock, long token) implements Event {}

    /** A request to set a counter. */
    record Write(String holdId, long requestNanos, String lock, long token, long value) implements Event {}

    /** Whether the counter accepted a write. Recorded in the order in which the counter processed the writes. */
    record WriteResult(Write write, boolean accepted) implements Event {}

    /**
     * Recorded just before a fault is injected. {@code lock} is pinned. For a store fault, {@code client} is its
     * holder.
     */
    record FaultStarted(long timeNanos, Fault fault, String client, String lock, FaultEffect effect) implements Event {}

    record FaultEnded(long timeNanos, Fault fault) implements Event {}

    /** Recorded just before the holder is instructed to write and release. */
    record HoldUnpinned(long timeNanos) implements Event {}

    /** A client has completed a forced release. */
    record ForceReleased(String lock, int claimCount) implements Event {}

    /** A client's workers have ended. */
    record Stopped(String client) implements Event {}

    /**
     * The result of a leak check of one {@code kind}: claims, threads or connections. {@code items} should be empty.
     */
    record Leaked(String client, String kind, List<String> items) implements Event {}

    /** A failure that no fault explains, such as an exception that the contract does not allow. */
    record Failed(String source, String message) implements Event {}
}
