package dev.holdfast.torture.check;

import static dev.holdfast.torture.history.Event.JobStep.ENDED;
import static dev.holdfast.torture.history.Event.JobStep.FINISHED;
import static dev.holdfast.torture.history.Event.JobStep.RECORDED;
import static dev.holdfast.torture.history.Event.JobStep.SKIPPED;
import static dev.holdfast.torture.history.Event.JobStep.STARTED;
import static dev.holdfast.torture.model.Workload.JobMode.AT_MOST_ONCE;
import static dev.holdfast.torture.model.Workload.JobMode.GAP;
import static dev.holdfast.torture.model.Workload.JobMode.UNTIL_DONE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.torture.check.CheckResult.Kind;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect;
import dev.holdfast.torture.model.FaultEffect.DropScope;
import dev.holdfast.torture.model.Workload;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class JobCheckTest {
    private static final long GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(Workload.SLOT_MILLIS);

    private final SyntheticHistory history = new SyntheticHistory(false);

    @Test
    void reportsRepeatedSlotDespiteDroppedClaims() {
        addStart("a", 1, 0, 5);
        history.addEpisode(FaultEffect.fenced(DropScope.ALL));
        addStart("b", 1, 15, 16);
        assertThat(history.findViolations()).containsExactly(Kind.SLOT_REPEATED);
    }

    @Test
    void reportsOutOfOrderStartButNotLateEvent() {
        addStart("a", 3, 2, 5);
        addStart("b", 2, 0, 50);
        assertThat(history.findViolations()).isEmpty();
        addStart("b", 1, 6, 7);
        assertThat(history.findViolations()).containsExactly(Kind.SLOT_REPEATED);
    }

    @Test
    void acceptsOneRepeatAfterDataLoss() {
        addStart("a", 1, 0, 5);
        history.addEpisode(FaultEffect.LOSES_DATA);
        addStart("b", 1, 21, 22);
        assertThat(history.findViolations()).isEmpty();
        assertThat(history.check().expectedAnomalies()).containsExactly(Map.entry(Fault.FAIL_OVER, 1L));
        addStart("a", 1, 23, 24);
        assertThat(history.findViolations()).containsExactly(Kind.SLOT_REPEATED);
    }

    @Test
    void reportsRepeatBeforeDataLoss() {
        addStart("a", 1, 0, 5);
        addStart("b", 1, 6, 7);
        history.addEpisode(FaultEffect.LOSES_DATA);
        assertThat(history.findViolations()).containsExactly(Kind.SLOT_REPEATED);
    }

    @Test
    void reportsStartsWithinGap() {
        history.addJobStep("a", GAP, 0, 0, GAP_NANOS / 2, STARTED);
        history.addJobStep("b", GAP, 0, GAP_NANOS, GAP_NANOS + 1, STARTED);
        assertThat(history.findViolations()).isEmpty();
        history.addJobStep("a", GAP, 0, GAP_NANOS + 2, GAP_NANOS * 3 / 2, STARTED);
        assertThat(history.findViolations()).containsExactly(Kind.GAP_TOO_SHORT);
    }

    @Test
    void acceptsTakeoverAndSupersededSlot() {
        history.addJobStep("a", UNTIL_DONE, 1, 0, 1, STARTED);
        history.addJobStep("a", UNTIL_DONE, 2, 2, 3, STARTED);
        addFinishedRun("b", 2, 2, 4);
        history.addJobStep("a", UNTIL_DONE, 1, 7, 8, SKIPPED);
        assertThat(history.findViolations()).isEmpty();
    }

    @Test
    void reportsUnfinishedLastSlot() {
        addFinishedRun("a", 1, 0, 1);
        history.addJobStep("a", UNTIL_DONE, 2, 5, 6, ENDED);
        assertThat(history.findViolations()).containsExactly(Kind.SLOT_UNFINISHED);
    }

    @Test
    void reportsSlotSkippedBeforeFinish() {
        history.addJobStep("a", UNTIL_DONE, 1, 0, 1, SKIPPED);
        addFinishedRun("b", 2, 2, 3);
        history.addEpisode(FaultEffect.LOSES_DATA);
        assertThat(history.findViolations()).containsExactly(Kind.SLOT_UNFINISHED);
    }

    @Test
    void reportsRerunByStandbyUnlessClaimWasDropped() {
        addFinishedRun("a", 1, 0, 12);
        history.addJobStep("b", UNTIL_DONE, 1, 0, 15, STARTED);
        assertThat(history.findViolations()).containsExactly(Kind.SLOT_REPEATED);
        history.addEpisode(FaultEffect.fenced(DropScope.CLIENT));
        assertThat(history.findViolations()).isEmpty();
        history.addJobStep("b", UNTIL_DONE, 1, 16, 17, STARTED);
        assertThat(history.findViolations()).containsExactly(Kind.SLOT_REPEATED);
    }

    @Test
    void reportsMissedSlotWithoutFault() {
        history.events.add(new Event.SlotSchedule(1, 1, 2, true));
        addContendedStart(1, 5);
        history.addJobStep("a", AT_MOST_ONCE, 2, 10, 11, SKIPPED);
        assertThat(history.findViolations()).containsExactly(Kind.SLOT_MISSED);
    }

    @Test
    void acceptsMissedSlotDuringPreviousRun() {
        history.events.add(new Event.SlotSchedule(1, 1, 2, true));
        addContendedStart(1, 12);
        history.addJobStep("b", AT_MOST_ONCE, 2, 10, 11, SKIPPED);
        assertThat(history.findViolations()).isEmpty();
    }

    @Test
    void reportsMissedSlotDespiteLateAttemptAtPreviousSlot() {
        history.events.add(new Event.SlotSchedule(1, 1, 2, true));
        addContendedStart(1, 5);
        history.addJobStep("b", AT_MOST_ONCE, 1, 9, 12, SKIPPED);
        history.addJobStep("a", AT_MOST_ONCE, 2, 10, 11, SKIPPED);
        assertThat(history.findViolations()).containsExactly(Kind.SLOT_MISSED);
    }

    @Test
    void reportsLackOfContention() {
        history.events.add(new Event.SlotSchedule(1, 1, 1, true));
        addStart("a", 1, 0, 2);
        history.addJobStep("a", AT_MOST_ONCE, 1, 0, 3, ENDED);
        history.addJobStep("b", AT_MOST_ONCE, 1, 4, 5, SKIPPED);
        assertThat(history.findViolations()).containsExactly(Kind.NO_CONTENTION);
    }

    private void addStart(String client, long slot, long requestNanos, long timeNanos) {
        history.addJobStep(client, AT_MOST_ONCE, slot, requestNanos, timeNanos, STARTED);
    }

    /** Both clients try the slot at time 0, and client a starts it. */
    private void addContendedStart(long slot, long runEndNanos) {
        addStart("a", slot, 0, 2);
        history.addJobStep("b", AT_MOST_ONCE, slot, 0, 2, SKIPPED);
        history.addJobStep("a", AT_MOST_ONCE, slot, 0, runEndNanos, ENDED);
    }

    private void addFinishedRun(String client, long slot, long requestNanos, long started) {
        history.addJobStep(client, UNTIL_DONE, slot, requestNanos, started, STARTED);
        history.addJobStep(client, UNTIL_DONE, slot, requestNanos, started + 1, FINISHED);
        history.addJobStep(client, UNTIL_DONE, slot, requestNanos, started + 2, RECORDED);
    }
}
