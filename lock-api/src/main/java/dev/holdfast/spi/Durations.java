package dev.holdfast.spi;

import dev.holdfast.internal.util.Nanos;
import dev.holdfast.internal.util.Text;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses durations in options, and formats them for messages. */
public final class Durations {
    private static final Pattern NUMBER_AND_UNIT = Pattern.compile("(\\d{1,18}(?:\\.\\d{1,9})?)\\s*(ms|s|m|h|d)");
    private static final Map<String, TimeUnit> UNITS = Map.of(
            "ms", TimeUnit.MILLISECONDS,
            "s", TimeUnit.SECONDS,
            "m", TimeUnit.MINUTES,
            "h", TimeUnit.HOURS,
            "d", TimeUnit.DAYS);

    private Durations() {}

    /**
     * Parses {@code 500ms}, {@code 1.5 s} or ISO-8601, ignoring case.
     *
     * @param option the option's name, for the error message
     * @throws IllegalArgumentException for any other text, including a number without a unit
     */
    public static Duration parse(String option, String text) {
        String normalized = text.strip().toLowerCase(Locale.ROOT);
        Matcher matcher = NUMBER_AND_UNIT.matcher(normalized);
        TimeUnit unit = matcher.matches() ? UNITS.get(matcher.group(2)) : null;
        if (unit != null) {
            BigDecimal nanos = new BigDecimal(matcher.group(1)).multiply(BigDecimal.valueOf(unit.toNanos(1)));
            return Duration.ofNanos(nanos.min(BigDecimal.valueOf(Nanos.FOREVER)).longValue());
        }
        try {
            return Duration.parse(normalized);
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException("The option " + option
                    + " must be a duration such as 500ms, 10s, 2m or PT10S" + Text.formatActualValue(text));
        }
    }

    /** Formats a duration for a message, rounded down, as in {@code 250 ms} or {@code 1.5 s}. */
    public static String format(Duration duration) {
        return Text.formatDuration(duration);
    }
}
