package dev.holdfast.torture.check;

import dev.holdfast.torture.check.CheckResult.Kind;
import dev.holdfast.torture.check.CheckResult.Violation;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.Job;
import dev.holdfast.torture.history.Event.JobStep;
import dev.holdfast.torture.history.Event.SlotSchedule;
import dev.holdfast.torture.history.History;
import dev.holdfast.torture.model.Workload.JobMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The outcome of each slot of a {@code SlotRun}. Adds checks for missed slots and for too little contention. */
final class SlotStatistics {
    /** At least one slot in this many must have had concurrent attempts by two nodes. */
    private static final int MAX_SLOTS_PER_CONTENDED_SLOT = 4;

    private final SlotSchedule schedule;
    private final List<Job> steps;
    private final List<Job> starts;

    /** The final steps of the at-most-once attempts that began before their slot or a later one had started. */
    private final List<Job> timelyAttempts;

    private SlotStatistics(SlotSchedule schedule, List<Event> events) {
        this.schedule = schedule;
        steps = History.filterByType(Job.class, events).toList();
        starts = findSteps(JobMode.AT_MOST_ONCE, JobStep.STARTED);
        timelyAttempts = steps.stream()
                .filter(job -> job.mode() == JobMode.AT_MOST_ONCE && job.step() != JobStep.STARTED)
                .filter(job -> starts.stream()
                        .noneMatch(start -> start.slot() >= job.slot() && start.timeNanos() < job.requestNanos()))
                .toList();
    }

    /** Returns empty unless {@code events} is the history of a {@code SlotRun}. */
    static Optional<SlotStatistics> of(List<Event> events) {
        return History.filterByType(SlotSchedule.class, events)
                .findFirst()
                .map(schedule -> new SlotStatistics(schedule, events));
    }

    List<Violation> findViolations() {
        List<Violation> violations = new ArrayList<>();
        if (schedule.faultFree()) {
            findMissedSlots().stream()
                    .filter(slot -> !overlapsAnotherRun(slot))
                    .forEach(slot -> violations.add(new Violation(
                            Kind.SLOT_MISSED,
                            "No node started slot " + slot + ", although no other run was in progress")));
        }
        if (countContendedSlots() * MAX_SLOTS_PER_CONTENDED_SLOT < schedule.slotCount()) {
            violations.add(
                    new Violation(Kind.NO_CONTENTION, "Nodes contended for only " + countContendedSlots() + " slots"));
        }
        return violations;
    }

    List<String> formatLines() {
        List<Job> finished = findSteps(JobMode.UNTIL_DONE, JobStep.FINISHED);
        List<Job> runs = findSteps(JobMode.UNTIL_DONE, JobStep.STARTED);
        long last = finished.stream().mapToLong(Job::slot).max().orElse(0);
        Map<String, Long> byClient =
                starts.stream().collect(Collectors.groupingBy(Job::client, TreeMap::new, Collectors.counting()));
        return List.of(
                "Slots: %d of %d ms, %d contended"
                        .formatted(schedule.slotCount(), schedule.slotMillis(), countContendedSlots()),
                "At most once: %d started %s, %d started twice, %d missed (%d during another slot's run)"
                        .formatted(
                                countSlots(starts),
                                byClient,
                                starts.size() - countSlots(starts),
                                findMissedSlots().size(),
                                findMissedSlots().stream()
                                        .filter(this::overlapsAnotherRun)
                                        .count()),
                "Until done: %d finished, %d superseded, %d neither; %d runs aborted"
                        .formatted(
                                countSlots(finished),
                                streamSlots().filter(slot -> slot <= last).count() - countSlots(finished),
                                streamSlots().filter(slot -> slot > last).count(),
                                runs.size() - finished.size()));
    }

    private List<Long> findMissedSlots() {
        return streamSlots()
                .filter(slot -> starts.stream().noneMatch(start -> start.slot() == slot))
                .boxed()
                .toList();
    }

    /** Rule 12.1 allows a missed slot while another run is in progress, which a stall longer than a slot can cause. */
    private boolean overlapsAnotherRun(long slot) {
        List<Job> attempts = findTimelyAttempts(slot);
        Optional<Job> first = attempts.stream().min(Comparator.comparingLong(Job::requestNanos));
        if (first.isEmpty()) {
            return false;
        }
        long endNanos = attempts.stream()
                .filter(attempt -> attempt.requestNanos() <= first.get().timeNanos())
                .mapToLong(Job::timeNanos)
                .max()
                .orElseThrow();
        return timelyAttempts.stream()
                .filter(other -> other.slot() != slot && other.requestNanos() <= endNanos)
                .anyMatch(other ->
                        other.slot() > slot || other.timeNanos() >= first.get().requestNanos());
    }

    /** Counts the slots that two nodes tried before either had started it. */
    private long countContendedSlots() {
        return starts.stream()
                .map(Job::slot)
                .distinct()
                .filter(slot -> findTimelyAttempts(slot).stream()
                                .map(Job::client)
                                .distinct()
                                .count()
                        > 1)
                .count();
    }

    private List<Job> findTimelyAttempts(long slot) {
        return timelyAttempts.stream().filter(job -> job.slot() == slot).toList();
    }

    private LongStream streamSlots() {
        return LongStream.range(0, schedule.slotCount())
                .map(i -> schedule.firstSlotMillis() + i * schedule.slotMillis());
    }

    private static long countSlots(List<Job> jobSteps) {
        return jobSteps.stream().map(Job::slot).distinct().count();
    }

    private List<Job> findSteps(JobMode mode, JobStep step) {
        return steps.stream()
                .filter(job -> job.mode() == mode && job.step() == step)
                .toList();
    }
}
