package dev.holdfast.spring.internal.scheduling;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;
import org.springframework.scheduling.support.SimpleTriggerContext;

/**
 * Records the times that a trigger gives its scheduler, so that a run learns its slot however late or early it is.
 *
 * <p>A thread pool asks for the next time after the run, so there is just one to choose from. The scheduler of virtual threads
 * asks as soon as it has handed the run to a thread, so the run may find the next one here too. And an executor may have
 * rejected a run, whose slot then stays pending.
 */
final class SlotTrigger implements Trigger {
    private static final int MAX_PENDING_SLOTS = 64;

    /** The store refuses a slot that is a day old. */
    private static final Duration MAX_STANDBY_TIME = Duration.ofHours(23);

    private final Trigger trigger;

    /** Spring drops the times that pass during a task. A standby instance must not, since the runner may still fail. */
    private final boolean catchesUp;

    // Guarded by this.
    private final NavigableSet<Instant> pendingSlots = new TreeSet<>();
    private Instant lastFired = Instant.MIN;
    /** The scheduler's clock, from the first call of {@link #nextExecution} on. */
    private Clock clock = Clock.systemUTC();

    SlotTrigger(Trigger trigger, boolean catchesUp) {
        this.catchesUp = catchesUp;
        this.trigger = trigger;
    }

    @Override
    public synchronized @Nullable Instant nextExecution(TriggerContext context) {
        clock = context.getClock();
        lastFired = Objects.requireNonNullElse(context.lastScheduledExecution(), lastFired);
        Instant missed = catchesUp && context.lastScheduledExecution() != null ? findLatestMissedSlot() : null;
        Instant next = missed != null ? missed : trigger.nextExecution(context);
        if (next != null && pendingSlots.add(next) && pendingSlots.size() > MAX_PENDING_SLOTS) {
            pendingSlots.pollFirst();
        }
        return next;
    }

    /** Returns the latest slot that has fired or is due. If none is, the scheduler is early for the first. */
    synchronized TriggerInfo takeSlot() {
        Instant now = clock.instant();
        Instant slot = pendingSlots.floor(now.isAfter(lastFired) ? now : lastFired);
        if (slot == null) {
            slot = pendingSlots.isEmpty() ? lastFired : pendingSlots.first();
        }
        pendingSlots.remove(slot);

        Instant next = findNextSlot(slot);
        Instant latest = slot.plus(MAX_STANDBY_TIME);
        Instant standbyEnd = next == null || next.isAfter(latest) ? latest : next;
        return new TriggerInfo.AtSlot(
                slot, standbyEnd.isAfter(now) ? Duration.between(now, standbyEnd) : Duration.ZERO);
    }

    private @Nullable Instant findLatestMissedSlot() {
        Instant now = clock.instant();
        Instant oldest = now.minus(MAX_STANDBY_TIME);
        Instant missed = null;
        Instant slot = findNextSlot(lastFired.isAfter(oldest) ? lastFired : oldest);
        while (slot != null && !slot.isAfter(now)) {
            missed = slot;
            slot = findNextSlot(slot);
        }
        return missed;
    }

    private @Nullable Instant findNextSlot(Instant time) {
        SimpleTriggerContext context = new SimpleTriggerContext(clock);
        context.update(time, time, time);
        return trigger.nextExecution(context);
    }

    @Override
    public String toString() {
        return trigger.toString();
    }
}
