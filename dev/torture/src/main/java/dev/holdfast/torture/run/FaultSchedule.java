package dev.holdfast.torture.run;

import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect;
import dev.holdfast.torture.model.RunConfig;
import dev.holdfast.torture.model.Store;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;

/**
 * Chooses the faults of each episode. Fault types come in shuffled rounds, so that even a short run includes each type.
 */
final class FaultSchedule {
    /** The faults that can be injected concurrently with another. */
    private static final List<Fault> SECOND_FAULTS =
            List.of(Fault.FREEZE_CLIENT, Fault.CUT_NETWORK, Fault.DROP_REPLIES, Fault.RESET_CONNECTIONS);

    private static final int EXPENSIVE_FAULT_PERIOD = 3;

    /** A rare fault is brief and has no second fault on its first occurrence, and then once in this many. */
    private static final int BRIEF_FAULT_PERIOD = 3;

    /** A fault to inject. {@code delay} is relative to the start of the episode. */
    record PlannedFault(Fault fault, int clientIndex, Duration delay, Duration duration) {}

    private final RunConfig config;
    private final int clientCount;
    private final Random random;
    private final Queue<Fault> round = new ArrayDeque<>();
    private final Map<Fault, Integer> timesChosen = new EnumMap<>(Fault.class);
    private int roundCount;
    private int silencedClientIndex = -1;

    FaultSchedule(RunConfig config, int clientCount) {
        this.config = config;
        this.clientCount = clientCount;
        // Without the set-up's name, runs with the same seed would all restart their JVMs at the same time.
        this.random =
                new Random(config.seed() * 1_000_003 + config.setup().toString().hashCode());
    }

    /** Returns one fault, or two that overlap. The first fault's client pins a hold. */
    List<PlannedFault> nextEpisode() {
        if (isResetPending()) {
            PlannedFault reset =
                    new PlannedFault(Fault.RESET_CONNECTIONS, silencedClientIndex, Duration.ZERO, chooseDuration());
            silencedClientIndex = -1;
            return List.of(reset);
        }
        Fault fault = nextFault();
        if (isRare(fault) && timesChosen.merge(fault, 1, Integer::sum) % BRIEF_FAULT_PERIOD == 1) {
            return List.of(new PlannedFault(
                    fault, random.nextInt(clientCount), Duration.ZERO, choosePercentage(config.lease(), 3, 13)));
        }
        PlannedFault first = new PlannedFault(fault, random.nextInt(clientCount), Duration.ZERO, chooseDuration());
        if (first.fault() == Fault.SILENCE_CONNECTIONS) {
            silencedClientIndex = first.clientIndex();
        }
        List<Fault> secondCandidates = SECOND_FAULTS.stream()
                .filter(other -> other != fault && config.faults().contains(other))
                .toList();
        if (secondCandidates.isEmpty() || random.nextInt(100) >= getSecondFaultPercent(first)) {
            return List.of(first);
        }
        // A relay supports one fault at a time, so two client faults target different clients.
        int offset = random.nextInt(first.fault().affectsOneClient() ? 1 : 0, clientCount);
        PlannedFault second = new PlannedFault(
                secondCandidates.get(random.nextInt(secondCandidates.size())),
                (first.clientIndex() + offset) % clientCount,
                isInstantaneous(first.fault()) ? Duration.ZERO : choosePercentage(first.duration(), 0, 50),
                chooseDuration());
        return List.of(first, second);
    }

    /**
     * Returns true if a client has silenced connections. The next episode resets them, or they would affect all later
     * ones.
     */
    boolean isResetPending() {
        return silencedClientIndex >= 0;
    }

    /**
     * Returns true if a hold must survive {@code fault} and few set-ups have it, so it might never be checked by
     * chance.
     */
    private boolean isRare(Fault fault) {
        return !Store.COMMON_FAULTS.contains(fault)
                && config.setup().getEffect(fault).survival() == FaultEffect.Survival.IF_BRIEF;
    }

    /** A second fault adds little time to a long fault, but can prevent the survival check of a brief one. */
    private int getSecondFaultPercent(PlannedFault first) {
        return first.duration().compareTo(config.lease().dividedBy(4)) < 0 ? 50 : 85;
    }

    private Fault nextFault() {
        while (round.isEmpty()) {
            boolean includesExpensive = roundCount++ % EXPENSIVE_FAULT_PERIOD == 0;
            List<Fault> faults = new ArrayList<>(config.faults());
            faults.removeIf(fault -> !includesExpensive && config.setup().isExpensive(fault));
            Collections.shuffle(faults, random);
            round.addAll(faults);
        }
        return round.remove();
    }

    /** Half of the durations are brief enough for a hold to survive. The others approach or exceed the lease. */
    private Duration chooseDuration() {
        return switch (random.nextInt(4)) {
            case 0, 1 -> choosePercentage(config.lease(), 3, 23);
            case 2 -> choosePercentage(config.lease(), 25, 110);
            default -> choosePercentage(config.lease(), 110, 140);
        };
    }

    private static boolean isInstantaneous(Fault fault) {
        return fault == Fault.SILENCE_CONNECTIONS || fault == Fault.SWITCH_OVER || fault == Fault.KILL_CLIENT;
    }

    private Duration choosePercentage(Duration base, int minPercent, int boundPercent) {
        return base.multipliedBy(random.nextInt(minPercent, boundPercent)).dividedBy(100);
    }
}
