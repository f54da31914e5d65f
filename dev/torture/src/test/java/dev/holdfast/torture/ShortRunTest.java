package dev.holdfast.torture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.torture.check.CheckResult.Kind;
import dev.holdfast.torture.check.CheckResult.Violation;
import dev.holdfast.torture.check.Report;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.RunConfig;
import dev.holdfast.torture.model.Setup;
import dev.holdfast.torture.run.Progress;
import dev.holdfast.torture.run.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** End-to-end runs with client JVMs. A failed test keeps its directory. */
class ShortRunTest {
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path directory;

    @Test
    void redisHoldSurvivesBriefFault() throws IOException {
        List<Fault> faults = List.of(Fault.CUT_NETWORK, Fault.RESTART_SERVER, Fault.FORCE_RELEASE);
        Report report = runSetup(Setup.REDIS, faults, 4, Setup.REDIS.getDefaultLease());

        assertThat(report.checkResult().violations())
                .as("%s%nin %s", report, directory)
                .isEmpty();
        assertThat(report.streamSurvivedFaults()).isNotEmpty();
        assertThat(report.countWrites(true)).isPositive();
    }

    @Test
    @Tag("slow")
    void redisHasNoViolationUnderAnyFault() throws IOException {
        List<Fault> faults = Setup.REDIS.getFaults();
        Report report = runSetup(Setup.REDIS, faults, 2 * faults.size(), Setup.REDIS.getDefaultLease());

        assertThat(report.checkResult().violations())
                .as("%s%nin %s", report, directory)
                .isEmpty();
        assertThat(report.streamFaults()).containsAll(faults);
    }

    @Test
    void storeWithoutExclusionFailsLockChecks() throws IOException {
        Report report = runSetup(Setup.BROKEN, Setup.BROKEN.getFaults(), 1, Duration.ofSeconds(2));

        assertThat(report.checkResult().violations())
                .map(Violation::kind)
                .containsAnyOf(Kind.OVERLAP, Kind.TOKEN_ORDER);
        assertThat(Main.createCommandLine().execute("--check", directory.toString()))
                .isEqualTo(1);
    }

    @Test
    @Tag("slow")
    void storeWithoutExclusionFailsJobAndElectionChecks() throws IOException {
        Report report = runSetup(Setup.BROKEN, Setup.BROKEN.getFaults(), 10, Duration.ofSeconds(2));

        assertThat(report.checkResult().violations())
                .map(Violation::kind)
                .contains(Kind.SLOT_REPEATED, Kind.GAP_TOO_SHORT, Kind.TWO_LEADERS);
    }

    @Test
    void storeThatLosesHoldsFailsOnlySurvivalCheck() throws IOException {
        Report report = runSetup(Setup.BROKEN_RENEWAL, Setup.BROKEN_RENEWAL.getFaults(), 1, Duration.ofSeconds(3));

        assertThat(report.checkResult().violations()).map(Violation::kind).containsOnly(Kind.LOST_HOLD);
    }

    private Report runSetup(Setup setup, List<Fault> faults, int faultCount, Duration lease) throws IOException {
        RunConfig config = new RunConfig(setup, faults, 1, lease);
        return Report.of(Run.execute(config, directory, new Progress(Duration.ZERO, faultCount), 1));
    }
}
