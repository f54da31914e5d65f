package dev.holdfast.cli.admin;

import dev.holdfast.LockAdmin;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import java.time.Instant;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code holdfast inspect}. */
@Command(
        name = "inspect",
        header = "Show who holds a lock, for how long, and who is waiting.",
        description =
                "A row is one claim. The holders come first, and then the waiters in their order. A job's last start follows.",
        footer = {"%nExample:", "  holdfast inspect nightly-report"})
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class InspectCommand extends AdminCommand {
    @Parameters(paramLabel = "NAME", description = "The lock's name.")
    private String name;

    @Mixin
    private LockPrinter printer;

    @Override
    public Integer call() {
        try (LockClient locks = connectAdminOnly()) {
            printer.print(out(), locks.admin().inspect(name), readLastStart(locks.admin()));
            return 0;
        }
    }

    /**
     * A replica, or a user with permissions only for locks, may reject the read of a mark. The lock is still printed.
     */
    private Optional<Instant> readLastStart(LockAdmin admin) {
        try {
            return admin.lastStart(name);
        } catch (LockUnavailableException e) {
            printDiagnostic("No last start is shown. " + e.getMessage());
            return Optional.empty();
        }
    }
}
