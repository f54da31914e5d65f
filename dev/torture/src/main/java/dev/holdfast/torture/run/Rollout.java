package dev.holdfast.torture.run;

import static dev.holdfast.torture.model.Stage.BRIDGE;
import static dev.holdfast.torture.model.Stage.PLAIN;
import static dev.holdfast.torture.model.Stage.RELEASED;
import static dev.holdfast.torture.model.Stage.SHIFT;
import static dev.holdfast.torture.model.Stage.SWITCHED;

import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect;
import dev.holdfast.torture.model.Setup;
import dev.holdfast.torture.model.Stage;
import dev.holdfast.torture.model.Store;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.run.FaultSchedule.PlannedFault;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Tracks each client's {@link Stage}, which determines the stores that a fault can target and its permitted effect. A
 * move redeploys one client per step. Other set-ups have no steps.
 */
final class Rollout {
    private static final List<Step> MOVE_STEPS = List.of(
            new Step(0, BRIDGE),
            new Step(1, BRIDGE),
            // The rollback. One client keeps the current version, so that jobs, terms and permits are tested on a plain
            // URL too.
            new Step(0, PLAIN),
            new Step(1, RELEASED),
            new Step(2, BRIDGE),
            new Step(1, BRIDGE),
            new Step(0, BRIDGE),
            new Step(0, SHIFT),
            new Step(1, SHIFT),
            new Step(2, SHIFT));
    private static final List<Step> URL_SWITCH_STEPS =
            List.of(new Step(0, SWITCHED), new Step(1, SWITCHED), new Step(2, SWITCHED));

    record Step(int clientIndex, Stage stage) {}

    /** A fault, the store that it targets if it is a server fault, and its permitted effect. */
    record TargetedFault(Fault fault, Store store, FaultEffect effect) {}

    private final Setup setup;
    private final Random random;
    private final List<Step> steps;
    private final List<Stage> stages;

    // Confined to the run's thread.
    private int nextStepIndex;

    Rollout(Setup setup, long seed) {
        this.setup = setup;
        random = new Random(seed);
        steps = setup == Setup.BROKEN_MOVE ? URL_SWITCH_STEPS : setup.isMove() ? MOVE_STEPS : List.of();
        stages = new CopyOnWriteArrayList<>(
                Collections.nCopies(Workload.CLIENTS.size(), setup.isMove() ? RELEASED : PLAIN));
    }

    Stage getStage(int clientIndex) {
        return stages.get(clientIndex);
    }

    boolean hasOnlyLocks() {
        return stages.stream().allMatch(RELEASED::equals);
    }

    boolean isFinished() {
        return nextStepIndex == steps.size();
    }

    /** Returns true if the next step is due at {@code progress}. The steps are evenly spaced. */
    boolean isStepDue(double progress) {
        return !isFinished() && progress >= (nextStepIndex + 1.0) / (steps.size() + 1);
    }

    Step advanceStep() {
        Step step = steps.get(nextStepIndex++);
        stages.set(step.clientIndex(), step.stage());
        return step;
    }

    TargetedFault chooseTarget(PlannedFault plannedFault) {
        Fault fault = plannedFault.fault();
        Stage stage = getStage(plannedFault.clientIndex());
        List<Store> inUse = stages.stream()
                .flatMap(each -> each.getStores(setup).stream())
                .distinct()
                .toList();
        List<Store> targets =
                inUse.stream().filter(store -> canInject(store, fault)).toList();
        if (targets.isEmpty()) {
            return chooseTarget(new PlannedFault(
                    Fault.RESTART_SERVER, plannedFault.clientIndex(), plannedFault.delay(), plannedFault.duration()));
        }
        Store target = targets.get(random.nextInt(targets.size()));
        List<Store> affectedStores = fault.affectsOneClient()
                ? stage.getStores(setup)
                : inUse.stream()
                        .filter(store -> store.topology() == target.topology())
                        .toList();
        FaultEffect effect = FaultEffect.of(fault, affectedStores);
        // The survival guarantees apply to the current version. Release 0.1.0 loses holds under some of these faults.
        return new TargetedFault(
                fault, target, stage == RELEASED ? effect.combineWith(FaultEffect.ENDS_HOLDS_SAFELY) : effect);
    }

    /**
     * Data loss in the new store erases the cut-over, so a bridge that starts afterwards would issue the old store's
     * tokens.
     */
    private boolean canInject(Store store, Fault fault) {
        boolean losesCutOver = store.getEffect(fault).losesMarks()
                && store.topology() == setup.getNewStore().topology()
                && stages.containsAll(List.of(BRIDGE, SHIFT));
        return store.getFaults().contains(fault) && !losesCutOver;
    }
}
