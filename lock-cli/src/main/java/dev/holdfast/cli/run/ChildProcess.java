package dev.holdfast.cli.run;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.holdfast.Hold;
import dev.holdfast.cli.common.ExitException;
import dev.holdfast.cli.common.ExitStatus;
import dev.holdfast.cli.common.Terminal;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the user's command while a lock is held, and forwards this process's signals to it.
 *
 * <p>The command starts only if the hold is valid and no signal has arrived; the monitor makes that check atomic with
 * the start. {@link #run} returns only after the command has exited, so the caller never releases the lock before
 * that.
 */
final class ChildProcess implements AutoCloseable {
    private static final String TOKEN_VARIABLE = "HOLDFAST_TOKEN";

    /**
     * From TERM to KILL. At the default lease, a partitioned holder detects its loss 3 s before the lock is granted
     * again.
     */
    private static final Duration TERMINATION_GRACE_PERIOD = Duration.ofSeconds(2);

    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    /**
     * A helper shell that reads a pid and then signal names, because Java can send only TERM and KILL. Its input
     * reaches EOF only if this JVM is killed. It then terminates the command, whose lock is no longer renewed.
     */
    private static final String RELAY_SCRIPT = """
            trap '' HUP INT QUIT TERM USR1
            read -r pid || exit
            while read -r signal; do kill -s "$signal" "$pid"; done
            kill -s TERM "$pid"
            """;

    private final List<String> command;
    private final Process relay;
    private final PrintStream relayInput;
    private final boolean stdinIsTerminal;
    private final CompletableFuture<Signal> cancellation = new CompletableFuture<>();

    // Guarded by this.
    private @Nullable Process process;
    /** The command's process tree when each signal was forwarded, by the exit status that the signal would cause. */
    private final Map<Integer, Set<ProcessHandle>> processTreeByExitStatus = new HashMap<>();

    ChildProcess(List<String> command) throws IOException, InterruptedException {
        this.command = command;
        stdinIsTerminal = Terminal.isTerminal(Terminal.STANDARD_INPUT);
        relay = new ProcessBuilder("/bin/sh", "-c", RELAY_SCRIPT)
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start();
        relayInput = new PrintStream(relay.getOutputStream(), true, US_ASCII);
    }

    /** Completes if a signal arrives before the command has started. The command then never starts. */
    CompletableFuture<Signal> cancellation() {
        return cancellation;
    }

    synchronized void onSignal(Signal signal) {
        if (process == null) {
            cancellation.complete(signal);
        } else if (process.isAlive() && !(signal == Signal.INT && stdinIsTerminal)) {
            // On a terminal, Ctrl-C reaches the command directly, and many programs skip their cleanup on a second INT.
            processTreeByExitStatus.put(signal.exitStatus(), withDescendants(Set.of(process.toHandle())));
            relayInput.println(signal);
        }
    }

    /** Runs the command to its end and returns its status, or stops it and throws if the hold is lost. */
    int run(Hold hold) throws InterruptedException {
        Process started;
        synchronized (this) {
            if (cancellation.isDone()) {
                return cancellation.join().exitStatus();
            }
            hold.ensureValid();
            started = startCommand(hold.token());
            process = started;
            relayInput.println(started.pid());
        }
        try {
            CompletableFuture<Exception> lost = new CompletableFuture<>();
            hold.onLost(lost::complete);
            CompletableFuture.anyOf(started.onExit(), lost).join();
            if (started.isAlive()) {
                throw new ExitException(
                        ExitStatus.LOST,
                        "The command was stopped. " + lost.join().getMessage(),
                        lost.join());
            }
            return started.exitValue();
        } finally {
            terminateProcesses(findProcessesToStop(started));
            started.waitFor();
        }
    }

    /**
     * Returns the processes that must not outlive the hold. A shell that a signal kills leaves its foreground child
     * running.
     */
    private synchronized Set<ProcessHandle> findProcessesToStop(Process root) {
        return root.isAlive()
                ? Set.of(root.toHandle())
                : processTreeByExitStatus.getOrDefault(root.exitValue(), Set.of());
    }

    @Override
    public void close() {
        relay.destroyForcibly();
    }

    private Process startCommand(long token) {
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        builder.environment().put(TOKEN_VARIABLE, Long.toString(token));
        try {
            return builder.start();
        } catch (IOException e) {
            String reason = Objects.requireNonNullElse(e.getCause(), e).getMessage();
            throw new ExitException(
                    ExitStatus.CANNOT_RUN, "Cannot run " + Terminal.quote(command.getFirst()) + ": " + reason, e);
        }
    }

    /**
     * Sends TERM, and KILL after the grace period. Tracks all descendants, because an orphan cannot be found from
     * {@code roots}.
     */
    private static void terminateProcesses(Set<ProcessHandle> roots) throws InterruptedException {
        Set<ProcessHandle> processTree = withDescendants(roots);
        processTree.forEach(ProcessHandle::destroy);
        long startNanos = System.nanoTime();
        while (!processTree.isEmpty() && System.nanoTime() - startNanos < TERMINATION_GRACE_PERIOD.toNanos()) {
            Thread.sleep(POLL_INTERVAL);
            processTree = withDescendants(processTree);
        }
        processTree.forEach(ProcessHandle::destroyForcibly);
    }

    /**
     * Returns the live processes and their descendants, parents first, so that a parent cannot respawn a killed
     * child.
     */
    private static Set<ProcessHandle> withDescendants(Set<ProcessHandle> processes) {
        Set<ProcessHandle> all = new LinkedHashSet<>();
        for (ProcessHandle process : processes) {
            if (!all.contains(process) && process.isAlive()) {
                Stream.concat(Stream.of(process), process.descendants()).forEach(all::add);
            }
        }
        return all;
    }
}
