package dev.holdfast.tck.internal.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.holdfast.tck.Fixtures;
import dev.holdfast.tck.internal.support.Timing;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    private static Settings parseSetting(String name, String value) {
        Properties properties = new Properties();
        properties.setProperty("holdfast.tck." + name, value);
        return Settings.from(properties);
    }

    @Test
    void stretchScalesLeasesAndBounds() {
        Timing unscaled = new Timing(Fixtures.adapt(() -> "memory:"), 1);
        Timing scaled = new Timing(
                Fixtures.adapt(() -> "memory:"),
                parseSetting("stretch", " 2.5 ").stretch());

        assertThat(scaled.shortLease())
                .isEqualTo(unscaled.shortLease().multipliedBy(5).dividedBy(2));
        assertThat(scaled.tolerance())
                .isEqualTo(unscaled.tolerance().multipliedBy(5).dividedBy(2));
        assertThat(scaled.grantTimeout()).isEqualTo(scaled.tolerance().plus(Duration.ofSeconds(2)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.5", "21", "-1", "NaN", "2x", "1,5"})
    void invalidStretchIsRejected(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> parseSetting("stretch", text))
                .withMessageContainingAll("holdfast.tck.stretch", "1 to 20", text);
    }

    @Test
    void rulesAndSectionsSelectChecks() {
        List<CheckCase> chosen =
                CheckCatalog.select(parseSetting("rules", " 1, 6.3 ").rules());

        assertThat(chosen.stream().map(CheckCase::rule).distinct()).containsExactly("1.1", "1.2", "1.3", "1.4", "6.3");
    }

    @Test
    void unknownRuleIsRejected() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> CheckCatalog.select(List.of("6.3", "6.30")))
                .withMessageContainingAll("holdfast.tck.rules", "6.30");
    }

    @Test
    void threadsArePlatformThreadsByDefault() {
        assertThat(isVirtual(parseSetting("threads", ""))).isFalse();
        assertThat(isVirtual(parseSetting("threads", " Virtual"))).isTrue();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> parseSetting("threads", "green"))
                .withMessageContaining("virtual or platform");
    }

    private static boolean isVirtual(Settings settings) {
        return settings.newThreadFactory().newThread(() -> {}).isVirtual();
    }
}
