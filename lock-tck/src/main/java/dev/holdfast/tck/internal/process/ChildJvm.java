package dev.holdfast.tck.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Fixture;
import dev.holdfast.tck.internal.support.SkipException;
import dev.holdfast.tck.internal.support.Timing;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A JVM that runs {@link ChildMain} on this JVM's class path.
 *
 * <p>A request is one tab-separated line on its standard input: id, namespace, command and argument. A reply is a line
 * with {@code REPLY_PREFIX} and the same id, so requests may overlap. The child halts at the end of its input, and so
 * never outlives this JVM.
 */
public final class ChildJvm {
    private static final List<String> JVM_OPTIONS = List.of(
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-Xmx256m",
            // With one carrier, CarrierSaturation leaves the other cores to the checks that run concurrently.
            "-Djdk.virtualThreadScheduler.parallelism=1");

    /**
     * Suspends the child until the shell's input ends. That also happens if this JVM dies, so no child stays suspended.
     */
    private static final String SUSPEND_SCRIPT = "kill -STOP \"$1\" && echo frozen && read -r line; kill -CONT \"$1\"";

    private static final int MAX_OUTPUT_CHARS = 2_000;

    private final Process process;
    private final Duration replyTimeout;
    private final PrintStream requests;
    private final AtomicInteger requestCount = new AtomicInteger();
    private final Map<String, String> replies = new ConcurrentHashMap<>();
    private final Thread reader = Thread.ofPlatform().daemon().name("tck-child").unstarted(this::readOutput);

    // The end of the child's output other than replies. Written only by reader.
    private volatile String outputTail = "";
    private volatile @Nullable Process suspendShell;

    private ChildJvm(Process process, Duration replyTimeout) {
        this.process = process;
        this.replyTimeout = replyTimeout;
        this.requests = new PrintStream(process.getOutputStream(), true, UTF_8);
    }

    public static ChildJvm start(Fixture fixture, boolean skewClock, Duration replyTimeout) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(JVM_OPTIONS);
        command.addAll(fixture.childJvmOptions());
        if (skewClock) {
            command.addAll(List.of("-Duser.timezone=Pacific/Kiritimati", SkewingLoader.class.getName()));
        }
        command.add(ChildMain.class.getName());
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("CLASSPATH", buildClassPath());
        ChildJvm child = new ChildJvm(builder.start(), replyTimeout);

        child.reader.start();
        // The URL may hold a password, and other users of the machine could read a command-line argument.
        child.requests.println(fixture.url().strip());
        return child;
    }

    private static String buildClassPath() {
        // A test runner may put a module's main classes on the module path and its tests on the class path.
        return Stream.of("java.class.path", "jdk.module.path", "surefire.test.class.path")
                .map(property -> System.getProperty(property, ""))
                .filter(path -> !path.isEmpty())
                .collect(Collectors.joining(File.pathSeparator));
    }

    /** Sends {@code command} to the child's client for {@code namespace}, and returns the reply. */
    String send(String namespace, String command, String argument) throws Exception {
        String id = Integer.toString(requestCount.incrementAndGet());
        requests.println(String.join("\t", id, namespace, command, argument));
        Expect.waitUntil(
                replyTimeout,
                "The child JVM had not replied to " + command,
                () -> replies.containsKey(id) || !reader.isAlive());
        String reply = replies.remove(id);
        if (reply == null) {
            throw new AssertionError("The child JVM ended early. Its last output: " + outputTail);
        }
        Expect.that(!reply.startsWith(ChildMain.FAILURE_PREFIX), "In the child JVM, " + command + " " + reply);
        return reply;
    }

    /** Returns once the child has opened the store's URL. */
    public void awaitStart() throws Exception {
        send("", ChildMain.PING, "");
    }

    /** Runs {@link CarrierSaturation} in the child. */
    public void checkCarrierSaturation(String namespace, Timing timing) throws Exception {
        Duration lease = timing.shortLease();
        Duration duration = lease.plus(timing.clockTick()).plus(timing.quietPeriod());
        send(namespace, ChildMain.SATURATE, lease + " " + duration + " " + timing.tolerance());
    }

    void suspend() throws IOException {
        if (File.separatorChar != '/') {
            throw new SkipException("this system has no SIGSTOP to suspend a process with");
        }
        Process shell = new ProcessBuilder("sh", "-c", SUSPEND_SCRIPT, "sh", Long.toString(process.pid()))
                .redirectErrorStream(true)
                .start();
        suspendShell = shell;
        Expect.equal(
                "The response to kill -STOP",
                String.valueOf(shell.inputReader(UTF_8).readLine()),
                "frozen");
    }

    void resume() throws IOException, InterruptedException {
        Process shell = suspendShell;
        if (shell != null) {
            shell.getOutputStream().close();
            shell.waitFor();
        }
    }

    public void kill() {
        Optional.ofNullable(suspendShell).ifPresent(Process::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    private void readOutput() {
        try (BufferedReader lines = process.inputReader(UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                int prefixIndex = line.indexOf(ChildMain.REPLY_PREFIX);
                if (prefixIndex >= 0) {
                    String[] idAndText = line.substring(prefixIndex + ChildMain.REPLY_PREFIX.length())
                            .split("\t", 2);
                    replies.put(idAndText[0], idAndText[1]);
                } else {
                    String all = outputTail + line + "\n";
                    outputTail = all.substring(Math.max(0, all.length() - MAX_OUTPUT_CHARS));
                }
            }
        } catch (IOException killed) {
            outputTail = killed.toString();
        }
    }
}
