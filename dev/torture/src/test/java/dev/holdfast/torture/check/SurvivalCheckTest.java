package dev.holdfast.torture.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.torture.check.CheckResult.Kind;
import dev.holdfast.torture.check.SurvivalCheck.Result;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect;
import dev.holdfast.torture.model.FaultEffect.DropScope;
import dev.holdfast.torture.model.FaultEffect.Survival;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Client a pins a hold at time 0, and a fault begins at 10. A quarter of the lease is 25. */
class SurvivalCheckTest {
    private final SyntheticHistory history = new SyntheticHistory(true);

    @Test
    void acceptsHoldValidOneLeaseAfterBriefFault() {
        addPinnedHold(134);
        addFault(34, FaultEffect.SAFE);
        assertThat(getLastResult()).isEqualTo(Result.SURVIVED);
        assertThat(history.findViolations()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"5", "20", "133"})
    void reportsHoldLostWithinOneLeaseOfBriefFault(long timeNanos) {
        addLostHold(timeNanos);
        addFault(34, FaultEffect.SAFE);
        assertThat(getLastResult()).isEqualTo(Result.LOST);
        assertThat(history.findViolations()).containsExactly(Kind.LOST_HOLD);
    }

    @ParameterizedTest
    @CsvSource({"IF_BRIEF,35,NOT_PROMISED", "NOT_PROMISED,11,NOT_PROMISED", "ALWAYS,300,LOST"})
    void resultDependsOnGuaranteeAndMeasuredDuration(Survival survival, long endNanos, Result expected) {
        addLostHold(90);
        addFault(endNanos, new FaultEffect(DropScope.NONE, survival, false, false));
        assertThat(getLastResult()).isEqualTo(expected);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "the holder stalled,             a,     50,  55, INCONCLUSIVE",
        "the store stalled,              store,  0,   5, INCONCLUSIVE",
        "the stall was too short,        a,     50,  54, LOST",
        "it fell within the fault,       store, 10,  34, LOST",
        "another client stalled,         b,     40,  90, LOST",
        "it came after the loss,         a,     90, 200, LOST",
        "it came before the hold's claim, a,   -90,   0, LOST"
    })
    void addsStallsToFaultDuration(String reason, String source, long startNanos, long endNanos, Result expected) {
        addLostHold(90);
        addFault(30, FaultEffect.SAFE);
        history.events.add(new Event.Stalled(source, startNanos, endNanos));
        assertThat(getLastResult()).isEqualTo(expected);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "both are brief together,        IF_BRIEF, 20, a, 34, LOST",
        "they are too long together,     IF_BRIEF, 20, a, 35, NOT_PROMISED",
        "the long one affects another,   IF_BRIEF, 20, b, 99, LOST",
        "one may block the other route,  ALWAYS,   80, a, 16, NOT_PROMISED"
    })
    void combinesDurationsOfTwoFaults(
            String reason, Survival first, long endNanos, String client, long secondEndNanos, Result expected) {
        addLostHold(90);
        addFault(endNanos, new FaultEffect(DropScope.NONE, first, false, false));
        history.addFault(Fault.CUT_NETWORK, 15, secondEndNanos, FaultEffect.SAFE, client, SyntheticHistory.LOCK);
        assertThat(getLastResult()).isEqualTo(expected);
    }

    @Test
    void claimOverlappingEarlierFaultIsInconclusive() {
        history.events.add(new Event.HoldPinned("none", "a", SyntheticHistory.LOCK));
        history.addFault(Fault.FAIL_OVER, -20, 0, FaultEffect.fenced(DropScope.ALL), "a", SyntheticHistory.LOCK);
        addLostHold(90);
        addFault(20, FaultEffect.SAFE);
        assertThat(getLastResult()).isEqualTo(Result.INCONCLUSIVE);
    }

    @Test
    void reportsRunWithoutConclusiveEpisode() {
        addPinnedHold(200);
        addFault(20, FaultEffect.SAFE);
        history.events.add(new Event.Stalled("a", 30, 60));
        assertThat(history.findViolations()).containsExactly(Kind.SURVIVAL_INCONCLUSIVE);
    }

    @Test
    void holdNotObservedLongEnoughIsInconclusive() {
        addPinnedHold(119);
        addFault(20, FaultEffect.SAFE);
        assertThat(getLastResult()).isEqualTo(Result.INCONCLUSIVE);
    }

    private String addPinnedHold(long endNanos) {
        String hold = history.addHold("a", true, 0, endNanos, 256).holdId();
        history.events.add(new Event.HoldPinned(hold, "a", SyntheticHistory.LOCK));
        return hold;
    }

    private void addLostHold(long timeNanos) {
        String hold = addPinnedHold(timeNanos - 1);
        history.events.add(new Event.Lost(timeNanos, hold, "synthetic"));
    }

    private void addFault(long endNanos, FaultEffect effect) {
        history.addFault(Fault.FREEZE_SERVER, 10, endNanos, effect, "a", SyntheticHistory.LOCK);
        history.events.add(new Event.HoldUnpinned(500));
        history.addRecovery();
    }

    private Result getLastResult() {
        List<SurvivalCheck.EpisodeResult> episodeResults = history.check().survival();
        return episodeResults.getLast().result();
    }
}
