package dev.holdfast.benchmark;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The benchmark's command line. */
@Command(
        name = "benchmark",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        description = "Compares Holdfast with other lock libraries, and prints Markdown tables.")
public final class Main implements Callable<Integer> {

    enum Part {
        REDIS,
        ZOOKEEPER,
        MYSQL,
        POSTGRESQL,
        SCALE,
        REENTRY
    }

    // SCALE runs first, because garbage from the other parts is collected late and would distort its heap figures.
    @Parameters(
            description = "Any of ${COMPLETION-CANDIDATES}.",
            defaultValue = "scale,redis,zookeeper,mysql,postgresql,reentry",
            split = ",")
    private List<Part> parts = new ArrayList<>();

    @Option(names = "--workloads", split = ",", description = "Any of ${COMPLETION-CANDIDATES}. All by default.")
    private List<Workload> workloads = new ArrayList<>();

    @Option(names = "--only", description = "A regular expression that selects implementations, or scale measurements.")
    private Pattern nameFilter = Pattern.compile(".*");

    @Option(names = "--rounds", description = "Measured rounds of each workload.")
    private int roundCount = 5;

    @Option(names = "--millis", description = "The duration of a round, in milliseconds.")
    private long roundMillis = 1000;

    private Main() {}

    /** Exits with 0 unless a lock failed to exclude, or a server failed. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        if (roundCount < 1 || roundMillis < 1) {
            System.err.println("--rounds and --millis must be positive");
            return CommandLine.ExitCode.USAGE;
        }
        System.out.printf(
                "Java %s, %d cores%n", Runtime.version(), Runtime.getRuntime().availableProcessors());
        for (Part part : parts) {
            switch (part) {
                case REDIS -> runLockBenchmark(new RedisBackend());
                case ZOOKEEPER -> runLockBenchmark(new ZooKeeperBackend());
                case MYSQL -> runLockBenchmark(new MySqlBackend());
                case POSTGRESQL -> runLockBenchmark(new PostgresBackend());
                case SCALE -> ScaleBenchmark.run(nameFilter.asPredicate());
                case REENTRY -> ReentryBenchmark.run();
            }
        }
        return CommandLine.ExitCode.OK;
    }

    private void runLockBenchmark(Backend backend) throws Exception {
        try (backend) {
            List<Implementation> implementations = backend.getImplementations().stream()
                    .filter(each -> nameFilter.matcher(each.name()).find())
                    .toList();
            new LockBenchmark(backend, implementations, roundCount, Duration.ofMillis(roundMillis))
                    .run(workloads.isEmpty() ? List.of(Workload.values()) : workloads);
        }
    }
}
