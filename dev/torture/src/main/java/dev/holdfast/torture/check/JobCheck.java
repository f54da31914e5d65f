package dev.holdfast.torture.check;

import dev.holdfast.torture.check.CheckResult.Kind;
import dev.holdfast.torture.check.CheckResult.Violation;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.Job;
import dev.holdfast.torture.history.Event.JobStep;
import dev.holdfast.torture.history.History;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.model.Workload.JobMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Checks rules 12.1 to 12.3. A start lies between the {@code requestNanos} and the {@code timeNanos} of its event, and
 * every check assumes the most favourable time in that range, so a stall cannot cause a false violation.
 */
final class JobCheck {
    /** Has a 5 ms tolerance, because the store measures the gap in milliseconds on a different clock. */
    private static final long GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(Workload.SLOT_MILLIS - 5);

    final List<Violation> violations = new ArrayList<>();

    /** The repeated or early starts that a fault explains, each with that fault. */
    final Map<Job, Fault> attributedStarts = new HashMap<>();

    private final List<Job> steps;
    private final List<FaultPeriod> faults;
    private final long leaseNanos;

    JobCheck(List<Event> events, List<FaultPeriod> faults, long leaseNanos) {
        steps = History.filterByType(Job.class, events)
                .sorted(Comparator.comparingLong(Job::timeNanos))
                .toList();
        this.faults = faults;
        this.leaseNanos = leaseNanos;
        checkAtMostOnce();
        checkGap();
        checkNotRunAgain();
        checkFinished();
    }

    private void checkAtMostOnce() {
        List<Job> starts = findSteps(JobMode.AT_MOST_ONCE, JobStep.STARTED);
        for (int i = 0; i < starts.size(); i++) {
            Job second = starts.get(i);
            for (Job first : starts.subList(0, i)) {
                if (first.slot() == second.slot()
                        || (first.slot() > second.slot() && first.timeNanos() < second.requestNanos())) {
                    attributeOrAddViolation(
                            Kind.SLOT_REPEATED, first, second, fault -> mayLoseEitherMark(fault, first, second));
                }
            }
        }
    }

    private void checkGap() {
        List<Job> starts = findSteps(JobMode.GAP, JobStep.STARTED);
        for (int i = 0; i < starts.size(); i++) {
            Job second = starts.get(i);
            for (Job first : starts.subList(0, i)) {
                if (second.timeNanos() - Math.min(first.requestNanos(), second.requestNanos()) < GAP_NANOS) {
                    attributeOrAddViolation(
                            Kind.GAP_TOO_SHORT, first, second, fault -> mayLoseEitherMark(fault, first, second));
                }
            }
        }
    }

    /** The start that was reported second may have raised its mark first. */
    private static boolean mayLoseEitherMark(FaultPeriod fault, Job first, Job second) {
        return fault.mayLoseMark(first.requestNanos(), second.timeNanos())
                || fault.mayLoseMark(second.requestNanos(), first.timeNanos());
    }

    private void checkNotRunAgain() {
        List<Job> starts = findSteps(JobMode.UNTIL_DONE, JobStep.STARTED);
        for (Job recorded : findSteps(JobMode.UNTIL_DONE, JobStep.RECORDED)) {
            starts.stream()
                    .dropWhile(start -> start.requestNanos() != recorded.requestNanos()
                            || !start.client().equals(recorded.client()))
                    .skip(1)
                    .filter(repeat -> repeat.slot() <= recorded.slot())
                    .forEach(repeat -> attributeOrAddViolation(
                            Kind.SLOT_REPEATED,
                            recorded,
                            repeat,
                            fault -> fault.mayLoseMark(recorded.requestNanos(), repeat.timeNanos())
                                    || mayAdmitBothRunners(fault, recorded, repeat)));
        }
    }

    /** Until a slot is recorded, only the lock excludes a second runner, so a dropped claim can admit one. */
    private boolean mayAdmitBothRunners(FaultPeriod fault, Job recorded, Job repeat) {
        return repeat.requestNanos() < recorded.timeNanos()
                && fault.start().timeNanos() <= repeat.timeNanos()
                && Math.min(recorded.timeNanos(), repeat.timeNanos()) <= fault.endNanos() + leaseNanos
                && Stream.of(recorded, repeat)
                        .anyMatch(step -> fault.mayDrop(step.client(), step.mode().jobName, step.requestNanos()));
    }

    /** No fault explains these violations: data loss can lower a mark, but never raise it. */
    private void checkFinished() {
        long lastFinishedSlot = Long.MIN_VALUE;
        long lastTriedSlot = Long.MIN_VALUE;
        for (Job step : steps) {
            if (step.mode() != JobMode.UNTIL_DONE) {
                continue;
            }
            lastTriedSlot = Math.max(lastTriedSlot, step.slot());
            if (step.step() == JobStep.FINISHED) {
                lastFinishedSlot = Math.max(lastFinishedSlot, step.slot());
            } else if (step.step() == JobStep.SKIPPED && step.slot() > lastFinishedSlot) {
                violations.add(new Violation(
                        Kind.SLOT_UNFINISHED, step + " was skipped before any run had finished the slot"));
            }
        }
        if (lastTriedSlot > lastFinishedSlot) {
            violations.add(new Violation(
                    Kind.SLOT_UNFINISHED, "Slot " + lastTriedSlot + " was neither finished nor superseded"));
        }
    }

    private void attributeOrAddViolation(Kind kind, Job first, Job second, Predicate<FaultPeriod> explains) {
        Optional<FaultPeriod> cause = faults.stream().filter(explains).findFirst();
        cause.ifPresentOrElse(
                fault -> attributedStarts.put(second, fault.fault()),
                () -> violations.add(new Violation(kind, second + " came after " + first)));
    }

    private List<Job> findSteps(JobMode mode, JobStep step) {
        return steps.stream()
                .filter(job -> job.mode() == mode && job.step() == step)
                .toList();
    }
}
