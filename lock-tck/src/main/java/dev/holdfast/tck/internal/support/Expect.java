package dev.holdfast.tck.internal.support;

import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Hold;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;

/** Assertions whose messages contain the observed values. */
public final class Expect {
    private static final long MAX_POLL_INTERVAL_MILLIS = 100;

    private Expect() {}

    public static void that(boolean condition, String failureMessage) {
        if (!condition) {
            throw new AssertionError(failureMessage);
        }
    }

    public static <T> void equal(String subject, T actual, T expected) {
        that(actual.equals(expected), subject + " was " + actual + ", not " + expected);
    }

    public static void greaterThan(String subject, long token, long earlierToken) {
        that(token > earlierToken, subject + " was " + token + ", not above the earlier " + earlierToken);
    }

    public static void atMost(String subject, Duration elapsed, Duration bound) {
        that(
                elapsed.compareTo(bound) <= 0,
                subject + " took " + Stopwatch.format(elapsed) + ", over the bound of " + Stopwatch.format(bound));
    }

    public static void atLeast(String subject, Duration elapsed, Duration bound) {
        that(
                elapsed.compareTo(bound) >= 0,
                subject + " came after " + Stopwatch.format(elapsed) + ", before the " + Stopwatch.format(bound)
                        + " had elapsed");
    }

    public static <T extends Exception> T thrown(Class<T> type, String subject, Action action) {
        try {
            action.run();
        } catch (SkipException skip) {
            throw skip;
        } catch (Exception e) {
            if (type.isInstance(e)) {
                return type.cast(e);
            }
            throw new AssertionError(subject + " threw " + e + ", not " + type.getSimpleName(), e);
        }
        throw new AssertionError(subject + " returned normally, and did not throw " + type.getSimpleName());
    }

    /** Expects that an attempt with no wait finds the lock busy. */
    public static void busy(DistributedLock lock, String context) {
        Optional<Hold> hold = lock.tryAcquire();
        hold.ifPresent(Holds::closeIgnoringLoss);
        that(hold.isEmpty(), "Lock \"" + lock.name() + "\" was granted " + context);
    }

    public static void noPermit(DistributedSemaphore semaphore, String context) {
        Optional<Hold> permit = semaphore.tryAcquire();
        permit.ifPresent(Holds::closeIgnoringLoss);
        that(permit.isEmpty(), "A permit was granted " + context);
    }

    /**
     * Polls {@code condition}. It is evaluated once more after the timeout, so a pause of this JVM cannot fail a check.
     */
    public static void waitUntil(Duration bound, String failureMessage, Callable<Boolean> condition) throws Exception {
        Stopwatch stopwatch = Stopwatch.start();
        for (long pollIntervalMillis = 2;
                ;
                pollIntervalMillis = Math.min(2 * pollIntervalMillis, MAX_POLL_INTERVAL_MILLIS)) {
            boolean isLastAttempt = stopwatch.hasElapsed(bound);
            if (condition.call()) {
                return;
            }
            that(!isLastAttempt, failureMessage + " after " + Stopwatch.format(stopwatch.elapsed()));
            Thread.sleep(pollIntervalMillis);
        }
    }
}
