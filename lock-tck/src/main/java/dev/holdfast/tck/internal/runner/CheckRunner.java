package dev.holdfast.tck.internal.runner;

import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.Backend;
import dev.holdfast.tck.internal.process.SharedFault;
import dev.holdfast.tck.internal.support.CheckLog;
import dev.holdfast.tck.internal.support.Fixture;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Timing;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Runs checks concurrently in the background.
 *
 * <p>Stages start in order. A check takes one of {@code parallelism} permits, and an exclusive stage takes all of them.
 * The checks of a {@link SharedFault} wait for one another, so they start as one group and release their permits
 * together. Every check completes its future in {@code results}, also if it hangs: a supervisor thread enforces a
 * timeout.
 */
final class CheckRunner {
    /** Platform threads, so that checks still start and time out while other checks occupy every carrier thread. */
    private static final ThreadFactory SUPERVISOR_THREADS =
            Thread.ofPlatform().daemon().name("tck-supervisor").factory();

    private final Fixture fixture;
    private final Backend backend;
    private final Timing timing;
    private final String server;
    private final ThreadFactory threadFactory;
    private final List<CheckCase> cases;
    private final Map<CheckCase, CompletableFuture<CheckResult>> results;
    private final int parallelism;
    private final Semaphore permits;

    private CheckRunner(Fixture fixture, Settings settings, List<CheckCase> cases) {
        this.fixture = fixture;
        this.backend = new Backend(fixture.url());
        this.timing = new Timing(fixture, settings.stretch());
        this.server = backend.warmUp(timing.defaultTimeout());
        this.threadFactory = settings.newThreadFactory();
        this.cases = cases;
        this.results = cases.stream()
                .collect(Collectors.toMap(checkCase -> checkCase, checkCase -> new CompletableFuture<>()));
        this.parallelism = Math.max(1, fixture.parallelChecks());
        this.permits = new Semaphore(parallelism);
    }

    /** Starts the checks. Throws if the store cannot be opened. */
    static CheckRunner start(Fixture fixture, Settings settings, List<CheckCase> cases) {
        CheckRunner run = new CheckRunner(fixture, settings, cases);
        SUPERVISOR_THREADS.newThread(run::scheduleStages).start();
        return run;
    }

    List<CheckCase> cases() {
        return cases;
    }

    String server() {
        return server;
    }

    Backend backend() {
        return backend;
    }

    /** Waits for a check to end. */
    CheckResult awaitResult(CheckCase checkCase) {
        return Objects.requireNonNull(results.get(checkCase)).join();
    }

    private void scheduleStages() {
        for (CheckStage stage : CheckStage.values()) {
            List<CheckCase> stageCases = cases.stream()
                    .filter(checkCase -> checkCase.check().stage() == stage)
                    .toList();
            SharedFault.Kind faultKind = stage.faultKind();
            if (faultKind != null && !stageCases.isEmpty()) {
                // These checks meet at a barrier, so all start together, even if they outnumber the permits.
                int permitCount = stage.isExclusive() ? parallelism : Math.min(parallelism, stageCases.size());
                launchGroup(permitCount, stageCases, new SharedFault(fixture, timing, faultKind, stageCases.size()));
            } else {
                stageCases.forEach(
                        checkCase -> launchGroup(stage.isExclusive() ? parallelism : 1, List.of(checkCase), null));
            }
        }
    }

    private void launchGroup(int permitCount, List<CheckCase> group, @Nullable SharedFault fault) {
        permits.acquireUninterruptibly(permitCount);
        AtomicInteger running = new AtomicInteger(group.size());
        for (CheckCase checkCase : group) {
            Runnable job = () -> {
                CheckResult result = runCheck(checkCase, fault);
                if (running.decrementAndGet() == 0) {
                    permits.release(permitCount);
                }
                Objects.requireNonNull(results.get(checkCase)).complete(result);
            };
            SUPERVISOR_THREADS.newThread(job).start();
        }
    }

    private CheckResult runCheck(CheckCase checkCase, @Nullable SharedFault fault) {
        Stopwatch stopwatch = Stopwatch.start();
        CheckLog log = new CheckLog();
        try (log;
                SharedFault.Participant participant = fault == null ? null : fault.newParticipant();
                CheckScope scope =
                        new CheckScope(backend, fixture, timing, threadFactory, log, checkCase.site(), participant)) {
            scope.startTask(() -> checkCase.run(scope))
                    .await("The check", timing.defaultTimeout().multipliedBy(4));
        } catch (Throwable thrown) {
            return CheckResult.of(checkCase, thrown, log.lines());
        }
        return new CheckResult.Passed(stopwatch.elapsed());
    }
}
