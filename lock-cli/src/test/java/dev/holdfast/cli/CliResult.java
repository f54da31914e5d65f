package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.cli.common.StoreCommand;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;

/** The exit status and output of one invocation. It ran in a child JVM, unless it came from {@link #runInProcess}. */
record CliResult(int status, String out, String err) {

    static CliResult run(String... args) throws IOException, InterruptedException {
        return run(Map.of(), CliProcess.buildCommand(args));
    }

    static CliResult runWithUrl(String url, String... args) throws IOException, InterruptedException {
        return run(Map.of(StoreCommand.URL_VARIABLE, url), CliProcess.buildCommand(args));
    }

    static CliResult run(Map<String, String> environment, List<String> command)
            throws IOException, InterruptedException {
        try (CliProcess launch = new CliProcess(environment, command)) {
            return launch.awaitExit();
        }
    }

    /** Avoids a JVM start. Not for a {@code run} command that would install its signal handlers. */
    static CliResult runInProcess(String... args) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.execute(new PrintWriter(out), new PrintWriter(err), args);
        return new CliResult(status, out.toString(), err.toString());
    }

    /** Checks that the run succeeded with nothing on standard error, and returns its output. */
    String assertSuccess() {
        assertThat(err).isEmpty();
        assertThat(status).isZero();
        return out;
    }

    /** Checks the status, and that the error is one line, which it returns. */
    String assertErrorLine(int expectedStatus) {
        assertThat(status).as(err).isEqualTo(expectedStatus);
        assertThat(err).startsWith("holdfast: ").hasLineCount(1);
        return err.strip();
    }
}
