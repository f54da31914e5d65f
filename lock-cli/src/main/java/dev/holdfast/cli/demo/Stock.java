package dev.holdfast.cli.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** The number of tickets left, in a file that the sellers share. A read or a write is atomic; the pair is not. */
record Stock(Path file) {

    int read() throws IOException {
        return Integer.parseInt(Files.readString(file));
    }

    void write(int remaining) throws IOException {
        Path temporaryFile = file.resolveSibling(
                file.getFileName() + "." + ProcessHandle.current().pid());
        Files.move(Files.writeString(temporaryFile, Integer.toString(remaining)), file, StandardCopyOption.ATOMIC_MOVE);
    }
}
