package dev.holdfast.torture.client;

import dev.holdfast.torture.history.Event;
import org.jspecify.annotations.Nullable;

/** A message from the driver to a client JVM. */
public sealed interface Instruction {

    /** The counter's value, in response to a read or write. */
    record CounterResponse(String holdId, long value) implements Instruction {}

    /** Makes the next exclusive holder keep its lock until {@link UnpinHold}, so that a fault occurs during a hold. */
    record PinHold() implements Instruction {}

    record UnpinHold() implements Instruction {}

    /**
     * Wakes the sleeping workers.
     *
     * @param lockName a lock that one worker then waits for with no timeout, to acquire it as early as the store allows
     */
    record Wake(@Nullable String lockName) implements Instruction {}

    /**
     * Makes a {@link SchedulerMain} try each slot when its skewed clock reaches it.
     *
     * @param aheadMillis the offset of the scheduler's clock from the system clock
     * @param behindMillis subtracted from that offset until the system clock reaches {@code correctAtMillis}
     */
    record RunSchedule(Event.SlotSchedule schedule, long aheadMillis, long behindMillis, long correctAtMillis)
            implements Instruction {}

    /** Starts a burst of concurrent acquisitions. */
    record Burst() implements Instruction {}

    /** Force-releases every holder of {@code lock}. */
    record ForceRelease(String lock) implements Instruction {}

    /** Ends the workers, and leaves the lock client open. */
    record Stop() implements Instruction {}

    /** Reports the claims that the store still has. */
    record ListClaims() implements Instruction {}

    /** Closes the lock client, and reports leaked threads. */
    record Close() implements Instruction {}
}
