package dev.holdfast.tck.internal.process;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Set;

/** Replacements for the JDK's wall-clock methods, with the same names, that run {@link #OFFSET} ahead. */
public final class SkewedClock {
    public static final Duration OFFSET = Duration.ofHours(1);

    /** The owner, name and descriptor of each replaced method. */
    static final Set<String> REPLACED_METHODS = Set.of(
            "java/lang/System.currentTimeMillis()J",
            "java/time/Instant.now()Ljava/time/Instant;",
            "java/time/Clock.systemUTC()Ljava/time/Clock;",
            "java/time/Clock.systemDefaultZone()Ljava/time/Clock;");

    private SkewedClock() {}

    public static long currentTimeMillis() {
        return System.currentTimeMillis() + OFFSET.toMillis();
    }

    public static Instant now() {
        return Instant.now().plus(OFFSET);
    }

    public static Clock systemUTC() {
        return Clock.offset(Clock.systemUTC(), OFFSET);
    }

    public static Clock systemDefaultZone() {
        return systemUTC().withZone(ZoneId.systemDefault());
    }
}
