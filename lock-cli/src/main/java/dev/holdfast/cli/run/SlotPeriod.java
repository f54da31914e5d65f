package dev.holdfast.cli.run;

import dev.holdfast.spi.Durations;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneRules;

/**
 * The period of {@code run --slot}. Cron does not pass the scheduled time to a command, so this derives it from the
 * clock.
 */
record SlotPeriod(long seconds) {
    /** The store refuses a slot that began longer ago. */
    private static final Duration MAX_PERIOD = Duration.ofDays(1);

    private static final BigInteger SECONDS_PER_MINUTE = BigInteger.valueOf(60);

    static SlotPeriod parse(String text) {
        Duration period = Durations.parse("--slot", text);
        if (period.compareTo(MAX_PERIOD) > 0) {
            throw new IllegalArgumentException(
                    "--slot must be at most 1d. For a weekly or monthly line of a crontab, use --slot 1d");
        } else if (period.toSeconds() < 1 || period.toNanosPart() != 0) {
            throw new IllegalArgumentException(
                    "--slot must be a whole number of seconds, from 1s to 1d, but is " + text.strip());
        }
        return new SlotPeriod(period.toSeconds());
    }

    /** Returns the start of the slot that a run at this time belongs to. Periods count from 1970 in UTC. */
    Instant slotAt(Instant now, ZoneId zone) {
        long scheduledSeconds = roundToTickSeconds(now);
        long startSeconds = scheduledSeconds - Math.floorMod(scheduledSeconds, seconds);
        // When daylight saving time begins, two runs that are one period apart in local time can fall in the same UTC
        // period. Every host would skip the second, so the last offsetChangeSeconds of that period form a separate
        // slot.
        ZoneRules rules = zone.getRules();
        long offsetChangeSeconds =
                getOffsetSeconds(rules, scheduledSeconds) - getOffsetSeconds(rules, startSeconds - 1);
        long endSeconds = startSeconds + seconds - offsetChangeSeconds;
        return Instant.ofEpochSecond(
                offsetChangeSeconds > 0 && offsetChangeSeconds < seconds && scheduledSeconds >= endSeconds
                        ? endSeconds
                        : startSeconds);
    }

    /**
     * Cron fires on any whole minute of the period. Rounding to the minute puts each slot boundary 30 s away from
     * every such time. Rounding to the period would put it exactly on {@code 30 * * * *}.
     */
    private long roundToTickSeconds(Instant now) {
        long tickSeconds = SECONDS_PER_MINUTE.gcd(BigInteger.valueOf(seconds)).longValue();
        return Math.floorDiv(now.plusMillis(tickSeconds * 500).getEpochSecond(), tickSeconds) * tickSeconds;
    }

    private static long getOffsetSeconds(ZoneRules rules, long epochSecond) {
        return rules.getOffset(Instant.ofEpochSecond(epochSecond)).getTotalSeconds();
    }
}
