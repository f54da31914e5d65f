package dev.holdfast.internal.job;

import dev.holdfast.internal.util.Text;
import dev.holdfast.spi.Mark;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;

/** When a job may start, decided by its mark and the store's clock alone. A mark's value is the last start, in epoch milliseconds. */
sealed interface StartCondition {
    /** An older slot is refused, because its mark may have expired. */
    Duration MAX_SLOT_AGE = Duration.ofDays(1);

    /** A mark outlives {@link #MAX_SLOT_AGE} by a margin, in case the store's clock is set back. */
    Duration MARK_RETENTION = MAX_SLOT_AGE.plusHours(1);

    boolean isDue(Mark mark);

    /** Returns the value to raise the mark to. */
    long getStartMillis(Mark mark);

    Duration getRetention(Mark mark);

    record AtSlot(String jobName, Instant slot) implements StartCondition {
        /** Without this limit, one node with a wrong clock could suppress the job for years. */
        private static final Duration MAX_CLOCK_LEAD = Duration.ofMinutes(5);

        public AtSlot {
            Objects.requireNonNull(slot, "slot");
        }

        @Override
        public boolean isDue(Mark mark) {
            if (slot.isAfter(mark.storeTime().plus(MAX_CLOCK_LEAD))) {
                throw newOutOfRangeException("more than five minutes ahead of", mark);
            } else if (slot.isBefore(mark.storeTime().minus(MAX_SLOT_AGE))) {
                throw newOutOfRangeException("more than a day behind", mark);
            }
            return mark.value() < getStartMillis(mark);
        }

        private IllegalArgumentException newOutOfRangeException(String relation, Mark mark) {
            return new IllegalArgumentException("The slot %s of job %s is %s the store's clock, which says %s. Pass the"
                            .formatted(
                                    slot,
                                    Text.quote(jobName),
                                    relation,
                                    mark.storeTime().truncatedTo(ChronoUnit.SECONDS))
                    + " time that this run was scheduled for, and check both clocks");
        }

        @Override
        public long getStartMillis(Mark mark) {
            return slot.toEpochMilli();
        }

        @Override
        public Duration getRetention(Mark mark) {
            return MARK_RETENTION.plusMillis(
                    getStartMillis(mark) - mark.storeTime().toEpochMilli());
        }
    }

    record AfterGap(Duration gap) implements StartCondition {
        private static final Duration MAX_GAP = Duration.ofDays(366);

        public AfterGap {
            if (gap.compareTo(Duration.ofMillis(1)) < 0 || gap.compareTo(MAX_GAP) > 0) {
                throw new IllegalArgumentException("A job's gap must be from 1 ms to 366 days, but is " + gap);
            }
        }

        @Override
        public boolean isDue(Mark mark) {
            return getStartMillis(mark) - mark.value() >= gap.toMillis();
        }

        @Override
        public long getStartMillis(Mark mark) {
            return mark.storeTime().toEpochMilli();
        }

        @Override
        public Duration getRetention(Mark mark) {
            return MARK_RETENTION.plusMillis(gap.toMillis());
        }
    }
}
