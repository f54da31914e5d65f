package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.cli.admin.CheckCommand;
import dev.holdfast.cli.admin.InspectCommand;
import dev.holdfast.cli.admin.ListCommand;
import dev.holdfast.cli.admin.ReleaseCommand;
import dev.holdfast.cli.common.ExitException;
import dev.holdfast.cli.common.ExitStatus;
import dev.holdfast.cli.common.Logging;
import dev.holdfast.cli.common.StoreCommand;
import dev.holdfast.cli.common.UrlRedactor;
import dev.holdfast.cli.demo.DemoCommand;
import dev.holdfast.cli.move.MoveCommand;
import dev.holdfast.cli.run.RunCommand;
import java.io.PrintWriter;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point: reads the arguments, runs a command, and turns any failure into one line and an exit status. */
@Command(
        name = "holdfast",
        description = "Distributed locks from the command line.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            RunCommand.class,
            ListCommand.class,
            InspectCommand.class,
            ReleaseCommand.class,
            CheckCommand.class,
            MoveCommand.class,
            DemoCommand.class
        },
        footer = {"%nExample:", "  holdfast run --url redis://localhost:6379 nightly-report -- ./report.sh"},
        versionProvider = Main.VersionProvider.class,
        scope = ScopeType.INHERIT)
public final class Main {
    @Option(names = "--verbose", scope = ScopeType.INHERIT, description = "Show logs, and stack traces with errors.")
    private boolean verbose;

    // No short options: a -h or -v intended for the child command would make run exit with 0 without running it.
    @Option(names = "--help", usageHelp = true, scope = ScopeType.INHERIT, description = "Show this help.")
    boolean help;

    @Option(names = "--version", versionHelp = true, description = "Show the version.")
    boolean version;

    private Main() {}

    /** Runs the command and exits with its status. */
    public static void main(String[] args) {
        System.exit(execute(new PrintWriter(System.out, true, UTF_8), new PrintWriter(System.err, true, UTF_8), args));
    }

    static int execute(PrintWriter out, PrintWriter err, String... args) {
        Main main = new Main();
        CommandLine parser = new CommandLine(main)
                .setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setOptionsCaseInsensitive(true)
                .setSubcommandsCaseInsensitive(true)
                .setParameterExceptionHandler(Main::reportUsageError)
                .setExecutionStrategy(parsed -> {
                    Logging.configure(main.verbose);
                    return new CommandLine.RunLast().execute(parsed);
                })
                .setExecutionExceptionHandler((e, command, parsed) -> reportFailure(command, ExitException.of(e)));
        try {
            return parser.execute(
                    Stream.of(args).map(StoreCommand::requireDecoded).toArray(String[]::new));
        } catch (ExitException | LinkageError | ServiceConfigurationError e) {
            // The errors come from a broken backend on the class path.
            return reportFailure(parser, ExitException.of(e));
        }
    }

    private static int reportUsageError(ParameterException e, String[] args) {
        // picocli echoes unmatched arguments, which may be URLs with passwords.
        String message = UrlRedactor.redactArguments(String.valueOf(e.getMessage()), List.of(args));
        CommandLine command = e.getCommandLine();
        String advice = e instanceof UnmatchedArgumentException unmatched
                        && !unmatched.getSuggestions().isEmpty()
                ? "Did you mean " + unmatched.getSuggestions().getFirst() + "?"
                : "See '" + command.getCommandSpec().qualifiedName() + " --help'.";
        return reportFailure(command, new ExitException(ExitStatus.USAGE, message + ". " + advice));
    }

    private static int reportFailure(CommandLine command, ExitException failure) {
        failure.logCause();
        command.getErr().println("holdfast: " + failure.formatLine());
        return failure.status();
    }

    static final class VersionProvider implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"holdfast " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
