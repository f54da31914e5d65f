package dev.holdfast.cli.run;

import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlotPeriodTest {
    private static final Instant MIDNIGHT = Instant.parse("2026-06-01T00:00:00Z");
    private static final List<ZoneId> ZONES =
            List.of(UTC, ZoneId.of("Asia/Kathmandu"), ZoneId.of("America/St_Johns"), ZoneId.of("Pacific/Kiritimati"));

    @ParameterizedTest
    @CsvSource({
        "1h,     2026-06-01T09:59:58Z, 2026-06-01T10:00:00Z",
        "' 1H ', 2026-06-01T10:30:02Z, 2026-06-01T10:00:00Z",
        "PT5M,   2026-06-01T10:04:29Z, 2026-06-01T10:00:00Z",
        "1d,     2026-06-01T23:59:01Z, 2026-06-01T00:00:00Z",
        "10s,    2026-06-01T10:00:16Z, 2026-06-01T10:00:20Z"
    })
    void slotAtReturnsPeriodStart(String period, Instant now, Instant slot) {
        assertThat(SlotPeriod.parse(period).slotAt(now, UTC)).isEqualTo(slot);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1m", "2m", "7m", "15m", "1h", "90m", "12h", "1d"})
    void slotAtIsEqualAcrossZonesAndClockSkew(String text) {
        SlotPeriod period = SlotPeriod.parse(text);
        for (int minute = 0; minute < 24 * 60; minute++) {
            Instant fired = MIDNIGHT.plus(Duration.ofMinutes(minute));
            Instant slot = period.slotAt(fired, UTC);
            for (ZoneId zone : ZONES) {
                assertThat(List.of(
                                period.slotAt(fired.minusSeconds(29), zone),
                                period.slotAt(fired.plusSeconds(29), zone)))
                        .containsOnly(slot);
            }
            assertThat(slot).isBetween(fired.minusSeconds(period.seconds() - 1), fired);
            assertThat(period.slotAt(fired.plusSeconds(period.seconds() - 29), UTC))
                    .isAfter(slot);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "Europe/London,       1d",
        "Europe/London,       6h",
        "Europe/Berlin,       1d",
        "America/New_York,    1d",
        "America/New_York,    12h",
        "Pacific/Auckland,    1d",
        "Australia/Lord_Howe, 1d"
    })
    void daylightSavingTimeSkipsNoRun(ZoneId zone, String text) {
        SlotPeriod period = SlotPeriod.parse(text);
        for (long offset = 0; offset < period.seconds(); offset += 30 * 60) {
            List<Instant> slots = new ArrayList<>();
            LocalDateTime wall = LocalDateTime.of(2026, 1, 1, 0, 0).plusSeconds(offset);
            for (; wall.getYear() == 2026; wall = wall.plusSeconds(period.seconds())) {
                Instant fired = wall.atZone(zone).toInstant();
                Instant slot = period.slotAt(fired.minusSeconds(20), zone);
                assertThat(period.slotAt(fired.plusSeconds(20), zone)).isEqualTo(slot);
                slots.add(slot);
            }
            assertThat(slots).as("%d s into the period", offset).isSorted().doesNotHaveDuplicates();
        }
    }
}
