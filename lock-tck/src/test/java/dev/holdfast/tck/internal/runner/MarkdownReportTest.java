package dev.holdfast.tck.internal.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.tck.Fixtures;
import dev.holdfast.tck.broken.TestStores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MarkdownReportTest {
    @Test
    void reportListsPassedFailedAndSkippedChecks(@TempDir Path directory) throws IOException {
        Class<?> store = TestStores.findBrokenStore("FoldsCase");
        Settings settings = new Settings(List.of("1.3", "2.5", "6.8"), 2, false, directory.resolve("reports"));
        CheckRunner run = CheckRunner.start(
                Fixtures.adapt(TestStores.newFixture(store, directory)),
                settings,
                CheckCatalog.select(settings.rules()));

        MarkdownReport.write(CheckCatalog.LOCKS, getClass(), settings, run);

        assertThat(Files.readString(directory.resolve("reports/" + getClass().getName() + ".md")))
                .contains("2 passed, 1 failed, 3 skipped. Rules with every check skipped: 6.8.")
                .contains("- Server: " + store.getName(), "- Rules: only 1.3, 2.5, 6.8", "stretched by 2.0")
                .containsPattern(
                        "\\| 1\\.3 .* \\*\\*FAILED\\*\\* \\| Lock \"A\" was busy .* Usual cause: The store folds")
                .contains("| 2.5 | newCondition is unsupported | passed |")
                .contains("| skipped | the store lives in one process |");
    }
}
