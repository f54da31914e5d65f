package dev.holdfast.spring.internal.scheduling;

import java.time.Duration;
import java.time.Instant;

/** Why the scheduler is calling a job's method. */
public sealed interface TriggerInfo {

    /**
     * A cron trigger has fired for this slot.
     *
     * @param untilNext how long it is from now to the trigger's next time
     */
    record AtSlot(Instant slot, Duration untilNext) implements TriggerInfo {}

    /**
     * A fixed rate or delay has elapsed. Each instance counts from its own start-up, so they agree on no slots, and a run
     * needs a gap since the last one.
     *
     * <p>With the whole period as its gap, an instance alone would skip each trigger that came a millisecond early. With a
     * shorter one, many instances would run the job more often. So the instance that ran last needs only two thirds of the
     * period, and the others all of it: it keeps the job while it is on time. Two that both ran last cannot both continue, since
     * two such gaps do not fit in one period.
     */
    final class Periodic implements TriggerInfo {
        static final Duration MIN_GAP = Duration.ofMillis(1);
        private static final Duration MAX_GAP = Duration.ofDays(366);

        private final Duration period;
        private final boolean countsFromEnd;
        private volatile boolean ranLast;

        public Periodic(String job, Duration period, boolean countsFromEnd) {
            if (period.compareTo(MIN_GAP.multipliedBy(2)) < 0 || period.compareTo(MAX_GAP) > 0) {
                throw new IllegalStateException("The fixed rate or delay of the @RunOnce job \"" + job
                        + "\" must be from 2 ms to 366 days, but is " + period);
            }
            this.period = period;
            this.countsFromEnd = countsFromEnd;
        }

        public Duration getGap() {
            return ranLast ? period.multipliedBy(2).dividedBy(3) : period;
        }

        public void setRanLast(boolean ran) {
            ranLast = ran;
        }

        /** Returns whether a run was so long that a delay counted from its start would be clearly too short. */
        boolean mustRecordEnd(Duration runDuration) {
            return countsFromEnd && runDuration.compareTo(period.dividedBy(10)) > 0;
        }
    }
}
