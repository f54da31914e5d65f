package dev.holdfast.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import dev.holdfast.fixtures.Server;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Checks that one compiled program runs on every installed backend: class path, module path and shaded jar. */
class PackagingCheck {
    private static final String LOGGERS_AND_TEST_LIBRARIES =
            "(logback|log4j-core|slf4j-(?!api)|junit|jqwik|assertj|awaitility|testcontainers|fixtures|lock-tck).*";
    private static final String UNNAMED_MODULE = "null";

    private static Path programJar;
    private static ConsumerProject allBackends;

    @TempDir
    Path directory;

    @BeforeAll
    static void buildSharedProjects(@TempDir Path apiDirectory, @TempDir Path allBackendsDirectory) throws Exception {
        ConsumerProject apiOnly = ConsumerProject.build(apiDirectory, List.of("lock-api"));
        assertThat(apiOnly.listDependencyJars()).hasSize(2).allMatch(jar -> jar.matches("(lock-api|jspecify)-.*"));
        programJar = apiOnly.getProgramJar();
        allBackends = ConsumerProject.build(
                allBackendsDirectory,
                Stream.of(Backend.values()).map(backend -> backend.artifact).toList());
    }

    @ParameterizedTest
    @EnumSource
    void backendWorksAloneAndWithAllOthers(Backend backend) throws Exception {
        ConsumerProject oneBackend = ConsumerProject.build(directory, List.of(backend.artifact));
        try (Server server = backend.startServer()) {
            String url = backend.getUrl(server);
            assertAll(
                    backend.artifact,
                    () -> assertOnlyOwnDependencies(backend, oneBackend.listDependencyJars()),
                    () -> assertLockWorked(oneBackend.runOnClassPath(programJar, url), UNNAMED_MODULE),
                    () -> assertLockWorked(
                            oneBackend.runOnModulePath(programJar, url, backend::supportsModulePath), "dev.holdfast"),
                    () -> assertLockWorked(oneBackend.runShaded(url), UNNAMED_MODULE),
                    () -> assertLockWorked(allBackends.runOnClassPath(programJar, url), UNNAMED_MODULE),
                    () -> assertLockWorked(allBackends.runShaded(url), UNNAMED_MODULE));
        }
    }

    @Test
    void tckDependsOnNoTestLibraryExceptJUnitApi() throws Exception {
        assertThat(ConsumerProject.build(directory, List.of("lock-tck")).listDependencyJars())
                .filteredOn(jar -> jar.matches(LOGGERS_AND_TEST_LIBRARIES))
                .anyMatch(jar -> jar.startsWith("junit-jupiter-api-"))
                .allMatch(jar -> jar.matches("(lock-tck|junit-jupiter-api|junit-platform-commons)-.*"));
    }

    @Test
    void shedLockProviderHasNoTransitiveShedLockDependency() throws Exception {
        assertThat(ConsumerProject.build(directory, List.of("lock-shedlock")).listDependencyJars())
                .hasSize(3)
                .allMatch(jar -> jar.matches("(lock-shedlock|lock-api|jspecify)-.*"));
    }

    private static void assertOnlyOwnDependencies(Backend backend, List<String> jars) {
        assertThat(jars).noneMatch(jar -> jar.matches(LOGGERS_AND_TEST_LIBRARIES));
        assertThat(Backend.values())
                .as("backends whose client library is among %s", jars)
                .filteredOn(candidate -> jars.stream().anyMatch(jar -> jar.startsWith(candidate.clientJarPrefix)))
                .containsExactly(backend);
    }

    private static void assertLockWorked(String output, String expectedModule) {
        assertThat(output.lines())
                .containsSubsequence("module: " + expectedModule, "excludes: true", "token increased: true");
    }
}
