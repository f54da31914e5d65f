package dev.holdfast.torture.run;

import dev.holdfast.torture.model.Setup;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * Assigns set-ups to concurrent lanes. The set-ups of a lane run sequentially and divide the shared {@link Progress} by
 * weight, so no lane waits for another and all end together.
 */
public final class LanePlanner {
    /** A set-up, and the progress at which it ends. */
    public record Assignment(Setup setup, double endProgress) {}

    private LanePlanner() {}

    public static List<List<Assignment>> assignLanes(List<Setup> setups, int maxLanes) {
        List<List<Setup>> lanes = new ArrayList<>();
        while (lanes.size() < Math.min(maxLanes, setups.size())) {
            lanes.add(new ArrayList<>());
        }
        setups.stream()
                .sorted(Comparator.comparingInt(Setup::getWeight).reversed())
                .forEach(setup -> Collections.min(lanes, Comparator.comparingInt(LanePlanner::sumWeights))
                        .add(setup));
        // Reverse every other lane, or the set-ups with the highest CPU cost would all run at once.
        for (int i = 1; i < lanes.size(); i += 2) {
            Collections.reverse(lanes.get(i));
        }
        return lanes.stream().map(LanePlanner::toAssignments).toList();
    }

    private static List<Assignment> toAssignments(List<Setup> lane) {
        List<Assignment> assignments = new ArrayList<>();
        for (int i = 0; i < lane.size(); i++) {
            assignments.add(new Assignment(
                    lane.get(i), (double) sumWeights(lane.subList(0, i + 1)) / sumWeights(lane)));
        }
        return assignments;
    }

    private static int sumWeights(List<Setup> setups) {
        return setups.stream().mapToInt(Setup::getWeight).sum();
    }
}
