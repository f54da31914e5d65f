package dev.holdfast.architecture.cycle;

import dev.holdfast.architecture.CycleStart;

/** With {@link CycleStart}, a deliberate package cycle that tests the cycle rule. */
public record CycleEnd(CycleStart start) {}
