package dev.holdfast.torture.model;

import java.time.Duration;
import java.util.List;

/** The parameters of one run. */
public record RunConfig(Setup setup, List<Fault> faults, long seed, Duration lease) {
    /** Returns true if a hold must survive at least one of {@code faults}. */
    public boolean promisesSurvival() {
        return faults.stream()
                .anyMatch(fault -> setup.getEffect(fault).survival() != FaultEffect.Survival.NOT_PROMISED);
    }
}
