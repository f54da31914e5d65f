package dev.holdfast.torture.history;

import dev.holdfast.torture.util.Blocking;
import dev.holdfast.torture.util.DaemonThreads;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Detects stalls: it repeatedly sleeps and runs a probe, and reports each iteration that is late or fails. With an
 * empty probe it monitors its own JVM. With a ping it also monitors a server.
 */
public final class StallMeter implements AutoCloseable {
    /** The source name for stalls of the servers and the relays. */
    public static final String STORE = "store";

    private static final Duration INTERVAL = Duration.ofMillis(100);
    private static final Duration MIN_STALL = Duration.ofMillis(20);

    public interface Probe {
        void run() throws Exception;
    }

    private final Thread thread;
    private volatile boolean closed;

    public StallMeter(String source, Probe probe, Consumer<Event> eventSink) {
        long startNanos = System.nanoTime();
        thread = DaemonThreads.start("stall-meter", () -> {
            // Each iteration is timed from the end of the previous one, so that no stall falls between two.
            for (long previousNanos = startNanos; !closed; ) {
                Blocking.sleep(INTERVAL);
                boolean succeeded = runProbe(probe);
                long nowNanos = System.nanoTime();
                if (!succeeded
                        || nowNanos - previousNanos >= INTERVAL.plus(MIN_STALL).toNanos()) {
                    eventSink.accept(new Event.Stalled(
                            source, succeeded ? previousNanos + INTERVAL.toNanos() : previousNanos, nowNanos));
                }
                previousNanos = nowNanos;
            }
        });
    }

    /** Returns when the last stall has been reported. */
    @Override
    public void close() {
        closed = true;
        Blocking.waitUntil("the stall meter to stop", () -> !thread.isAlive());
    }

    private static boolean runProbe(Probe probe) {
        try {
            probe.run();
            return true;
        } catch (Exception _) {
            return false;
        }
    }
}
