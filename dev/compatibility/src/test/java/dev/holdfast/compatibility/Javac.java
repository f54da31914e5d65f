package dev.holdfast.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Runs the JDK's compiler. */
final class Javac {
    private Javac() {}

    /**
     * Compiles every source file under {@code sourceDirectory}, or fails with the compiler's messages. The sources may
     * use the classes that are already in {@code outputDirectory}.
     */
    static void compile(Path sourceDirectory, List<Path> classPath, Path outputDirectory) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(
                "-proc:none", "-cp", formatClassPath(outputDirectory, classPath), "-d", outputDirectory.toString()));
        try (Stream<Path> files = Files.walk(sourceDirectory)) {
            files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
        }
        ByteArrayOutputStream messages = new ByteArrayOutputStream();
        int status =
                ToolProvider.getSystemJavaCompiler().run(null, messages, messages, arguments.toArray(String[]::new));
        assertThat(status).withFailMessage(() -> messages.toString(UTF_8)).isZero();
    }

    static String formatClassPath(Path classDirectory, List<Path> jars) {
        return Stream.concat(Stream.of(classDirectory), jars.stream())
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));
    }
}
