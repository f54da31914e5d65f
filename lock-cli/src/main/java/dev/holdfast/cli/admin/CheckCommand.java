package dev.holdfast.cli.admin;

import dev.holdfast.LockClient;
import dev.holdfast.StoreReport;
import dev.holdfast.cli.common.Terminal;
import dev.holdfast.spi.Durations;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;

/** {@code holdfast check}. */
@Command(
        name = "check",
        header = "Test a store, and report settings that endanger locks.",
        description = "Acquires, renews and releases a test lock. Warnings do not change the exit status.",
        footer = {"%nExample:", "  holdfast check --url 'zookeeper://localhost:2181/locks?lease=1m'"})
public final class CheckCommand extends AdminCommand {

    @Override
    public Integer call() {
        try (LockClient locks = connect(buildOptions())) {
            StoreReport report = locks.admin().check();
            double millis = report.roundTrip().toNanos() / 1e6;
            List<List<String>> rows = new ArrayList<>(List.of(
                    List.of("Server", report.server()),
                    List.of("Round trip", String.format(Locale.ROOT, "%.1f ms", millis)),
                    List.of("Lease in force", Durations.format(report.lease()))));
            report.warnings().forEach(warning -> rows.add(List.of("Warning", warning)));
            if (report.warnings().isEmpty()) {
                rows.add(List.of("Warnings", "none"));
            }
            Terminal.printTable(out(), rows);
            return 0;
        }
    }
}
