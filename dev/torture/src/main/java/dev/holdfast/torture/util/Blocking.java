package dev.holdfast.torture.util;

import dev.holdfast.LockUnavailableException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Uninterruptible waits. The workers are interrupted at random, and only lock calls should react to that. */
public final class Blocking {
    /** The timeout for anything that must happen. It is long, so that a busy machine does not cause a violation. */
    public static final Duration TIMEOUT = Duration.ofMinutes(3);

    private static final Duration POLL_INTERVAL = Duration.ofMillis(50);

    private Blocking() {}

    /** Sleeps, and preserves the interrupt flag for the next lock call. */
    public static void sleep(Duration duration) {
        long deadlineNanos = System.nanoTime() + duration.toNanos();
        boolean interrupted = false;
        while (deadlineNanos - System.nanoTime() > 0) {
            interrupted |= Thread.interrupted();
            LockSupport.parkNanos(deadlineNanos - System.nanoTime());
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Retries {@code call} with linear backoff for up to {@link #TIMEOUT}, because a fault or load can make it fail.
     */
    public static <T> T retryWhileUnavailable(Supplier<T> call) {
        long startNanos = System.nanoTime();
        for (int failureCount = 1; ; failureCount++) {
            try {
                return call.get();
            } catch (LockUnavailableException e) {
                if (System.nanoTime() - startNanos > TIMEOUT.toNanos()) {
                    throw e;
                }
                sleep(Duration.ofMillis(200).multipliedBy(failureCount));
            }
        }
    }

    /** Throws unless {@code condition} becomes true within {@link #TIMEOUT}. */
    public static void waitUntil(String description, BooleanSupplier condition) {
        if (!tryWaitUntil(condition)) {
            throw new IllegalStateException("Waited " + TIMEOUT.toSeconds() + " s for " + description);
        }
    }

    /** Returns true if {@code condition} became true within {@link #TIMEOUT}. */
    public static boolean tryWaitUntil(BooleanSupplier condition) {
        return tryWaitUntil(TIMEOUT, condition);
    }

    public static boolean tryWaitUntil(Duration timeout, BooleanSupplier condition) {
        long startNanos = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - startNanos > timeout.toNanos()) {
                return false;
            }
            sleep(POLL_INTERVAL);
        }
        return true;
    }
}
