package dev.holdfast.tck.internal.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.tck.Fixtures;
import dev.holdfast.tck.broken.ReferenceStore;
import dev.holdfast.tck.broken.TestStores;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckLogTest {
    private final Settings settings = Settings.from(System.getProperties());

    @TempDir
    Path directory;

    @Test
    void passingChecksSuppressOnlyTheirOwnLogLines() {
        List<String> shown = new CopyOnWriteArrayList<>();
        StreamHandler console = new StreamHandler() {
            @Override
            public synchronized void publish(LogRecord line) {
                if (line.getLevel().intValue() >= Level.INFO.intValue()) {
                    shown.add(line.getMessage());
                }
            }
        };
        Logger.getLogger("").addHandler(console);
        try {
            CheckRunner run = startChecks(
                    ReferenceStore.class,
                    Set.of("releaseReportsLoss", "permanentFailureEndsLock", "terminatedThreadsLockIsLogged"));
            System.getLogger("dev.holdfast").log(System.Logger.Level.WARNING, "Not the kit's");
            assertThat(run.cases().stream().map(run::awaitResult))
                    .hasSize(3)
                    .hasOnlyElementsOfType(CheckResult.Passed.class);
        } finally {
            Logger.getLogger("").removeHandler(console);
        }
        assertThat(shown).containsExactly("Not the kit's");
    }

    @Test
    void failureMessageContainsClientLogLines() {
        CheckRunner run = startChecks(TestStores.findBrokenStore("ThrowsWhenBusy"), Set.of("busyLockIsReportedAsBusy"));
        assertThat(run.awaitResult(run.cases().getFirst()))
                .isInstanceOfSatisfying(
                        CheckResult.Failed.class,
                        failed -> assertThat(failed.error().getMessage())
                                .containsPattern("\n  Logged: WARNING .*Duplicate key"));
    }

    private CheckRunner startChecks(Class<?> store, Set<String> checks) {
        List<CheckCase> cases = CheckCatalog.listAll().stream()
                .filter(each -> checks.contains(each.method().getName()))
                .toList();
        return CheckRunner.start(Fixtures.adapt(TestStores.newFixture(store, directory)), settings, cases);
    }
}
