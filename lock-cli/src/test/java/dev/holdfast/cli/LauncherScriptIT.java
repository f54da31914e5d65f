package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests {@code bin/holdfast}. */
class LauncherScriptIT {
    @ParameterizedTest
    @ValueSource(strings = {"1.8.0_452", "17.0.15", "24"})
    void oldJavaIsRejectedWithoutStartingIt(String version, @TempDir Path javaHome) throws Exception {
        Path java = Files.createDirectory(javaHome.resolve("bin")).resolve("java");
        Files.writeString(java, "#!/bin/sh\necho started\n");
        Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
        Files.writeString(javaHome.resolve("release"), "IMPLEMENTOR=\"x\"\nJAVA_VERSION=\"" + version + "\"\n");

        CliResult result =
                CliResult.run(Map.of("JAVA_HOME", javaHome.toString()), List.of("../bin/holdfast", "--version"));

        assertThat(result.assertErrorLine(70)).contains("Java 25 or later", "is version " + version, "JAVA_HOME");
        assertThat(result.out()).isEmpty();
    }
}
