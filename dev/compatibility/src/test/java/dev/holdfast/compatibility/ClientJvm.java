package dev.holdfast.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A child JVM that runs the program of the directory {@code client} on one build's jars. */
final class ClientJvm implements AutoCloseable {
    private static final Duration RESPONSE_TIMEOUT = Duration.ofMinutes(2);

    private final Build build;
    private final Path log;
    private final Process process;
    private final PrintStream requests;
    private final BufferedReader responses;

    ClientJvm(Path classDirectory, Build build) throws IOException {
        this.build = build;
        log = Files.createTempFile(classDirectory, "client", ".log");
        process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        Javac.formatClassPath(classDirectory, build.getBackendsClassPath()),
                        "com.example.client." + (build.hasCoordination() ? "CoordinationProgram" : "LockProgram"))
                .redirectError(log.toFile())
                .start();
        requests = new PrintStream(process.getOutputStream(), true, UTF_8);
        responses = process.inputReader(UTF_8);
    }

    boolean hasCoordination() {
        return build.hasCoordination();
    }

    RemoteClient connect(String url, String namespace, Duration lease) {
        return createClient("connect", url, namespace, lease, "");
    }

    RemoteClient connectMoving(String moveUrl, String fromUrl, Duration lease) {
        return createClient("connect-moving", moveUrl, "", lease, fromUrl);
    }

    private RemoteClient createClient(String command, String url, String namespace, Duration lease, String fromUrl) {
        // Stores serialize the client name among other fields, so it contains the common separators.
        String name = "client of " + build + ", é:|%";
        return new RemoteClient(
                this, call(command, url, name, namespace, lease, fromUrl).getFirst(), name);
    }

    boolean callForBoolean(Object... request) {
        return Boolean.parseBoolean(call(request).getFirst());
    }

    /** Sends {@code request}, and returns the fields of the response. */
    List<String> call(Object... request) {
        requests.println(Stream.of(request)
                .map(field -> URLEncoder.encode(field.toString(), UTF_8))
                .collect(Collectors.joining(" ")));
        Supplier<String> failureMessage =
                () -> "\"%s\" failed on %s, which logged:%n%s".formatted(request[0], build, contentOf(log.toFile()));
        String response = assertTimeoutPreemptively(RESPONSE_TIMEOUT, responses::readLine, failureMessage);
        assertThat(response).withFailMessage(failureMessage).startsWith("ok");
        return Stream.of(response.split(" ", -1))
                .skip(1)
                .map(field -> URLDecoder.decode(field, UTF_8))
                .toList();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** Kills the JVM, so that it releases nothing. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
