package dev.holdfast.torture.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.Hold;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.LineFormat;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** A client JVM's connection to the driver, over standard output and input. Thread-safe. */
final class DriverChannel {
    private static final String PROCESS_ID =
            Long.toString(ProcessHandle.current().pid());

    final String client;

    private final AtomicLong holdCount = new AtomicLong();
    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final Map<String, CompletableFuture<Long>> pendingCalls = new ConcurrentHashMap<>();

    DriverChannel(String client) {
        this.client = client;
    }

    /** Reports that the client has connected. From then on, an uncaught exception fails the run. */
    void reportReady() {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace(System.err);
            report(new Event.Failed(client, thread.getName() + " threw " + failure));
        });
        String library =
                Hold.class.getProtectionDomain().getCodeSource().getLocation().getPath();
        report(new Event.Ready(System.nanoTime(), client, new File(library).getName()));
    }

    /** Records a grant, and returns the id of its hold. */
    String reportGrant(long requestNanos, Hold hold, boolean exclusive) {
        String id = PROCESS_ID + "-" + holdCount.incrementAndGet();
        report(new Event.Granted(requestNanos, System.nanoTime(), client, id, hold.name(), exclusive, hold.token()));
        reportIfValid(hold, id);
        return id;
    }

    void reportIfValid(Hold hold, String id) {
        // Read the clock before isValid(), so that a stall between the two can only shorten the valid period.
        long nowNanos = System.nanoTime();
        if (hold.isValid()) {
            report(new Event.Valid(nowNanos, id));
        }
    }

    /** Writes the event in a single system call, so that a kill cannot leave a partial line. */
    synchronized void report(Event event) {
        try {
            out.write((LineFormat.format(event) + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends a read or write request to a counter, and returns the counter's value. */
    long callCounter(String holdId, Event request) {
        CompletableFuture<Long> response = new CompletableFuture<>();
        pendingCalls.put(holdId, response);
        report(request);
        return response.join();
    }

    void completeCall(Instruction.CounterResponse response) {
        requireNonNull(pendingCalls.remove(response.holdId())).complete(response.value());
    }
}
