package dev.holdfast.torture.check;

import dev.holdfast.torture.check.CheckResult.Violation;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.FaultStarted;
import dev.holdfast.torture.history.Event.Granted;
import dev.holdfast.torture.history.Event.Started;
import dev.holdfast.torture.history.History;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The statistics of one run. {@link ResultsTable} combines several. */
public record Report(List<Event> events, CheckResult checkResult) {
    private static final int MAX_DETAILS_PER_KIND = 3;

    public static Report of(List<Event> events) {
        return new Report(events, Checker.check(events));
    }

    Started getStartEvent() {
        return History.filterByType(Started.class, events).findFirst().orElseThrow();
    }

    /** Returns the time from the first fault to the end of the last episode. */
    Duration getDuration() {
        long startNanos = History.filterByType(FaultStarted.class, events)
                .mapToLong(FaultStarted::timeNanos)
                .min()
                .orElse(0);
        long endNanos = History.filterByType(Event.HoldUnpinned.class, events)
                .mapToLong(Event.HoldUnpinned::timeNanos)
                .max()
                .orElse(startNanos);
        return Duration.ofNanos(endNanos - startNanos);
    }

    public boolean isSlotRun() {
        return History.filterByType(Event.SlotSchedule.class, events).findAny().isPresent();
    }

    long countHolds() {
        return History.filterByType(Granted.class, events).count();
    }

    public Stream<Fault> streamFaults() {
        return History.filterByType(FaultStarted.class, events).map(FaultStarted::fault);
    }

    public long countWrites(boolean accepted) {
        return History.filterByType(Event.WriteResult.class, events)
                .filter(result -> result.accepted() == accepted)
                .count();
    }

    long countEpisodes(SurvivalCheck.Result result) {
        return checkResult.survival().stream()
                .filter(episodeResult -> episodeResult.result() == result)
                .count();
    }

    /** Returns each fault that a pinned hold survived. */
    public Stream<Fault> streamSurvivedFaults() {
        return checkResult.survival().stream()
                .filter(episodeResult -> episodeResult.result() == SurvivalCheck.Result.SURVIVED)
                .flatMap(episodeResult -> episodeResult.episode().getHolderFaults().stream())
                .map(FaultPeriod::fault);
    }

    /** Returns the median and the maximum recovery time. */
    static String formatRecovery(List<Report> reports) {
        List<Duration> times = reports.stream()
                .flatMap(report -> report.checkResult.recoveries().stream())
                .sorted()
                .toList();
        return times.isEmpty()
                ? "none"
                : formatSeconds(times.get(times.size() / 2)) + " / " + formatSeconds(times.getLast());
    }

    @Override
    public String toString() {
        List<String> lines = new ArrayList<>();
        lines.add("%s, seed %d: %s"
                .formatted(
                        getStartEvent().setup(), getStartEvent().seed(), checkResult.passed() ? "passed" : "FAILED"));
        lines.add("Faults: " + streamFaults().count() + " (" + formatFrequencies(streamFaults()) + ")");
        lines.addAll(SlotStatistics.of(events).map(SlotStatistics::formatLines).orElseGet(this::formatEpisodeLines));
        lines.add("Violations: "
                + formatFrequencies(checkResult.violations().stream().map(Violation::kind)));
        Map<CheckResult.Kind, Integer> countsByKind = new EnumMap<>(CheckResult.Kind.class);
        for (Violation violation : checkResult.violations()) {
            if (countsByKind.merge(violation.kind(), 1, Integer::sum) <= MAX_DETAILS_PER_KIND) {
                lines.add("  " + violation.detail());
            }
        }
        return String.join("\n  ", lines);
    }

    private List<String> formatEpisodeLines() {
        return List.of(
                "Holds: " + countHolds() + " in " + formatSeconds(getDuration()),
                "Job runs / terms / permits: " + formatCoordinationCounts(List.of(this)),
                "Clients redeployed: "
                        + formatFrequencies(History.filterByType(Event.Redeployed.class, events)
                                .map(Event.Redeployed::stage)),
                "Other outcomes: "
                        + formatFrequencies(
                                History.filterByType(Event.Ended.class, events).map(Event.Ended::outcome)),
                "Writes: " + countWrites(true) + " accepted, " + countWrites(false) + " refused as stale",
                "Expected anomalies: " + formatCounts(checkResult.expectedAnomalies()),
                "Pinned holds: "
                        + formatFrequencies(checkResult.survival().stream().map(SurvivalCheck.EpisodeResult::result)),
                "Faults survived: " + formatFrequencies(streamSurvivedFaults()),
                "Recovery, median / max: " + formatRecovery(List.of(this)));
    }

    /** Returns the numbers of job runs, terms and permits among the holds. */
    static String formatCoordinationCounts(List<Report> reports) {
        List<String> granted = reports.stream()
                .flatMap(report -> History.filterByType(Granted.class, report.events))
                .map(Granted::lock)
                .filter(Workload.COORDINATION_NAMES::contains)
                .toList();
        int terms = Collections.frequency(granted, Workload.ELECTION);
        int permits = Collections.frequency(granted, Workload.SEMAPHORE);
        return String.format(Locale.ROOT, "%,d / %,d / %,d", granted.size() - terms - permits, terms, permits);
    }

    /** Returns how often each value occurs, such as {@code fail over 2, force release 1}. */
    static <E extends Enum<E>> String formatFrequencies(Stream<E> values) {
        Map<E, Long> counts =
                values.collect(Collectors.groupingBy(value -> value, TreeMap::new, Collectors.counting()));
        return formatCounts(counts);
    }

    static String formatCounts(Map<? extends Enum<?>, Long> counts) {
        return counts.isEmpty()
                ? "none"
                : counts.entrySet().stream()
                        .map(entry ->
                                entry.getKey().name().toLowerCase(Locale.ROOT).replace('_', ' ') + " "
                                        + entry.getValue())
                        .collect(Collectors.joining(", "));
    }

    private static String formatSeconds(Duration duration) {
        return String.format(Locale.ROOT, "%.1f s", duration.toMillis() / 1000.0);
    }
}
