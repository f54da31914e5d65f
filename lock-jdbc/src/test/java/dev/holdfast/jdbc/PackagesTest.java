package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PackagesTest {
    private static final Pattern USE = Pattern.compile("dev\\.holdfast\\.jdbc\\.internal\\.(\\w+)|com\\.(mysql)\\.");

    @ParameterizedTest
    @CsvSource({"fence, fence mysql", "mysql, mysql", "optimistic, optimistic mysql", "pessimistic, pessimistic mysql"})
    void packageDependsOnlyOnAllowedPackages(String name, String allowed) throws IOException {
        Set<String> used = new HashSet<>();
        try (Stream<Path> files = Files.list(Path.of("src/main/java/dev/holdfast/jdbc/internal", name))) {
            for (Path file : files.toList()) {
                USE.matcher(Files.readString(file))
                        .results()
                        .forEach(use -> used.add(Objects.requireNonNullElse(use.group(1), use.group(2))));
            }
        }
        assertThat(used).containsExactlyInAnyOrder(allowed.split(" "));
    }
}
