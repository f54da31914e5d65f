package dev.holdfast.tck.internal.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.holdfast.tck.Fixtures;
import dev.holdfast.tck.broken.Breaks;
import dev.holdfast.tck.broken.TcpStore;
import dev.holdfast.tck.broken.TestStores;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.fault.FaultSite;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Each broken store must fail the check that its {@link Breaks} names, with the expected message. */
class BrokenStoresTest {
    @TempDir
    Path directory;

    @TestFactory
    List<DynamicTest> concurrentChecksRejectBrokenStores() {
        return listStores(false).map(this::startCheck).toList();
    }

    /** These checks measure or pause the whole JVM, so they run one at a time. */
    @TestFactory
    Stream<DynamicTest> isolatedChecksRejectBrokenStores() {
        return listStores(true).map(this::startCheck);
    }

    private static Stream<Class<?>> listStores(boolean isolated) {
        return TestStores.listBrokenStores().stream()
                .filter(store -> (findCase(store).check().stage() == CheckStage.ISOLATED) == isolated);
    }

    private static CheckCase findCase(Class<?> store) {
        Breaks breaks = store.getAnnotation(Breaks.class);
        FaultSite site = TcpStore.class.isAssignableFrom(store) ? FaultSite.TCP : FaultSite.SPI;
        return CheckCatalog.select(List.of(breaks.rule())).stream()
                .filter(each -> each.method().getName().equals(breaks.check()))
                .filter(each -> !each.check().atBothSites() || each.site() == site)
                .findFirst()
                .orElseThrow(() -> new AssertionError("Rule " + breaks.rule() + " has no check " + breaks.check()));
    }

    private DynamicTest startCheck(Class<?> store) {
        Breaks breaks = store.getAnnotation(Breaks.class);
        CheckCase check = findCase(store);
        CheckRunner run = CheckRunner.start(
                Fixtures.adapt(TestStores.newFixture(store, directory)),
                Settings.from(System.getProperties()),
                List.of(check));
        return dynamicTest(
                breaks.rule() + " rejects " + store.getSimpleName(),
                () -> assertThat(run.awaitResult(check))
                        .as(store.getSimpleName())
                        .isInstanceOfSatisfying(CheckResult.Failed.class, failed -> {
                            assertThat(failed.observed())
                                    .as(store.getSimpleName())
                                    .contains(breaks.observed());
                            assertThat(failed.error())
                                    .hasMessageStartingWith("Rule " + breaks.rule() + " is broken")
                                    .hasMessageContainingAll(
                                            "Seen: " + failed.observed(),
                                            "Usual cause: " + check.check().cause());
                        }));
    }
}
