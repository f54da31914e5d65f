package dev.holdfast.torture.run;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The combined progress of all runs towards the target duration and fault count. Thread-safe. */
public final class Progress {
    /** Limits concurrent start-ups, which would otherwise starve each other of CPU and time out. */
    private final Semaphore startupPermits = new Semaphore(Runtime.getRuntime().availableProcessors(), true);

    private final Duration duration;
    private final int targetFaultCount;
    private final AtomicInteger faultCount = new AtomicInteger();
    private final AtomicReference<@Nullable Long> firstFaultNanos = new AtomicReference<>();

    public Progress(Duration duration, int targetFaultCount) {
        this.duration = duration;
        this.targetFaultCount = targetFaultCount;
    }

    /**
     * Blocks until a run may start its servers and clients. The caller must release the permit, even after a failure.
     */
    StartupPermit acquireStartupPermit() throws InterruptedException {
        startupPermits.acquire();
        return new StartupPermit();
    }

    void addFaults(int count) {
        firstFaultNanos.compareAndSet(null, System.nanoTime());
        faultCount.addAndGet(count);
    }

    /** Returns the smaller of the elapsed fraction of the duration and of the fault count, from 0 to 1. */
    public double getFraction() {
        double timeFraction = divideCapped((double) getElapsed().toNanos(), (double) duration.toNanos());
        return Math.min(timeFraction, divideCapped(faultCount.get(), targetFaultCount));
    }

    /** Returns the progress relative to the range from {@code startProgress} to {@code endProgress}, from 0 to 1. */
    double getFractionBetween(double startProgress, double endProgress) {
        return divideCapped(getFraction() - startProgress, endProgress - startProgress);
    }

    @Override
    public String toString() {
        return "%.0f%% done: %d faults in %d s"
                .formatted(100 * getFraction(), faultCount.get(), getElapsed().toSeconds());
    }

    private Duration getElapsed() {
        Long startNanos = firstFaultNanos.get();
        return Duration.ofNanos(startNanos == null ? 0 : System.nanoTime() - startNanos);
    }

    private static double divideCapped(double part, double whole) {
        return whole <= 0 ? 1 : Math.min(1, part / whole);
    }

    /** A permit to start one run. Releasing it is idempotent. */
    final class StartupPermit implements AutoCloseable {
        // Confined to the run's thread.
        private boolean released;

        void release() {
            if (!released) {
                released = true;
                startupPermits.release();
            }
        }

        @Override
        public void close() {
            release();
        }
    }
}
