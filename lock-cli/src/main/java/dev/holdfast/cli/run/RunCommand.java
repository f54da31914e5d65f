package dev.holdfast.cli.run;

import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedJob;
import dev.holdfast.Hold;
import dev.holdfast.LockAdmin;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.cli.common.ExitException;
import dev.holdfast.cli.common.ExitStatus;
import dev.holdfast.cli.common.Logging;
import dev.holdfast.cli.common.StoreCommand;
import dev.holdfast.cli.common.Terminal;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code holdfast run}: holds a lock, a permit or a job's run while a {@link ChildProcess} runs. */
@Command(
        name = "run",
        header = "Run a command while holding a lock.",
        customSynopsis = {
            "holdfast run [--wait=TIME] [--fair | --shared | --permits=N] NAME -- COMMAND...",
            "       holdfast run (--slot=PERIOD | --gap=TIME) NAME -- COMMAND..."
        },
        description = "The command runs without a shell, with the fencing token in HOLDFAST_TOKEN. Signals are passed "
                + "on. If the lock is lost, the command and its children are stopped.",
        exitCodeListHeading = "%nThe exit status is the command's, or:%n",
        exitCodeList = {
            "0:the run was skipped, with --slot or --gap",
            ExitStatus.USAGE + ":bad usage",
            ExitStatus.UNAVAILABLE + ":the store is unreachable",
            ExitStatus.BUSY + ":the lock, or every permit, was busy for the whole wait",
            ExitStatus.LOST + ":the lock was lost",
            ExitStatus.CANNOT_RUN + ":the command could not be started"
        },
        footer = {
            "%nExample:",
            "  holdfast run --wait 10s nightly-report -- ./report.sh --all",
            "  holdfast run --slot 1d backup -- ./backup.sh"
        })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class RunCommand extends StoreCommand {
    private static final String DELIMITER = "--";
    private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(1);

    @Mixin
    private HoldOptions options;

    @Parameters(index = "0", paramLabel = "NAME", description = "The lock's name.")
    private String name;

    @Parameters(index = "1..*", arity = "1..*", paramLabel = "COMMAND", description = "A program and its arguments.")
    private List<String> commandArguments;

    @Override
    public Integer call() throws IOException, InterruptedException, ExecutionException {
        options.requireCompatible();
        var jobStart = options.parseJobStart();
        var acquisition = options.parseAcquisition();
        try (ChildProcess child = new ChildProcess(parseCommand());
                LockClient locks = connect()) {
            for (Signal signal : Signal.values()) {
                signal.installHandler(() -> child.onSignal(signal));
            }
            if (jobStart.isPresent()) {
                return runOrSkip(child, jobStart.get().apply(getJob(locks)));
            }
            CompletableFuture<Hold> grant = acquisition.apply(locks, name);
            var _ = child.cancellation().thenRun(() -> grant.cancel(false));
            try (Hold hold = Terminal.isTerminal(Terminal.STANDARD_ERROR)
                    ? awaitWithProgress(grant, locks.admin())
                    : grant.get()) {
                return child.run(hold);
            } catch (CancellationException e) {
                return child.cancellation().join().exitStatus();
            }
        }
    }

    private DistributedJob getJob(LockClient locks) {
        try {
            return locks.job(name);
        } catch (UnsupportedOperationException e) {
            throw new ExitException(ExitStatus.USAGE, e.getMessage(), e);
        }
    }

    private int runOrSkip(ChildProcess child, Optional<Hold> start) throws InterruptedException {
        if (start.isPresent()) {
            try (Hold hold = start.get()) {
                return child.run(hold);
            }
        }
        // Cron mails all output, and a skip is the normal outcome on all hosts but one.
        if (Logging.isVerbose()) {
            printDiagnostic(
                    "Skipped job " + Terminal.quote(name) + ": it has started already, or a run is in progress");
        }
        return 0;
    }

    /**
     * Requires {@code --}. Without it, picocli would consume options that belong to the child command, such as
     * {@code --verbose}.
     */
    private List<String> parseCommand() {
        List<String> args = spec.commandLine().getParseResult().originalArgs();
        int afterDelimiter = args.contains(DELIMITER) ? args.size() - args.indexOf(DELIMITER) - 1 : 0;
        if (afterDelimiter == commandArguments.size()) {
            return commandArguments;
        }
        // A name that looks like an option has a delimiter on each side.
        if (afterDelimiter > commandArguments.size()
                && commandArguments.size() > 1
                && commandArguments.getFirst().equals(DELIMITER)) {
            return commandArguments.subList(1, commandArguments.size());
        }
        throw new ExitException(
                ExitStatus.USAGE, "Put -- between the lock's name and the command: holdfast run NAME -- COMMAND");
    }

    /** Awaits {@code grant}, and prints the lock's holders each time that they change. */
    private Hold awaitWithProgress(CompletableFuture<Hold> grant, LockAdmin admin)
            throws InterruptedException, ExecutionException {
        String lastReported = "";
        while (true) {
            try {
                return grant.get(PROGRESS_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
            } catch (TimeoutException _) {
                String holderText = describeHolders(admin);
                if (!holderText.equals(lastReported) && !grant.isDone()) {
                    printDiagnostic(
                            "Waiting for " + options.describeTarget() + " " + Terminal.quote(name) + holderText);
                    lastReported = holderText;
                }
            }
        }
    }

    private String describeHolders(LockAdmin admin) {
        try {
            List<String> holders = admin.inspect(name).holders().stream()
                    .map(ClaimInfo::clientName)
                    .toList();
            return holders.isEmpty() ? "" : ", held by " + String.join(", ", holders);
        } catch (LockUnavailableException e) {
            return ", but the store does not answer";
        }
    }
}
