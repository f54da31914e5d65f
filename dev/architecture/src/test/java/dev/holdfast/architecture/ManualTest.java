package dev.holdfast.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every Java sample of the manual compiles, and every relative link has a target. */
class ManualTest {
    private static final Path ROOT = Path.of("..", "..");
    private static final Pattern SAMPLE = Pattern.compile("(?ms)^ *```java$(.*?)^ *```$");
    private static final Pattern DECLARATION =
            Pattern.compile("\\s*(@|public |class |record |interface |static |void )");
    private static final Pattern IMPORT = Pattern.compile("(?m)^ *import .*;");
    private static final Pattern LINK = Pattern.compile("]\\(([^):#]*)(?:#([^)]+))?\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

    static List<Path> listPages() throws IOException {
        try (Stream<Path> rootFiles = Files.list(ROOT);
                Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(rootFiles, docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }

    @Test
    void everySampleCompiles(@TempDir Path sourceDirectory) throws IOException {
        String context = Files.readString(Path.of("src/test/resources/sample-context.txt"));
        List<Path> sourceFiles = new ArrayList<>();
        sourceFiles.add(Files.writeString(sourceDirectory.resolve("SampleContext.java"), context));
        for (Path page : listPages()) {
            for (MatchResult sample : findMatches(SAMPLE, page)) {
                // The page's name in the file name tells where a compilation error comes from.
                String className = page.getFileName().toString().replaceAll("\\W", "_") + "_" + sourceFiles.size();
                String source = toCompilationUnit(className, sample.group(1), extractImports(context));
                sourceFiles.add(Files.writeString(sourceDirectory.resolve(className + ".java"), source));
            }
        }
        assertThat(sourceFiles).hasSizeGreaterThan(30);

        String classPath = System.getProperty("java.class.path");
        String[] arguments = Stream.concat(
                        Stream.of("-proc:none", "-cp", classPath),
                        sourceFiles.stream().map(Path::toString))
                .toArray(String[]::new);
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int exitCode = ToolProvider.getSystemJavaCompiler().run(null, null, errors, arguments);
        assertThat(exitCode).as(errors.toString(Charset.defaultCharset())).isZero();
    }

    /** A sample that has imports gets no others, so a missing import fails as it would for a reader. */
    private static String toCompilationUnit(String className, String sample, String defaultImports) {
        String imports = extractImports(sample);
        String body = IMPORT.matcher(sample).replaceAll("");
        if (imports.isEmpty()) {
            // ShedLock's interface has the same simple name as the SPI's.
            imports = body.contains("@Bean")
                    ? defaultImports + "import net.javacrumbs.shedlock.core.LockProvider;"
                    : defaultImports;
        }
        String members = DECLARATION.matcher(body).lookingAt() ? body : "void run() throws Exception {" + body + "}";
        return "%s%nabstract class %s extends SampleContext {%s}%n".formatted(imports, className, members);
    }

    private static String extractImports(String source) {
        return IMPORT.matcher(source).results().map(MatchResult::group).collect(Collectors.joining("\n"));
    }

    @ParameterizedTest
    @MethodSource("listPages")
    void everyRelativeLinkResolves(Path page) throws IOException {
        for (MatchResult link : findMatches(LINK, page)) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            assertThat(target).as("from %s", page).exists();
            if (link.group(2) != null) {
                assertThat(findMatches(HEADING, target))
                        .extracting(heading -> toAnchor(heading.group(1)))
                        .as("%s in %s", link.group(), page)
                        .contains(link.group(2));
            }
        }
    }

    private static String toAnchor(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
    }

    private static List<MatchResult> findMatches(Pattern pattern, Path page) throws IOException {
        return pattern.matcher(Files.readString(page)).results().toList();
    }
}
