package dev.holdfast.shedlock;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import net.javacrumbs.shedlock.core.ClockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;

/**
 * Stores the end of a task's {@code lockAtLeastFor}, by the nodes' clocks as in ShedLock, as the slot of an auxiliary
 * job. A job's gap cannot represent it: the next caller chooses a gap, while in ShedLock the holder chooses the
 * duration and may extend it.
 */
final class LockAtLeastUntil {
    /**
     * The stored slot is the end minus this offset, because a slot may be a day behind the store's clock but only
     * minutes ahead. The remaining hour allows for clock skew. This value and {@link #JOB_NAME_SUFFIX} are part of the
     * stored format.
     */
    static final Duration MAX_DURATION = Duration.ofHours(23);

    private static final String JOB_NAME_SUFFIX = ".holdfast-until";

    private final LockClient locks;
    private final String jobName;

    LockAtLeastUntil(LockClient locks, String taskName) {
        this.locks = locks;
        jobName = taskName + JOB_NAME_SUFFIX;
    }

    boolean hasPassed() {
        return readEnd().filter(end -> end.isAfter(ClockProvider.now())).isEmpty();
    }

    /** Returns true if the stored end is not before the one in {@code config}. */
    boolean isAtLeast(LockConfiguration config) {
        Instant requiredEnd = clampToSlotRange(config.getLockAtLeastUntil(), config);
        return readEnd().filter(end -> !end.isBefore(requiredEnd)).isPresent();
    }

    /** Writes the end, if there is one. Returns false if another node is writing, or the stored end is not earlier. */
    boolean tryWrite(LockConfiguration config) {
        if (config.getLockAtLeastFor().compareTo(Duration.ZERO) <= 0) {
            return true;
        }
        Optional<Hold> written = locks.job(jobName)
                .tryStart(clampToSlotRange(config.getUnlockTime(), config).minus(MAX_DURATION));
        written.ifPresent(HoldfastSimpleLock::closeIgnoringLoss);
        return written.isPresent();
    }

    private Optional<Instant> readEnd() {
        return locks.admin().lastStart(jobName).map(slot -> slot.plus(MAX_DURATION));
    }

    /** Limits {@code end} to {@link #MAX_DURATION} after the configuration's creation, in whole milliseconds. */
    private static Instant clampToSlotRange(Instant end, LockConfiguration config) {
        Instant created = config.getLockAtLeastUntil().minus(config.getLockAtLeastFor());
        return Collections.min(List.of(end, created.plus(MAX_DURATION))).truncatedTo(ChronoUnit.MILLIS);
    }
}
