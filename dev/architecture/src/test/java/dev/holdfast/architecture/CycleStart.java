package dev.holdfast.architecture;

import dev.holdfast.architecture.cycle.CycleEnd;

/** With {@link CycleEnd}, a deliberate package cycle that tests the cycle rule. */
public record CycleStart(CycleEnd end) {}
