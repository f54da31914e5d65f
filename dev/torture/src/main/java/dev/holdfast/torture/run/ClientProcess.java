package dev.holdfast.torture.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.torture.client.Instruction;
import dev.holdfast.torture.counter.Counters;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.History;
import dev.holdfast.torture.history.LineFormat;
import dev.holdfast.torture.util.Blocking;
import dev.holdfast.torture.util.DaemonThreads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The driver's handle on a client JVM. Records the client's events and serves its counter requests. */
final class ClientProcess implements AutoCloseable {
    private final String name;
    private final Process process;
    private final PrintWriter instructions;
    private final Thread reader;
    private final Thread shutdownHook;
    private volatile boolean exitExpected;

    ClientProcess(String name, List<String> command, Path directory, History history, Counters counters) {
        this.name = name;
        try {
            process = new ProcessBuilder(command)
                    .redirectError(
                            Redirect.appendTo(directory.resolve(name + ".log").toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // A client exits when its standard input closes, unless it is frozen.
        shutdownHook = new Thread(process::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(shutdownHook);
        instructions = new PrintWriter(process.outputWriter(UTF_8), true);
        long launchNanos = System.nanoTime();
        reader = DaemonThreads.start(name, () -> readEvents(history, counters, launchNanos));
    }

    void send(Instruction instruction) {
        instructions.println(LineFormat.format(instruction));
    }

    void freeze(Duration duration) {
        sendSignal("STOP");
        Blocking.sleep(duration);
        sendSignal("CONT");
    }

    /** Closes the client's standard input, and waits for it to exit. */
    void shutDown() {
        exitExpected = true;
        instructions.close();
        Blocking.waitUntil(name + " to exit", () -> !process.isAlive());
    }

    /** Kills the JVM, and returns when all of its events are in the history. */
    @Override
    public void close() {
        exitExpected = true;
        // Process.destroyForcibly() would also close the pipe, and discard unread events.
        process.toHandle().destroyForcibly();
        Blocking.tryWaitUntil(() -> !process.isAlive() && !reader.isAlive());
        Runtime.getRuntime().removeShutdownHook(shutdownHook);
    }

    private void readEvents(History history, Counters counters, long launchNanos) {
        try (BufferedReader lines = process.inputReader(UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                Event event = LineFormat.parse(Event.class, line);
                switch (event) {
                    case Event.Read read ->
                        send(new Instruction.CounterResponse(
                                read.holdId(), counters.get(read.lock()).read(read)));
                    case Event.Write write ->
                        send(new Instruction.CounterResponse(
                                write.holdId(), counters.get(write.lock()).write(write, history::add)));
                    case Event.Ready ready
                    when ready.timeNanos() < launchNanos || ready.timeNanos() > System.nanoTime() ->
                        throw new IllegalStateException("The JVMs of this machine do not share System.nanoTime()");
                    default -> history.add(event);
                }
            }
            if (!exitExpected) {
                history.add(new Event.Failed(name, "The JVM exited unexpectedly. See its log"));
            }
        } catch (IOException | RuntimeException e) {
            history.add(new Event.Failed(name, e.toString()));
        }
    }

    private void sendSignal(String signal) {
        try {
            // Uses the shell built-in, because minimal systems have no kill executable.
            Process kill = new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid()).start();
            if (kill.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("Cannot send " + signal + " to " + name);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
