package dev.holdfast.tck.internal.runner;

import dev.holdfast.tck.internal.support.Fixture;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;

/** Starts the checks of one {@link CheckCatalog} constant, and presents each as a JUnit dynamic test. */
public final class DynamicTestFactory {
    private DynamicTestFactory() {}

    public static Stream<DynamicTest> createTests(CheckCatalog catalog, Class<?> test, Callable<Fixture> fixture)
            throws Exception {
        Settings settings = Settings.from(System.getProperties());
        List<CheckCase> cases = CheckCatalog.select(settings.rules()).stream()
                .filter(catalog::contains)
                .toList();
        if (cases.isEmpty()) {
            return Assumptions.abort("holdfast.tck.rules names no rule that this class checks");
        }
        CheckRunner runner = CheckRunner.start(fixture.call(), settings, cases);
        return cases.stream()
                .map(checkCase ->
                        DynamicTest.dynamicTest(checkCase.name(), () -> reportResult(runner.awaitResult(checkCase))))
                .onClose(() -> MarkdownReport.write(catalog, test, settings, runner));
    }

    private static void reportResult(CheckResult result) {
        switch (result) {
            case CheckResult.Failed failed -> throw failed.error();
            case CheckResult.Skipped skipped -> Assumptions.abort(skipped.reason());
            case CheckResult.Passed _ -> {}
        }
    }
}
