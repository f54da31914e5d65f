package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.fixtures.Ports;
import dev.holdfast.spi.LockProvider;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MainIT {

    @ParameterizedTest
    @ValueSource(strings = {"run", "list", "inspect", "release", "check", "demo"})
    void helpIsCaseInsensitiveAndHasExample(String command) throws Exception {
        assertThat(CliResult.run(command.toUpperCase(Locale.ROOT), "--HELP").assertSuccess())
                .containsSubsequence("--url", "Example:", "holdfast " + command);
    }

    @Test
    void versionOptionPrintsVersion() throws Exception {
        assertThat(CliResult.run("--version").out().strip()).matches("holdfast \\d+\\.\\d+\\.\\d+.*");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    --verbose                                    | holdfast --help
                    dem                                          | Did you mean demo?
                    demo --url                                   | Missing required parameter
                    demo redis://:hunter2@127.0.0.1              | Unmatched argument
                    demo --uri=redis://:hunter2@127.0.0.1        | Did you mean --url?
                    demo --url nonsense                          | must start with a scheme
                    check --url nosuch://:hunter2@127.0.0.1      | nosuch
                    check --url memory:?lease=soon               | lease
                    check                                        | HOLDFAST_URL
                    list --limit 0                               | from 1 to
                    release a                                    | --claim
                    run a                                        | COMMAND
                    run a echo --verbose                         | Put -- between
                    run -- echo a                                | Put -- between
                    run --wait 10 a -- true                      | such as 500ms
                    run --fair --shared a -- true                | not both
                    """)
    void usageErrorPrintsOneLineAndExits64(String args, String expected) throws Exception {
        CliResult run = CliResult.run(args.split(" "));
        assertThat(run.assertErrorLine(64)).contains(expected).doesNotContain("hunter2");
        assertThat(run.out()).isEmpty();
    }

    @Test
    void errorEscapesControlCharacters() throws Exception {
        assertThat(CliResult.run("a\n\033[2J").assertErrorLine(64)).contains("a\\u000a\\u001b[2J");
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "Java on macOS reads arguments as UTF-8 in any locale")
    void nonAsciiNameIsPreservedOrRejected() throws Exception {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "\"$@\" $(printf 'caf\\303\\251')", "sh"));
        command.addAll(CliProcess.buildCommand("inspect", "--url", "memory:"));

        assertThat(CliResult.run(Map.of(), command).assertSuccess()).isEqualTo("Lock \"café\" is free.\n");
        assertThat(CliResult.run(Map.of("LC_ALL", "C"), command).assertErrorLine(64))
                .contains("LC_ALL=C.UTF-8");
    }

    @Test
    void providerOnClassPathIsLoadedAndMissingClassIsReported(@TempDir Path directory) throws Exception {
        Path services = Files.createDirectories(directory.resolve("META-INF/services"));
        Files.writeString(services.resolve(LockProvider.class.getName()), CustomProvider.class.getName());
        String withoutTheClass = CliProcess.JAR + File.pathSeparator + directory;

        assertThat(inspectOnCustom(withoutTheClass + File.pathSeparator + "target/test-classes")
                        .assertSuccess())
                .contains("is free");
        assertThat(inspectOnCustom(withoutTheClass).assertErrorLine(70)).contains("CustomProvider");
    }

    private static CliResult inspectOnCustom(String classPath) throws Exception {
        return CliResult.run(
                Map.of(),
                CliProcess.buildJavaCommand("-cp", classPath, Main.class.getName(), "inspect", "a", "--url=custom:"));
    }

    @Test
    void verbosePrintsStackTraceWithoutPassword() throws Exception {
        CliResult run =
                CliResult.run("check", "--verbose", "--url", "redis://:hunter2@" + Ports.HOST + ":" + Ports.reserve());
        assertThat(run.status()).isEqualTo(69);
        assertThat(run.err())
                .contains("LockUnavailableException", "\tat dev.holdfast.")
                .doesNotContain("hunter2");
    }
}
