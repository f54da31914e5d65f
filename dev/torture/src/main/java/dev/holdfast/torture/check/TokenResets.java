package dev.holdfast.torture.check;

import dev.holdfast.torture.history.Event.Granted;
import java.util.List;

/** The faults that may reset tokens. They divide a history into series, and tokens are comparable only within one. */
final class TokenResets {
    /** The series of a hold that was requested before a reset ended and granted after it began. */
    static final int UNKNOWN_SERIES = -1;

    private final List<FaultPeriod> resets;

    TokenResets(List<FaultPeriod> faults) {
        resets = faults.stream().filter(fault -> fault.effect().resetsTokens()).toList();
    }

    int getSeries(Granted grant) {
        long endedCount = resets.stream()
                .filter(reset -> reset.endNanos() < grant.requestNanos())
                .count();
        long startedCount = resets.stream()
                .filter(reset -> reset.start().timeNanos() <= grant.timeNanos())
                .count();
        return endedCount == startedCount ? (int) endedCount : UNKNOWN_SERIES;
    }
}
