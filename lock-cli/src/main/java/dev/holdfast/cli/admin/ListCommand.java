package dev.holdfast.cli.admin;

import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.cli.common.ExitException;
import dev.holdfast.cli.common.ExitStatus;
import dev.holdfast.cli.common.Terminal;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code holdfast list}. */
@Command(
        name = "list",
        header = "Show the locks in use, with their holders and waiters.",
        description = "A row is one claim. A lock's holders come first, and then its waiters in their order.",
        footer = {"%nExample:", "  holdfast list orders: --json"})
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ListCommand extends AdminCommand {
    private static final int MAX_LIMIT = 1_000_000;

    @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "Show only names that start with this.")
    private String prefix = "";

    @Option(names = "--limit", paramLabel = "N", description = "Show at most N locks. The default is ${DEFAULT-VALUE}.")
    private int limit = 1000;

    @Mixin
    private LockPrinter printer;

    @Override
    public Integer call() {
        if (limit < 1 || limit > MAX_LIMIT) {
            throw new ExitException(ExitStatus.USAGE, "--limit must be from 1 to " + MAX_LIMIT + ", but is " + limit);
        }
        try (LockClient locks = connectAdminOnly()) {
            List<LockInfo> found = locks.admin().list(prefix, limit + 1);
            String prefixClause = prefix.isEmpty() ? "" : " that starts with " + Terminal.quote(prefix);
            String namespaceClause = resolveNamespace().isEmpty()
                    ? "the default namespace"
                    : "the namespace " + Terminal.quote(resolveNamespace());
            printer.print(
                    out(),
                    found.stream().limit(limit).toList(),
                    "No lock" + prefixClause + " is in use in " + namespaceClause + ".");
            if (found.size() > limit) {
                printDiagnostic(
                        "More locks are in use than the " + limit + " shown: use a longer prefix, or increase --limit");
            }
            return 0;
        }
    }
}
