package dev.holdfast.torture.check;

import dev.holdfast.torture.model.Fault;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * The result of checking a history.
 *
 * @param expectedAnomalies for each fault type, the number of overlapping holds and repeated job starts that it
 *     explains, because the store dropped a claim or lost a mark
 * @param survival the outcome for each episode's pinned hold
 * @param recoveries the recovery time after each episode
 */
public record CheckResult(
        List<Violation> violations,
        Map<Fault, Long> expectedAnomalies,
        List<SurvivalCheck.EpisodeResult> survival,
        List<Duration> recoveries) {

    public enum Kind {
        OVERLAP,
        TOKEN_ORDER,
        STALE_WRITE,
        LOST_UPDATE,
        VALID_WRITE_REFUSED,
        TWO_LEADERS,
        TOO_MANY_PERMITS,
        SLOT_REPEATED,
        GAP_TOO_SHORT,
        SLOT_UNFINISHED,
        SLOT_MISSED,
        NO_CONTENTION,
        LOST_HOLD,
        SURVIVAL_INCONCLUSIVE,
        NO_RECOVERY,
        RESOURCE_LEAK,
        FAILURE
    }

    public record Violation(Kind kind, String detail) {}

    public boolean passed() {
        return violations.isEmpty();
    }
}
