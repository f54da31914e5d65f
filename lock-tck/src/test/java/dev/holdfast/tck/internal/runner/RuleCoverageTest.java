package dev.holdfast.tck.internal.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class RuleCoverageTest {
    @Test
    void checkedRulesEqualPublishedRules() throws IOException {
        List<String> published = Pattern.compile("(?m)^\\W*(\\d+\\.\\d+)\\*")
                .matcher(Files.readString(Path.of("..", "docs", "contract.md")))
                .results()
                .map(rule -> rule.group(1))
                .toList();

        assertThat(CheckCatalog.listAll().stream().map(CheckCase::rule).distinct())
                .containsExactlyElementsOf(published);
    }

    @Test
    void numberedSectionsContainOnlyNumberedRules() throws IOException {
        String section = "";
        for (String line : Files.readAllLines(Path.of("..", "docs", "contract.md"))) {
            if (line.startsWith("## ")) {
                section = line.split(" ", 3)[1];
            } else if (section.matches("\\d+") && line.matches("([-*]|\\d+\\.) .*")) {
                assertThat(line).startsWith("- **" + section + ".");
            }
        }
    }

    @Test
    void catalogContainsEveryCheckClass() throws IOException {
        try (var files = Files.walk(Path.of("src/main/java/dev/holdfast/tck"))) {
            List<String> written = files.map(
                            file -> file.getFileName().toString().replace(".java", ""))
                    .filter(name -> name.endsWith("Checks"))
                    .toList();

            assertThat(CheckCatalog.listAll().stream()
                            .map(each -> each.method().getDeclaringClass().getSimpleName()))
                    .hasSameElementsAs(written);
        }
    }
}
