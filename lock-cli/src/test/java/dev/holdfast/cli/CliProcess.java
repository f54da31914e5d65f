package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.cli.common.StoreCommand;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** A running child process, usually of the runnable jar. Closing it kills the process and its descendants. */
final class CliProcess implements AutoCloseable {
    static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);
    static final String JAR = System.getProperty("holdfast.jar");

    private final Path temporaryDirectory = Files.createTempDirectory("holdfast-run-");
    private final File out = File.createTempFile("holdfast-", ".out");
    private final File err = File.createTempFile("holdfast-", ".err");
    private final Process process;

    /** Starts {@code command}, with {@code @TEMP@} replaced by a new temporary directory. */
    CliProcess(Map<String, String> environment, List<String> command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command.stream()
                .map(argument -> argument.replace("@TEMP@", temporaryDirectory.toString()))
                .toList());
        // The JVM announces the last two on standard error.
        builder.environment()
                .keySet()
                .removeAll(Set.of(
                        StoreCommand.URL_VARIABLE,
                        StoreCommand.FROM_URL_VARIABLE,
                        "JAVA_TOOL_OPTIONS",
                        "JDK_JAVA_OPTIONS"));
        builder.environment().put("LC_ALL", "C.UTF-8");
        builder.environment().putAll(environment);
        process = builder.redirectOutput(out).redirectError(err).start();
    }

    static CliProcess start(String url, String... args) throws IOException {
        return new CliProcess(Map.of(StoreCommand.URL_VARIABLE, url), buildCommand(args));
    }

    static List<String> buildCommand(String... args) {
        return Stream.concat(buildJavaCommand("-jar", JAR).stream(), Stream.of(args))
                .toList();
    }

    static List<String> buildJavaCommand(String... args) {
        Stream<String> java = Stream.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Djava.io.tmpdir=@TEMP@");
        return Stream.concat(java, Stream.of(args)).toList();
    }

    static ConditionFactory await() {
        return Awaitility.await().atMost(WAIT_TIMEOUT).pollInSameThread();
    }

    /** A process that has ended counts as alive until it is reaped, but no longer has a command. */
    static boolean isRunning(ProcessHandle process) {
        return process.isAlive() && process.info().command().isPresent();
    }

    ProcessHandle handle() {
        return process.toHandle();
    }

    String readOutput() throws IOException {
        return Files.readString(out.toPath());
    }

    void awaitOutput(String text) throws IOException {
        await().until(() -> readOutput().contains(text) || !process.isAlive());
        assertThat(readOutput()).as(Files.readString(err.toPath())).contains(text);
    }

    void writeInput(String text) throws IOException {
        process.getOutputStream().write(text.getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    void sendSignal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -s " + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    /** Waits for the end, and checks that no temporary file is left. */
    CliResult awaitExit() throws IOException, InterruptedException {
        assertThat(process.waitFor(WAIT_TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                .as("ended in time")
                .isTrue();
        assertThat(temporaryDirectory).isEmptyDirectory();
        return new CliResult(process.exitValue(), readOutput(), Files.readString(err.toPath()));
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
        Stream.of(out, err, temporaryDirectory.toFile()).forEach(File::delete);
    }
}
