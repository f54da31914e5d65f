package dev.holdfast.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {

    @ParameterizedTest
    @CsvSource({"500ms, PT0.5S", "' 1.5 S ', PT1.5S", "2m, PT2M", "1h, PT1H", "1d, PT24H", "pt10s, PT10S"})
    void parseAcceptsUnitsAndIso8601(String text, Duration expected) {
        assertThat(Durations.parse("wait", text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "10", "-1s", "ten seconds", "1y"})
    void parseRejectsOtherText(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Durations.parse("wait", text))
                .withMessageContainingAll("wait", "500ms");
    }

    @ParameterizedTest
    @CsvSource({"PT0.25S, 250 ms", "PT1.5S, 1.5 s", "PT41.9S, 41 s", "PT5M, 5 min", "PT2H1M, 2 h 1 min"})
    void formatRoundsDownToReadableUnit(Duration duration, String expected) {
        assertThat(Durations.format(duration)).isEqualTo(expected);
    }
}
