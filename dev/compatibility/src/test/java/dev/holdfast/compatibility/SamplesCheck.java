package dev.holdfast.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.MethodModel;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Compiles the Java samples of each release's manual against the current jars. The samples are fragments, so each one
 * becomes a subclass of {@code Surroundings}, which declares the application objects that they use.
 */
class SamplesCheck {
    private static final String SURROUNDINGS = "dev/architecture/src/test/resources/surroundings.txt";
    /** A sample of 0.1.0 uses this nested type by its simple name. */
    private static final String EXTRA_IMPORT = "import dev.holdfast.spring.WithLock.WhenBusy;\n";

    private static final Pattern SAMPLE = Pattern.compile("(?ms)^ *```java$(.*?)^ *```$");
    private static final Pattern DECLARATION = Pattern.compile("\\s*(@|public |class )");

    private final Build current = Build.getCurrent();

    @TempDir
    Path sourceDirectory;

    @TempDir
    Path outputDirectory;

    @ParameterizedTest
    @MethodSource("dev.holdfast.compatibility.Build#getReleases")
    void samplesCompileAgainstCurrentJars(Build release) throws IOException {
        assertThat(writeSamples(release)).as("number of samples").isGreaterThan(20);
        Javac.compile(sourceDirectory, getClassPath(), outputDirectory);
    }

    @ParameterizedTest
    @MethodSource("dev.holdfast.compatibility.Build#getReleases")
    void samplesFailToCompileIfDocumentedMethodIsRemoved(Build release) throws IOException {
        writeSamples(release);
        shadowWithoutMethod("dev/holdfast/LockClient.class", "acquireAll");
        assertThatThrownBy(() -> Javac.compile(sourceDirectory, getClassPath(), outputDirectory))
                .hasMessageContainingAll("guide.java", "acquireAll");
    }

    /** Writes one source file for each page of the manual, and returns the number of samples. */
    private int writeSamples(Build release) throws IOException {
        String surroundings = EXTRA_IMPORT + readSurroundings(release);
        Files.writeString(sourceDirectory.resolve("Surroundings.java"), surroundings);
        String imports = String.join(
                "\n",
                surroundings.lines().filter(line -> line.startsWith("import ")).toList());
        int sampleCount = 0;
        for (Path page : listPages(release)) {
            StringBuilder source = new StringBuilder(imports);
            for (MatchResult sample :
                    SAMPLE.matcher(Files.readString(page)).results().toList()) {
                source.append("%nabstract class Sample%d extends Surroundings {%s}"
                        .formatted(sampleCount++, convertToMembers(sample.group(1))));
            }
            Files.writeString(
                    sourceDirectory.resolve(page.getFileName().toString().replace(".md", ".java")), source);
        }
        return sampleCount;
    }

    private static String convertToMembers(String sample) {
        // In a @Bean sample, LockProvider is ShedLock's interface and not Holdfast's.
        String code = sample.contains("@Bean")
                ? sample.replaceAll("\\bLockProvider", "net.javacrumbs.shedlock.core.LockProvider")
                : sample;
        return DECLARATION.matcher(code).lookingAt() ? code : "void run() throws Exception {" + code + "}";
    }

    /** Reads the file of {@code release}, or of the next release that has one: 0.1.0 has none. */
    private static String readSurroundings(Build release) throws IOException {
        return Files.readString(Build.getReleases().stream()
                .dropWhile(build -> !build.equals(release))
                .map(build -> build.directory().resolve(SURROUNDINGS))
                .filter(Files::exists)
                .findFirst()
                .orElseThrow());
    }

    private static List<Path> listPages(Build release) throws IOException {
        try (Stream<Path> files = Files.walk(release.getUpgradedSources(), 2)) {
            return files.filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }

    /** Returns the current libraries, then this module's dependencies, which include the samples' frameworks. */
    private List<Path> getClassPath() {
        return Stream.concat(
                        current.listArtifacts().stream().flatMap(artifact -> current.getClassPath(artifact).stream()),
                        Build.parseClassPath(System.getProperty("java.class.path")).stream())
                .distinct()
                .toList();
    }

    /** Copies a class of lock-api without {@code methodName} to {@code outputDirectory}, which precedes the jars. */
    private void shadowWithoutMethod(String classFile, String methodName) throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(current.getJar("lock-api"))) {
            ClassTransform removal = ClassTransform.dropping(element ->
                    element instanceof MethodModel method && method.methodName().equalsString(methodName));
            Path copy = outputDirectory.resolve(classFile);
            Files.createDirectories(copy.getParent());
            Files.write(copy, ClassFile.of().transformClass(ClassFile.of().parse(jar.getPath(classFile)), removal));
        }
    }
}
