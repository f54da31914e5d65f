package dev.holdfast.torture.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.torture.model.Setup;
import dev.holdfast.torture.run.LanePlanner.Assignment;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LanePlannerTest {

    @ParameterizedTest
    @ValueSource(ints = {1, 4, 10, 100})
    void assignsEachSetupOnceAndEndsAllLanesTogether(int maxLanes) {
        List<List<Assignment>> lanes = LanePlanner.assignLanes(Setup.getCorrectSetups(), maxLanes);

        assertThat(lanes).hasSize(Math.min(maxLanes, Setup.getCorrectSetups().size()));
        assertThat(lanes.stream().flatMap(List::stream).map(Assignment::setup))
                .containsExactlyInAnyOrderElementsOf(Setup.getCorrectSetups());
        assertThat(lanes)
                .allSatisfy(lane ->
                        assertThat(lane).map(Assignment::endProgress).isSorted().endsWith(1.0));
    }

    @Test
    void assignsZooKeeperEnsembleItsOwnLane() {
        assertThat(LanePlanner.assignLanes(Setup.getCorrectSetups(), 10))
                .contains(List.of(new Assignment(Setup.ZOOKEEPER, 1)));
    }

    @Test
    void progressIsMinimumOfTimeAndFaultFractions() {
        Progress byFaults = new Progress(Duration.ZERO, 10);
        Progress byTime = new Progress(Duration.ofHours(2), 10);
        byFaults.addFaults(5);
        byTime.addFaults(10);

        assertThat(byFaults.getFraction()).isEqualTo(0.5);
        assertThat(byFaults.getFractionBetween(0.25, 0.75)).isEqualTo(0.5);
        assertThat(byTime.getFraction()).isLessThan(0.5);
    }
}
