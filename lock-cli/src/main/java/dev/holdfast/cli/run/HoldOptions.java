package dev.holdfast.cli.run;

import dev.holdfast.DistributedJob;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.spi.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code holdfast run} that select a lock, a semaphore permit or a job. */
final class HoldOptions {
    @Option(
            names = "--wait",
            paramLabel = "TIME",
            description = "The acquisition timeout, such as 10s or 2m. 0 tries once. The default is no limit.")
    private @Nullable String wait;

    @Option(names = "--fair", description = "Take the fair lock.")
    private boolean fair;

    @Option(names = "--shared", description = "Take the read lock, which other readers may hold too.")
    private boolean shared;

    @Option(names = "--permits", paramLabel = "N", description = "Take one of a semaphore's N permits, from 1 to 1000.")
    private @Nullable String permits;

    @Option(
            names = "--slot",
            paramLabel = "PERIOD",
            description = "Run on one host in each period, such as 5m, 1h or 1d. The others skip, and exit with 0.")
    private @Nullable String slot;

    @Option(
            names = "--gap",
            paramLabel = "TIME",
            description = "Skip, and exit with 0, if a run started on any host less than this long ago.")
    private @Nullable String gap;

    void requireCompatible() {
        List<String> givenOptions = new ArrayList<>();
        addIf(fair, "--fair", givenOptions);
        addIf(shared, "--shared", givenOptions);
        addIf(permits != null, "--permits", givenOptions);
        addIf(slot != null, "--slot", givenOptions);
        addIf(gap != null, "--gap", givenOptions);
        if (givenOptions.size() > 1) {
            String reason = fair && shared ? "A shared lock is always fair." : "These options are mutually exclusive.";
            throw new IllegalArgumentException(
                    "Give %s or %s, not both. %s".formatted(givenOptions.getFirst(), givenOptions.get(1), reason));
        } else if (wait != null && (slot != null || gap != null)) {
            throw new IllegalArgumentException(
                    "Give --wait or %s, not both. A run that cannot start at once is skipped."
                            .formatted(givenOptions.getFirst()));
        }
    }

    private static void addIf(boolean given, String option, List<String> options) {
        if (given) {
            options.add(option);
        }
    }

    /**
     * Returns the function that starts the job, for {@code --slot} or {@code --gap}. Reads the clock now, because
     * connecting takes time.
     */
    Optional<Function<DistributedJob, Optional<Hold>>> parseJobStart() {
        if (slot != null) {
            Instant scheduled = SlotPeriod.parse(slot).slotAt(Instant.now(), ZoneId.systemDefault());
            return Optional.of(job -> job.tryStart(scheduled));
        } else if (gap != null) {
            Duration minGap = Durations.parse("--gap", gap);
            return Optional.of(job -> job.tryStartAfter(minGap));
        }
        return Optional.empty();
    }

    /** Returns the function that acquires the lock or permit with a given name. */
    BiFunction<LockClient, String, CompletableFuture<Hold>> parseAcquisition() {
        Duration timeout = parseWaitTimeout();
        if (permits != null) {
            int permitCount = parsePermitCount(permits);
            return (locks, name) -> locks.semaphore(name, permitCount).acquireAsync(timeout);
        } else if (shared) {
            return (locks, name) -> locks.readWriteLock(name).readLock().acquireAsync(timeout);
        }
        return (locks, name) -> (fair ? locks.fairLock(name) : locks.lock(name)).acquireAsync(timeout);
    }

    /** Returns the noun phrase that precedes the name in the progress message. */
    String describeTarget() {
        return permits != null ? "a permit of semaphore" : "lock";
    }

    private static int parsePermitCount(String text) {
        try {
            return Integer.parseInt(text.strip());
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("--permits must be a whole number from 1 to 1000", e);
        }
    }

    private Duration parseWaitTimeout() {
        if (wait == null) {
            return ChronoUnit.FOREVER.getDuration();
        }
        return wait.strip().equals("0") ? Duration.ZERO : Durations.parse("--wait", wait);
    }
}
