package dev.holdfast.torture.run;

import com.google.gson.Gson;
import dev.holdfast.torture.client.ClientMain;
import dev.holdfast.torture.client.ClientSettings;
import dev.holdfast.torture.model.Backend;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The command lines of client JVMs. */
final class ClientCommands {
    /** The directory in which {@code dev/compatibility/run releases} builds release 0.1.0. */
    private static final Path RELEASE_DIRECTORY =
            Path.of(System.getProperty("holdfast.release", "dev/compatibility/target/releases/0.1.0"));

    private static final List<String> OPTIONS = List.of(
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-Xms64m",
            "-Xmx128m",
            // Standard output carries the events.
            "-Xlog:disable",
            // CDS warns about every class that cannot be archived, which is harmless.
            "-Xlog:all=warning,cds*=error:stderr",
            "-XX:+DisplayVMOutputToStderr",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=error");

    private ClientCommands() {}

    static List<String> forCurrentVersion(Class<?> mainClass, List<String> options, ClientSettings settings) {
        return buildCommand(System.getProperty("java.class.path"), mainClass, options, settings);
    }

    /** Runs the current workers on the jars of release 0.1.0, without the current library on the class path. */
    static List<String> forFirstRelease(Backend backend, ClientSettings settings) {
        String module = switch (backend) {
            case REDIS -> "lock-redis";
            case ZOOKEEPER -> "lock-zookeeper";
            case MYSQL_OPTIMISTIC, MYSQL_PESSIMISTIC -> "lock-jdbc";
            default -> throw new IllegalArgumentException("Release 0.1.0 has no move set-up for backend " + backend);
        };
        Path target = RELEASE_DIRECTORY.resolve(module).resolve("target");
        try {
            String classPath = String.join(
                    File.pathSeparator,
                    target.resolve(module + "-" + RELEASE_DIRECTORY.getFileName() + ".jar")
                            .toString(),
                    Files.readString(target.resolve("classpath.txt")).strip(),
                    getCodeLocation(ClientMain.class),
                    getCodeLocation(Gson.class));
            return buildCommand(classPath, ClientMain.class, List.of(), settings);
        } catch (IOException e) {
            throw new UncheckedIOException("Release 0.1.0 is not built. Run: dev/compatibility/run releases", e);
        }
    }

    private static List<String> buildCommand(
            String classPath, Class<?> mainClass, List<String> options, ClientSettings settings) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(OPTIONS);
        command.addAll(options);
        command.addAll(List.of("-cp", classPath, mainClass.getName(), settings.format()));
        return command;
    }

    private static String getCodeLocation(Class<?> type) {
        try {
            return Path.of(type.getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .toString();
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }
}
