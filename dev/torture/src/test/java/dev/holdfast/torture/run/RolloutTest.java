package dev.holdfast.torture.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect.DropScope;
import dev.holdfast.torture.model.Setup;
import dev.holdfast.torture.model.Stage;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.run.FaultSchedule.PlannedFault;
import dev.holdfast.torture.run.Rollout.TargetedFault;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RolloutTest {

    @Test
    void moveEndsAtShiftAndMixesShiftOnlyWithBridge() {
        Rollout rollout = new Rollout(Setup.MOVE_MYSQL_REDIS, 1);
        assertThat(getStages(rollout)).containsOnly(Stage.RELEASED);
        while (rollout.isStepDue(1)) {
            rollout.advanceStep();
            if (getStages(rollout).contains(Stage.SHIFT)) {
                assertThat(getStages(rollout)).isSubsetOf(Stage.BRIDGE, Stage.SHIFT);
            }
        }
        assertThat(getStages(rollout)).containsOnly(Stage.SHIFT);
    }

    @Test
    void chooseTargetCoversEveryStoreInUse() {
        Setup setup = Setup.MOVE_MYSQL_REDIS;
        Rollout rollout = new Rollout(setup, 1);
        assertThat(sampleTargets(rollout, Fault.FREEZE_SERVER, 0))
                .map(TargetedFault::store)
                .containsOnly(setup.getOldStore());
        rollout.advanceStep();
        assertThat(sampleTargets(rollout, Fault.FREEZE_SERVER, 0))
                .map(TargetedFault::store)
                .containsOnly(setup.getOldStore(), setup.getNewStore());
    }

    @Test
    void connectionResetDropsOnlyPessimisticClaims() {
        Rollout rollout = new Rollout(Setup.MOVE_OPTIMISTIC_PESSIMISTIC, 1);
        int bridged = rollout.advanceStep().clientIndex();
        assertThat(sampleTargets(rollout, Fault.RESET_CONNECTIONS, bridged))
                .allMatch(targetedFault -> targetedFault.effect().dropScope() == DropScope.CLIENT);
        assertThat(sampleTargets(rollout, Fault.RESET_CONNECTIONS, bridged + 1))
                .allMatch(targetedFault -> targetedFault.effect().dropScope() == DropScope.NONE);
    }

    private static List<Stage> getStages(Rollout rollout) {
        return IntStream.range(0, Workload.CLIENTS.size())
                .mapToObj(rollout::getStage)
                .toList();
    }

    private static List<TargetedFault> sampleTargets(Rollout rollout, Fault fault, int client) {
        return Stream.generate(
                        () -> rollout.chooseTarget(new PlannedFault(fault, client, Duration.ZERO, Duration.ZERO)))
                .limit(20)
                .toList();
    }
}
