package dev.holdfast.tck.internal.runner;

import dev.holdfast.tck.internal.support.Stopwatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** The rule-by-rule report of a run, in Markdown. */
final class MarkdownReport {
    private MarkdownReport() {}

    /** Waits for the run to end, and writes a file named after the test. */
    static void write(CheckCatalog catalog, Class<?> test, Settings settings, CheckRunner runner) {
        Path file = settings.reports().resolve(test.getName() + ".md");
        String text = render(catalog.title() + ": " + test.getSimpleName(), settings, runner);
        try {
            Files.createDirectories(settings.reports());
            Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot write " + file + ": set holdfast.tck.reports to another directory", e);
        }
        System.out.println(catalog.title() + ": " + formatSummary(runner) + " See " + file.toAbsolutePath());
    }

    private static String render(String title, Settings settings, CheckRunner runner) {
        String head = """
                # %s

                %s

                - Store: `%s`
                - Server: %s
                - Rules: %s
                - Java %d, %s threads, time stretched by %s

                | Rule | Check | Result | Detail |
                |---|---|---|---|
                """.formatted(
                        title,
                        formatSummary(runner),
                        runner.backend(),
                        runner.server(),
                        settings.rules().isEmpty() ? "all" : "only " + String.join(", ", settings.rules()),
                        Runtime.version().feature(),
                        settings.virtualThreads() ? "virtual" : "platform",
                        settings.stretch());
        return runner.cases().stream()
                .map(checkCase -> "| %s | %s | %s |\n"
                        .formatted(
                                checkCase.rule(),
                                checkCase.title(),
                                formatCells(checkCase, runner.awaitResult(checkCase))))
                .collect(Collectors.joining("", head, ""));
    }

    private static String formatSummary(CheckRunner runner) {
        List<String> unchecked = runner.cases().stream()
                .map(CheckCase::rule)
                .distinct()
                .filter(rule -> runner.cases().stream()
                        .filter(checkCase -> checkCase.rule().equals(rule))
                        .allMatch(checkCase -> runner.awaitResult(checkCase) instanceof CheckResult.Skipped))
                .toList();
        return "%d passed, %d failed, %d skipped.%s"
                .formatted(
                        countResults(runner, CheckResult.Passed.class),
                        countResults(runner, CheckResult.Failed.class),
                        countResults(runner, CheckResult.Skipped.class),
                        unchecked.isEmpty()
                                ? ""
                                : " Rules with every check skipped: " + String.join(", ", unchecked) + ".");
    }

    private static long countResults(CheckRunner runner, Class<? extends CheckResult> kind) {
        return runner.cases().stream()
                .map(runner::awaitResult)
                .filter(kind::isInstance)
                .count();
    }

    private static String formatCells(CheckCase checkCase, CheckResult result) {
        return switch (result) {
            case CheckResult.Failed failed ->
                "**FAILED** | "
                        + failed.observed().replaceAll("\\p{Cntrl}", " ").replace("|", "\\|") + ". Usual cause: "
                        + checkCase.check().cause();
            case CheckResult.Skipped skipped -> "skipped | " + skipped.reason();
            case CheckResult.Passed passed -> "passed | " + Stopwatch.format(passed.elapsed());
        };
    }
}
