package dev.holdfast.torture.check;

import dev.holdfast.torture.model.Fault;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** Formats reports as the Markdown table of docs/reliability.md, with one row per set-up. */
public final class ResultsTable {
    private static final String HEADER = """
            | Set-up | Time | Faults | Holds | Job runs / terms / permits | Writes accepted / refused \
            | Expected anomalies, by fault | Pinned holds survived / inconclusive | Recovery, median / max | Violations |
            |---|--:|--:|--:|--:|--:|---|--:|--:|--:|
            """;

    private ResultsTable() {}

    public static String format(List<Report> reports) {
        StringBuilder table = new StringBuilder(HEADER);
        reports.stream()
                .collect(Collectors.groupingBy(
                        report -> report.getStartEvent().setup(), TreeMap::new, Collectors.toList()))
                .forEach((setup, setupReports) -> table.append(formatRow("`" + setup + "`", setupReports)));
        table.append(formatRow("All", reports));
        long doubleFaultCount = sum(
                reports,
                report -> report.checkResult().survival().stream()
                        .filter(episodeResult ->
                                episodeResult.episode().faults().size() > 1)
                        .count());
        return table + "\nEpisodes with two concurrent faults: " + doubleFaultCount
                + ". Faults that a pinned hold survived: "
                + Report.formatFrequencies(reports.stream().flatMap(Report::streamSurvivedFaults)) + ".";
    }

    private static String formatRow(String name, List<Report> reports) {
        Map<Fault, Long> expectedAnomalies = new TreeMap<>();
        reports.forEach(report -> report.checkResult()
                .expectedAnomalies()
                .forEach((fault, holds) -> expectedAnomalies.merge(fault, holds, Long::sum)));
        return String.format(
                Locale.ROOT,
                "| %s | %,d s | %,d | %,d | %s | %,d / %,d | %s | %,d / %,d | %s | %,d |\n",
                name,
                sum(reports, report -> report.getDuration().toSeconds()),
                sum(reports, report -> report.streamFaults().count()),
                sum(reports, Report::countHolds),
                Report.formatCoordinationCounts(reports),
                sum(reports, report -> report.countWrites(true)),
                sum(reports, report -> report.countWrites(false)),
                Report.formatCounts(expectedAnomalies),
                sum(reports, report -> report.countEpisodes(SurvivalCheck.Result.SURVIVED)),
                sum(reports, report -> report.countEpisodes(SurvivalCheck.Result.INCONCLUSIVE)),
                Report.formatRecovery(reports),
                sum(reports, report -> report.checkResult().violations().size()));
    }

    private static long sum(List<Report> reports, ToLongFunction<Report> metric) {
        return reports.stream().mapToLong(metric).sum();
    }
}
