package dev.holdfast.tck.internal.runner;

import dev.holdfast.tck.internal.support.SkipException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/** The result of one check. */
sealed interface CheckResult {

    record Passed(Duration elapsed) implements CheckResult {}

    record Skipped(String reason) implements CheckResult {}

    record Failed(String observed, AssertionError error) implements CheckResult {}

    static CheckResult of(CheckCase checkCase, Throwable thrown, List<String> logLines) {
        if (thrown instanceof SkipException) {
            return new Skipped(String.valueOf(thrown.getMessage()));
        }
        String observed =
                thrown instanceof AssertionError ? String.valueOf(thrown.getMessage()) : "Unexpected " + thrown;
        String message = "Rule %s is broken: %s\n  Seen: %s\n  Usual cause: %s\n  Run it alone: -Dholdfast.tck.rules=%s"
                .formatted(
                        checkCase.rule(),
                        checkCase.title(),
                        observed,
                        checkCase.check().cause(),
                        checkCase.rule());
        String log = logLines.stream().map(line -> "\n  Logged: " + line).collect(Collectors.joining());
        return new Failed(observed, new AssertionError(message + log, thrown));
    }
}
