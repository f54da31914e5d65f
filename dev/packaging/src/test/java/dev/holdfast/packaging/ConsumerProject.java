package dev.holdfast.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A copy of a project that uses Holdfast, in a directory outside the checkout. Each method that runs a process returns
 * its output, and fails if the process fails or prints a JVM warning.
 */
record ConsumerProject(Path directory) {
    private static final String DEPENDENCY_DIRECTORY = "target/dependency/";
    private static final String MAIN_CLASS = "com.example.consumer.Main";
    private static final int PROCESS_TIMEOUT_MINUTES = 10;

    /** Native access, {@code sun.misc.Unsafe}, dynamic agents, module options and VM options. */
    private static final Pattern JVM_WARNING = Pattern.compile(
            "WARNING: (A restricted method|A terminally deprecated method|A Java agent|Unknown module|Using incubator)"
                    + "|VM warning:");

    /** Copies the project in {@code consumer}, and builds it with {@code artifacts} as its dependencies. */
    static ConsumerProject build(Path directory, List<String> artifacts) throws IOException, InterruptedException {
        String dependencies = artifacts.stream()
                .map("<dependency><groupId>dev.holdfast</groupId><artifactId>%s</artifactId></dependency>"::formatted)
                .collect(Collectors.joining());
        ConsumerProject project = copy(Path.of("consumer"), directory);
        project.replaceText("pom.xml", "<!-- DEPENDENCIES -->", dependencies);
        project.runMaven(Map.of(), "package", "-Dholdfast.version=" + System.getProperty("holdfast.version"));
        return project;
    }

    static ConsumerProject copyExample(String name, Path directory) throws IOException {
        return copy(Path.of("../../examples", name), directory);
    }

    private static ConsumerProject copy(Path source, Path directory) throws IOException {
        try (Stream<Path> paths = Files.walk(source)) {
            for (Path file : paths.filter(Files::isRegularFile)
                    .filter(path -> !path.startsWith(source.resolve("target")))
                    .toList()) {
                Path copy = directory.resolve(source.relativize(file));
                Files.createDirectories(copy.getParent());
                Files.copy(file, copy);
            }
        }
        return new ConsumerProject(directory);
    }

    void replaceText(String file, String target, String replacement) throws IOException {
        Path path = directory.resolve(file);
        String text = Files.readString(path);
        assertThat(text).contains(target);
        Files.writeString(path, text.replace(target, replacement));
    }

    /** Returns the project's own jar, without its dependencies. */
    Path getProgramJar() {
        return directory.resolve("target/consumer.jar");
    }

    List<String> listDependencyJars() {
        return List.of(directory.resolve(DEPENDENCY_DIRECTORY).toFile().list());
    }

    String runMaven(Map<String, String> environment, String... arguments) throws IOException, InterruptedException {
        ProcessBuilder maven = new ProcessBuilder(
                "mvn",
                "--batch-mode",
                "--no-transfer-progress",
                "-Dmaven.repo.local=" + System.getProperty("maven.repository"));
        maven.command().addAll(List.of(arguments));
        maven.environment().remove("HOLDFAST_URL");
        maven.environment().putAll(environment);
        return runProcess(maven);
    }

    /** Runs {@code programJar}, which may come from another project, with this project's dependencies. */
    String runOnClassPath(Path programJar, String url) throws IOException, InterruptedException {
        return runJava("-cp", programJar + File.pathSeparator + DEPENDENCY_DIRECTORY + "*", MAIN_CLASS, url);
    }

    /** Puts the jars that match {@code isModule} on the module path, and the others on the class path. */
    String runOnModulePath(Path programJar, String url, Predicate<String> isModule)
            throws IOException, InterruptedException {
        Map<Boolean, String> paths = listDependencyJars().stream()
                .collect(Collectors.partitioningBy(
                        isModule,
                        Collectors.mapping(DEPENDENCY_DIRECTORY::concat, Collectors.joining(File.pathSeparator))));
        String modulePath = programJar + File.pathSeparator + paths.get(true);
        return runJava("-p", modulePath, "-cp", paths.get(false), "-m", "com.example.consumer/" + MAIN_CLASS, url);
    }

    String runShaded(String url) throws IOException, InterruptedException {
        return runJava("-cp", "target/shaded.jar", MAIN_CLASS, url);
    }

    private String runJava(String... arguments) throws IOException, InterruptedException {
        ProcessBuilder java = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-XX:TieredStopAtLevel=1");
        java.command().addAll(List.of(arguments));
        return runProcess(java);
    }

    private String runProcess(ProcessBuilder builder) throws IOException, InterruptedException {
        Path log = Files.createTempFile(directory, "output", ".txt");
        Process process = builder.directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            boolean exited = process.waitFor(PROCESS_TIMEOUT_MINUTES, TimeUnit.MINUTES);
            String output = Files.readString(log);
            assertThat(exited && process.exitValue() == 0)
                    .withFailMessage("%s %s:%n%s", builder.command(), exited ? "failed" : "timed out", output)
                    .isTrue();
            assertThat(output).as("the output of %s", builder.command()).doesNotContainPattern(JVM_WARNING);
            return output;
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }
}
