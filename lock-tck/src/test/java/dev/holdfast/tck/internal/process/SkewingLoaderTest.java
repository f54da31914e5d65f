package dev.holdfast.tck.internal.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class SkewingLoaderTest {
    /** The loop gives {@code get} a stack map, which the verifier checks after the rewrite. */
    public static final class ClockReader implements Supplier<List<Long>> {
        @Override
        @SuppressWarnings("JavaTimeDefaultTimeZone") // systemDefaultZone is one of the replaced methods.
        public List<Long> get() {
            List<Long> readings = new ArrayList<>(
                    List.of(System.currentTimeMillis(), Instant.now().toEpochMilli()));
            for (Clock clock : List.of(Clock.systemUTC(), Clock.systemDefaultZone())) {
                readings.add(clock.millis());
            }
            LongSupplier methodReference = System::currentTimeMillis;
            readings.add(methodReference.getAsLong());
            return readings;
        }
    }

    @Test
    void directCallsAndMethodReferencesReadSkewedClock() throws Exception {
        Supplier<?> reader = (Supplier<?>) new SkewingLoader()
                .loadClass(ClockReader.class.getName())
                .getConstructor()
                .newInstance();
        long minMillis = SkewedClock.currentTimeMillis();
        List<?> readings = (List<?>) reader.get();
        long maxMillis = SkewedClock.currentTimeMillis();
        assertThat(readings)
                .hasSize(5)
                .allSatisfy(millis -> assertThat((Long) millis).isBetween(minMillis, maxMillis));
    }
}
