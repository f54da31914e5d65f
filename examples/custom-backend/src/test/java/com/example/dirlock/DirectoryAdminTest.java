package com.example.dirlock;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectoryAdminTest {
    @Test
    void adminOnlyClientCreatesNoFiles(@TempDir Path directory) throws IOException {
        String url = "dir:" + directory.toUri().getRawPath();
        try (LockClient locks = Locks.connect(url, LockOptions.defaults().withAdminOnly())) {
            assertEquals(List.of(), locks.admin().list("", 10));
            assertEquals(List.of(), locks.admin().inspect("job").holders());
            assertFalse(locks.admin().forceRelease("job", "unknown"));
        }
        try (Stream<Path> files = Files.list(directory)) {
            assertEquals(List.of(), files.toList());
        }
    }
}
