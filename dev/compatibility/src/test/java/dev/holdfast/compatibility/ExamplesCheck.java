package dev.holdfast.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Builds and tests each release's example projects, with its upgrade patch, against the installed current jars. */
class ExamplesCheck {
    private static final int BUILD_TIMEOUT_MINUTES = 10;

    @AutoClose
    private static final Servers SERVERS = new Servers();

    private final Build current = Build.getCurrent();

    static Stream<Path> listExamples() {
        return Build.getReleases().stream()
                .map(release -> release.getUpgradedSources().resolve("examples").toFile())
                .flatMap(examples -> Stream.of(examples.listFiles(File::isDirectory)))
                .map(File::toPath)
                .sorted();
    }

    @ParameterizedTest
    @MethodSource("listExamples")
    void examplePassesOnCurrentJars(Path example) throws Exception {
        assertThat(runMavenVerify(example, SERVERS.createStore(Backend.MYSQL_OPTIMISTIC)))
                .containsPattern("Tests run: [1-9]\\d*, Failures: 0, Errors: 0");

        assertThat(Build.readClassPath(example))
                .as("Holdfast's jars on the class path of %s", example)
                .filteredOn(Build::isInstalledHoldfastJar)
                .isNotEmpty()
                .allSatisfy(jar -> {
                    String artifact = jar.getParent().getParent().getFileName().toString();
                    assertThat(jar).hasSameBinaryContentAs(current.getJar(artifact));
                });
    }

    /** Returns Maven's output, or fails if the build does. */
    private String runMavenVerify(Path example, String databaseUrl) throws IOException, InterruptedException {
        ProcessBuilder command = new ProcessBuilder(
                "mvn",
                "verify",
                "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
                "--batch-mode",
                "--no-transfer-progress",
                "-Dmaven.repo.local=" + System.getProperty("maven.repository"),
                "-Dmdep.outputFile=target/classpath.txt",
                "-Dholdfast.version=" + current.version());
        command.environment().remove("HOLDFAST_URL");
        command.environment().put("SHOP_DATABASE_URL", databaseUrl);
        Path log = example.resolve("maven.log");
        Process maven = command.directory(example.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            boolean exited = maven.waitFor(BUILD_TIMEOUT_MINUTES, TimeUnit.MINUTES);
            String output = Files.readString(log);
            assertThat(exited && maven.exitValue() == 0)
                    .withFailMessage("The build of %s %s:%n%s", example, exited ? "failed" : "timed out", output)
                    .isTrue();
            return output;
        } finally {
            maven.descendants().forEach(ProcessHandle::destroyForcibly);
            maven.destroyForcibly();
        }
    }
}
