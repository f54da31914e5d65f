package dev.holdfast.benchmark;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.HdrHistogram.Histogram;

/** One workload's measurements, as a Markdown table. */
final class ResultTable {
    private final Workload workload;
    private final List<Row> rows = new ArrayList<>();

    /** One implementation's measurements. */
    static final class Row {
        private final Implementation implementation;
        private final List<Double> rates = new ArrayList<>();
        private final Histogram waitNanos = new Histogram(2);
        private double requestsPerPair;

        private Row(Implementation implementation) {
            this.implementation = implementation;
        }

        void add(Round.Measurement measurement) {
            rates.add(measurement.pairsPerSecond());
            waitNanos.add(measurement.waitNanos());
        }

        void setRequestsPerPair(double value) {
            requestsPerPair = value;
        }
    }

    ResultTable(Workload workload) {
        this.workload = workload;
    }

    Row add(Implementation implementation) {
        Row row = new Row(implementation);
        rows.add(row);
        return row;
    }

    void print(PrintStream out) {
        out.printf(
                "%n| %s | Pairs a second | Ratio | p50 | p99 | Worst | Calls |%n|---|--:|--:|--:|--:|--:|--:|%n",
                workload.name().toLowerCase(Locale.ROOT).replace('_', ' '));
        for (Row row : rows) {
            out.printf(
                    Locale.ROOT,
                    "| %s | %,.0f (%,.0f–%,.0f) | %s | %s | %s | %s | %.2f |%n",
                    row.implementation.name(),
                    computeMedian(row.rates),
                    Collections.min(row.rates),
                    Collections.max(row.rates),
                    formatRatio(row),
                    formatMillis(row.waitNanos.getValueAtPercentile(50)),
                    formatMillis(row.waitNanos.getValueAtPercentile(99)),
                    formatMillis(row.waitNanos.getMaxValue()),
                    row.requestsPerPair);
        }
    }

    /** Returns the ratio of the median rate to that of the fastest baseline that ran. */
    private String formatRatio(Row row) {
        return rows.stream()
                .filter(other -> row.implementation.baselines().contains(other.implementation.name()))
                .map(baseline -> computeMedian(baseline.rates))
                .max(Double::compare)
                .map(best -> String.format(Locale.ROOT, "%.2f", computeMedian(row.rates) / best))
                .orElse("");
    }

    static double computeMedian(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    private static String formatMillis(long nanos) {
        return String.format(Locale.ROOT, nanos < 1e6 ? "%.3f" : nanos < 1e8 ? "%.1f" : "%,.0f", nanos / 1e6);
    }
}
