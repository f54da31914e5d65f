package dev.holdfast.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Checks the installed files of each {@code lock-*} directory in the checkout. */
class ArtifactsCheck {
    private static final String VERSION = System.getProperty("holdfast.version");

    static List<String> listLibraries() {
        return Stream.of(new File("../..").list())
                .filter(name -> name.startsWith("lock-") && !name.equals("lock-bom"))
                .toList();
    }

    @ParameterizedTest
    @MethodSource("listLibraries")
    void libraryHasLicenseSourcesJavadocAndModuleName(String artifact) throws IOException {
        assertThat(listEntries(getInstalledFile(artifact, ".jar"))).contains("META-INF/LICENSE");
        assertThat(listEntries(getInstalledFile(artifact, "-sources.jar"))).anyMatch(name -> name.endsWith(".java"));
        assertThat(listEntries(getInstalledFile(artifact, "-javadoc.jar")))
                .anyMatch(name -> name.endsWith("package-summary.html"))
                .noneMatch(name -> name.contains("/internal/"));
        assertThat(ModuleFinder.of(getInstalledFile(artifact, ".jar")).findAll())
                .singleElement()
                .satisfies(module -> assertThat(module.descriptor().name()).startsWith("dev.holdfast"));
    }

    @Test
    void bomManagesExactlyTheLibraries() throws IOException {
        String bom = Files.readString(getInstalledFile("lock-bom", ".pom"));
        assertThat(bom).doesNotContain("<parent>");
        assertThat(Pattern.compile("<artifactId>(.*?)</artifactId>")
                        .matcher(bom)
                        .results()
                        .map(match -> match.group(1)))
                .filteredOn(artifact -> !artifact.equals("lock-bom"))
                .containsExactlyInAnyOrderElementsOf(listLibraries());
    }

    @Test
    void bomRetainsProjectMetadataOfParent() throws IOException {
        assertThat(Files.readString(getInstalledFile("lock-bom", ".pom")))
                .contains("<name>Holdfast BOM", "<description>", "<license>", "<developer>");
    }

    private static Path getInstalledFile(String artifact, String suffix) {
        String file = artifact + "-" + VERSION + suffix;
        return Path.of(System.getProperty("maven.repository"), "dev", "holdfast", artifact, VERSION, file);
    }

    private static List<String> listEntries(Path jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream().map(ZipEntry::getName).toList();
        }
    }
}
