package dev.holdfast.tck.internal.support;

import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** A reading of the monotonic clock, from which elapsed time is measured. */
public record Stopwatch(long startNanos) {

    public static Stopwatch start() {
        return new Stopwatch(System.nanoTime());
    }

    public static void sleep(Duration duration) throws InterruptedException {
        TimeUnit.NANOSECONDS.sleep(duration.toNanos());
    }

    public static String format(Duration duration) {
        return String.format(Locale.ROOT, "%.2f s", duration.toMillis() / 1000.0);
    }

    public Duration elapsed() {
        return durationUntil(start());
    }

    public Duration durationUntil(Stopwatch later) {
        return Duration.ofNanos(later.startNanos - startNanos);
    }

    public Duration remaining(Duration total) {
        return total.minus(elapsed());
    }

    public boolean hasElapsed(Duration total) {
        return remaining(total).isNegative();
    }

    public void sleepUntil(Duration total) throws InterruptedException {
        sleep(remaining(total));
    }
}
