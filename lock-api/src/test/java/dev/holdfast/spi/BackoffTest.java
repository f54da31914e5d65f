package dev.holdfast.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class BackoffTest {

    @Property(seed = "1", tries = 300)
    void delayDoublesUpToMaximumWithAtMostHalfJitter(
            @ForAll @LongRange(min = 1, max = 1_000_000_000) long initialNanos,
            @ForAll @IntRange(min = 1) int failureCount) {
        double expectedNanos = Math.min(initialNanos * Math.pow(2, failureCount - 1), 5e9);
        Duration delay = Backoff.between(Duration.ofNanos(initialNanos), Duration.ofSeconds(5))
                .after(failureCount);
        assertThat((double) delay.toNanos()).isBetween(expectedNanos / 2, expectedNanos);
    }
}
