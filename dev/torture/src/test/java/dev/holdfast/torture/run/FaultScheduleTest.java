package dev.holdfast.torture.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.RunConfig;
import dev.holdfast.torture.model.Setup;
import dev.holdfast.torture.run.FaultSchedule.PlannedFault;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FaultScheduleTest {
    private static final List<Fault> FAULTS = Setup.ZOOKEEPER.getFaults();

    @Test
    void seedDeterminesFaults() {
        assertThat(generateEpisodes(7, 50)).isEqualTo(generateEpisodes(7, 50)).isNotEqualTo(generateEpisodes(8, 50));
    }

    @Test
    void firstRoundContainsEveryFault() {
        assertThat(generateEpisodes(7, FAULTS.size() + 1))
                .map(plannedFaults -> plannedFaults.getFirst().fault())
                .containsAll(FAULTS);
    }

    @Test
    void secondFaultOverlapsFirstOnDifferentRelays() {
        assertThat(generateEpisodes(7, 500))
                .filteredOn(plannedFaults -> plannedFaults.size() == 2)
                .hasSizeGreaterThan(100)
                .allSatisfy(plannedFaults -> {
                    PlannedFault first = plannedFaults.getFirst();
                    PlannedFault second = plannedFaults.get(1);
                    assertThat(second.fault()).isNotEqualTo(first.fault());
                    assertThat(second.delay()).isLessThan(first.duration());
                    assertThat(first.fault().affectsOneClient() && first.clientIndex() == second.clientIndex())
                            .isFalse();
                });
    }

    @Test
    void firstLeaderIsolationIsBriefAndSingle() {
        assertThat(generateEpisodes(7, 50))
                .filteredOn(plannedFaults -> plannedFaults.getFirst().fault() == Fault.ISOLATE_LEADER)
                .first()
                .satisfies(plannedFaults -> assertThat(plannedFaults)
                        .singleElement()
                        .satisfies(plannedFault ->
                                assertThat(plannedFault.duration()).isLessThan(Duration.ofMillis(400))));
    }

    @Test
    void silencedConnectionsAreResetInNextEpisode() {
        List<PlannedFault> firstFaults = generateEpisodes(7, 200).stream()
                .map(plannedFaults -> plannedFaults.getFirst())
                .toList();
        assertThat(IntStream.range(1, firstFaults.size())
                        .filter(i -> firstFaults.get(i - 1).fault() == Fault.SILENCE_CONNECTIONS))
                .isNotEmpty()
                .allSatisfy(i -> assertThat(firstFaults.get(i))
                        .returns(Fault.RESET_CONNECTIONS, PlannedFault::fault)
                        .returns(firstFaults.get(i - 1).clientIndex(), PlannedFault::clientIndex));
    }

    private static List<List<PlannedFault>> generateEpisodes(long seed, int count) {
        RunConfig config = new RunConfig(Setup.ZOOKEEPER, FAULTS, seed, Duration.ofSeconds(3));
        return Stream.generate(new FaultSchedule(config, 3)::nextEpisode)
                .limit(count)
                .toList();
    }
}
