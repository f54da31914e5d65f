package dev.holdfast.torture;

import dev.holdfast.spi.Durations;
import dev.holdfast.torture.check.Report;
import dev.holdfast.torture.check.ResultsTable;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.History;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.RunConfig;
import dev.holdfast.torture.model.Setup;
import dev.holdfast.torture.run.LanePlanner;
import dev.holdfast.torture.run.Progress;
import dev.holdfast.torture.run.Run;
import dev.holdfast.torture.run.SlotRun;
import dev.holdfast.torture.util.Blocking;
import dev.holdfast.torture.util.DaemonThreads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command behind {@code bin/torture}. */
@Command(
        name = "torture",
        sortOptions = false,
        description =
                "Injects faults into a lock store and its clients, and checks the history. Exits with 1 on a violation.")
final class Main implements Callable<Integer> {
    private static final Path OUTPUT_ROOT = Path.of("target", "torture");
    private static final String ALL = "all";
    private static final int MAX_FAULTS = 100_000;
    private static final int MAX_LANES = 1_000;
    private static final int MIN_SLOTS = 100;
    private static final int MAX_SLOTS = 10_000;

    static final class SetupNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Stream.concat(Stream.of(ALL), Stream.of(Setup.values()).map(Setup::toString))
                    .iterator();
        }
    }

    @Parameters(
            paramLabel = "SETUP",
            completionCandidates = SetupNames.class,
            description = "The set-ups to run: ${COMPLETION-CANDIDATES}.")
    List<String> setups = new ArrayList<>();

    @Option(names = "--duration", description = "Minimum duration of the whole run. Default: 5m, or 0s with --faults.")
    @Nullable
    Duration duration;

    @Option(names = "--faults", description = "Minimum number of faults, summed over all set-ups.")
    int faultCount;

    @Option(
            names = "--only",
            split = ",",
            paramLabel = "FAULT",
            description = "Inject only these faults: ${COMPLETION-CANDIDATES}.")
    List<Fault> faultFilter = new ArrayList<>();

    @Option(names = "--together", description = "Maximum number of concurrent set-ups. Default: five per core.")
    int laneCount = 5 * Runtime.getRuntime().availableProcessors();

    @Option(names = "--seed", description = "Determines the type, target and duration of each fault. Default: random.")
    long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(
            names = "--lease",
            description = "From 2s to 30s. Fault durations scale with it. Default: 4s, or 12s on ZooKeeper.")
    @Nullable
    Duration lease;

    @Option(
            names = "--slots",
            description =
                    "Run the job scheduling test instead, with this many slots on three JVMs with skewed clocks: once without"
                            + " faults, and once with kills.")
    @Nullable
    Integer slotCount;

    @Option(
            names = "--check",
            paramLabel = "PATH",
            description = "Check a recorded history file, or all histories in a directory, without running anything.")
    @Nullable
    Path historyPath;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) {
        System.exit(createCommandLine().execute(arguments));
    }

    static CommandLine createCommandLine() {
        return new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(Duration.class, text -> Durations.parse("A duration", text))
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    command.getErr()
                            .println("torture: "
                                    + (failure instanceof IllegalArgumentException ? failure.getMessage() : failure));
                    return CommandLine.ExitCode.USAGE;
                });
    }

    @Override
    public Integer call() throws IOException {
        if (setups.isEmpty() == (historyPath == null)) {
            throw new IllegalArgumentException("Specify either a set-up or --check, but not both. See --help");
        }
        List<Report> reports = historyPath == null ? runSetups() : checkHistories(historyPath);
        List<Report> rows =
                reports.stream().filter(report -> !report.isSlotRun()).toList();
        if (!rows.isEmpty()) {
            System.out.println("\n" + ResultsTable.format(rows));
        }
        return reports.stream().allMatch(report -> report.checkResult().passed()) ? 0 : 1;
    }

    private List<Report> runSetups() throws IOException {
        Duration runDuration = duration != null ? duration : Duration.ofMinutes(faultCount > 0 ? 0 : 5);
        requireBetween("--duration", runDuration, Duration.ZERO, Duration.ofHours(2));
        requireBetween("--faults", faultCount, 0, MAX_FAULTS);
        requireBetween("--together", laneCount, 1, MAX_LANES);
        if (lease != null) {
            requireBetween("--lease", lease, Duration.ofSeconds(2), Duration.ofSeconds(30));
        }
        List<Setup> selectedSetups = setups.stream()
                .flatMap(Main::findSetups)
                .distinct()
                .filter(setup -> !createConfig(setup).faults().isEmpty())
                .toList();
        if (selectedSetups.isEmpty()) {
            throw new IllegalArgumentException(
                    "None of the selected set-ups supports any of the faults " + faultFilter);
        }
        return slotCount == null
                ? runEpisodes(selectedSetups, new Progress(runDuration, faultCount))
                : runSlots(selectedSetups, slotCount);
    }

    private List<Report> runEpisodes(List<Setup> selectedSetups, Progress progress) throws IOException {
        Path directory = createOutputDirectory();
        DaemonThreads.start("progress", () -> {
            while (progress.getFraction() < 1) {
                Blocking.sleep(Duration.ofMinutes(1));
                System.out.println(progress);
            }
        });
        return LanePlanner.assignLanes(selectedSetups, laneCount).stream()
                .map(lane -> DaemonThreads.callAsync("lane", () -> runLane(lane, directory, progress)))
                .toList()
                .stream()
                .flatMap(lane -> lane.join().stream())
                .toList();
    }

    private List<Report> runLane(List<LanePlanner.Assignment> lane, Path directory, Progress progress)
            throws IOException {
        List<Report> reports = new ArrayList<>();
        for (LanePlanner.Assignment assignment : lane) {
            Path setupDirectory = directory.resolve(assignment.setup().toString());
            reports.add(checkAndPrint(
                    Run.execute(createConfig(assignment.setup()), setupDirectory, progress, assignment.endProgress())));
        }
        return reports;
    }

    /** The two runs are sequential, because a JVM restart in one would stall the fault-free one. */
    private List<Report> runSlots(List<Setup> selectedSetups, int count) throws IOException {
        requireBetween("--slots", count, MIN_SLOTS, MAX_SLOTS);
        if (selectedSetups.stream().anyMatch(Setup::isMove)
                || duration != null
                || faultCount > 0
                || !faultFilter.isEmpty()) {
            throw new IllegalArgumentException(
                    "--slots cannot be combined with a move set-up, --duration, --faults or --only");
        }
        Path directory = createOutputDirectory();
        List<Report> reports = new ArrayList<>();
        for (Setup setup : selectedSetups) {
            RunConfig config =
                    new RunConfig(setup, List.of(Fault.KILL_CLIENT), seed, lease != null ? lease : SlotRun.LEASE);
            reports.add(checkAndPrint(SlotRun.execute(config, directory.resolve(setup + "-fault-free"), count, true)));
            reports.add(checkAndPrint(SlotRun.execute(config, directory.resolve(setup + "-kills"), count, false)));
        }
        return reports;
    }

    private Path createOutputDirectory() throws IOException {
        Path directory = Files.createTempDirectory(Files.createDirectories(OUTPUT_ROOT), "seed-" + seed + "-");
        System.out.println("Recording in " + directory);
        return directory;
    }

    private RunConfig createConfig(Setup setup) {
        List<Fault> faults = setup.getFaults().stream()
                .filter(fault -> faultFilter.isEmpty() || faultFilter.contains(fault))
                .toList();
        return new RunConfig(setup, faults, seed, lease != null ? lease : setup.getDefaultLease());
    }

    private static Stream<Setup> findSetups(String name) {
        if (name.equalsIgnoreCase(ALL)) {
            return Setup.getCorrectSetups().stream();
        }
        return Stream.of(Stream.of(Setup.values())
                .filter(setup -> setup.toString().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "Unknown set-up " + name + ". Choose from: " + String.join(", ", new SetupNames()))));
    }

    private static void requireBetween(String option, Duration value, Duration min, Duration max) {
        if (value.compareTo(min) < 0 || value.compareTo(max) > 0) {
            throw new IllegalArgumentException("%s must be from %s to %s, but is %s"
                    .formatted(option, Durations.format(min), Durations.format(max), Durations.format(value)));
        }
    }

    private static void requireBetween(String option, int value, int min, int max) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(
                    "%s must be from %d to %d, but is %d".formatted(option, min, max, value));
        }
    }

    private static List<Report> checkHistories(Path historyPath) throws IOException {
        List<Report> reports = new ArrayList<>();
        try (Stream<Path> paths = Files.walk(historyPath)) {
            for (Path file : paths.filter(path ->
                            path.equals(historyPath) ? Files.isRegularFile(path) : path.endsWith(History.FILE_NAME))
                    .sorted()
                    .toList()) {
                reports.add(checkAndPrint(History.read(file)));
            }
        }
        if (reports.isEmpty()) {
            throw new IllegalArgumentException("Found no " + History.FILE_NAME + " under " + historyPath);
        }
        return reports;
    }

    private static Report checkAndPrint(List<Event> events) {
        Report report = Report.of(events);
        System.out.println(report);
        return report;
    }
}
