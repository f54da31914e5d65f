package dev.holdfast.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The libraries of one version, which {@code dev/compatibility/run} has built in {@code directory}. */
record Build(String version, Path directory) {

    /** Returns the build of the working tree. */
    static Build getCurrent() {
        return new Build(
                System.getProperty("holdfast.version"),
                Path.of("../..").toAbsolutePath().normalize());
    }

    /** Returns the releases, oldest first. */
    static List<Build> getReleases() {
        String versions = System.getProperty("holdfast.releases");
        assertThat(versions)
                .as("the system property holdfast.releases, which dev/compatibility/run sets")
                .isNotBlank();
        return Stream.of(versions.split(","))
                .map(version ->
                        new Build(version, Path.of("target/releases", version).toAbsolutePath()))
                .toList();
    }

    /** Returns the directory that has this release's manual and examples, with its upgrade patch applied. */
    Path getUpgradedSources() {
        return Path.of("target/upgraded", version).toAbsolutePath();
    }

    /** Returns whether this version has jobs, semaphores, elections, moves and the strict fence check. */
    boolean hasCoordination() {
        return !version.equals("0.1.0");
    }

    List<String> listArtifacts() {
        return Stream.of(directory.toFile().list())
                .filter(name -> name.startsWith("lock-") && !name.equals("lock-bom"))
                .sorted()
                .toList();
    }

    Path getJar(String artifact) {
        Path jar = directory.resolve(Path.of(artifact, "target", artifact + "-" + version + ".jar"));
        assertThat(jar).isRegularFile();
        return jar;
    }

    /** Returns the jar of {@code artifact}, followed by its runtime dependencies. */
    List<Path> getClassPath(String artifact) {
        List<Path> dependencies = readClassPath(directory.resolve(artifact));
        assertThat(dependencies)
                .as("Holdfast's jars come from this build, never from the local Maven repository")
                .noneMatch(Build::isInstalledHoldfastJar);
        return Stream.concat(Stream.of(getJar(artifact)), dependencies.stream()).toList();
    }

    /** Returns the class path of the command line, for which Maven has resolved all backends together. */
    List<Path> getBackendsClassPath() {
        return getClassPath("lock-cli");
    }

    /** Reads what {@code dependency:build-classpath} wrote for {@code project}. */
    static List<Path> readClassPath(Path project) {
        return parseClassPath(contentOf(project.resolve("target/classpath.txt").toFile()));
    }

    static List<Path> parseClassPath(String classPath) {
        return Stream.of(classPath.split(File.pathSeparator)).map(Path::of).toList();
    }

    static boolean isInstalledHoldfastJar(Path jar) {
        return jar.startsWith(Path.of(System.getProperty("maven.repository"), "dev", "holdfast"));
    }

    @Override
    public String toString() {
        return version;
    }
}
