package dev.holdfast.cli.admin;

import dev.holdfast.LockClient;
import dev.holdfast.cli.common.ExitException;
import dev.holdfast.cli.common.ExitStatus;
import dev.holdfast.cli.common.Terminal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code holdfast release}. */
@Command(
        name = "release",
        header = "Force the release of one claim on a lock.",
        description = "A holder detects the loss only at its next renewal, while the next waiter may start at "
                + "once. If the claim no longer exists, nothing changes and the exit status is 1.",
        footer = {"%nExample:", "  holdfast inspect nightly-report", "  holdfast release nightly-report --claim ID"})
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ReleaseCommand extends AdminCommand {
    @Parameters(paramLabel = "NAME", description = "The lock's name.")
    private String name;

    @Option(names = "--claim", required = true, paramLabel = "ID", description = "The claim, as inspect shows it.")
    private String claim;

    @Override
    public Integer call() {
        try (LockClient locks = connectAdminOnly()) {
            if (!locks.admin().forceRelease(name, claim)) {
                throw new ExitException(
                        ExitStatus.FAILURE,
                        "Lock %s has no claim %s, so nothing was released: inspect it again"
                                .formatted(Terminal.quote(name), Terminal.quote(claim)));
            }
            out().printf("Released claim %s on lock %s.%n", Terminal.quote(claim), Terminal.quote(name));
            return 0;
        }
    }
}
