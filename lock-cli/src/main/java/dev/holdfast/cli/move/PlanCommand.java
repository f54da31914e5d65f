package dev.holdfast.cli.move;

import static dev.holdfast.cli.common.StoreCommand.FROM_URL_VARIABLE;
import static dev.holdfast.cli.common.StoreCommand.URL_VARIABLE;

import dev.holdfast.LockOptions;
import dev.holdfast.Moves;
import dev.holdfast.cli.common.StoreCommand;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code holdfast move plan}. */
@Command(
        name = "plan",
        header = "Print the settings that move a fleet, or that repair its tokens.",
        customSynopsis = {
            "holdfast move plan --from=URL --to=URL [--namespace=NAME]",
            "       holdfast move plan --to=URL --above=TOKEN [--namespace=NAME]"
        },
        description = "Acquires a test lock in each store, and changes nothing else. No password is printed.",
        footer = {
            "%nExample:",
            "  holdfast move plan --from redis://old:6379 --to zookeeper://new:2181",
            "  holdfast move plan --to zookeeper://zk:2181 --above 469124961184430080"
        })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class PlanCommand implements Callable<Integer> {
    @Option(
            names = {"--from", "--from-url"},
            paramLabel = "URL",
            description = "The old store's current URL. The default is " + FROM_URL_VARIABLE + ".")
    private @Nullable String from;

    @Option(
            names = {"--to", "--url"},
            paramLabel = "URL",
            description = "The new store, or the one to repair. The default is " + URL_VARIABLE + ".")
    private @Nullable String to;

    @Option(
            names = "--above",
            paramLabel = "TOKEN",
            description = "Repair a store whose tokens decreased: the highest token that any resource has seen.")
    private @Nullable String above;

    @Option(
            names = "--namespace",
            paramLabel = "NAME",
            description = "The application's namespace, if the URLs do not give it.")
    private String namespace = "";

    @Spec
    private CommandSpec spec;

    @Override
    public Integer call() {
        if (from != null && above != null) {
            throw new IllegalArgumentException(
                    "Give --from or --above, not both. A move reads the old store's tokens itself.");
        }
        String toUrl = StoreCommand.resolveSetting(to, URL_VARIABLE)
                .orElseThrow(() -> new IllegalArgumentException("No new store is given: pass --to URL"));
        LockOptions options = LockOptions.defaults().withNamespace(namespace.strip());
        spec.commandLine()
                .getOut()
                .print(above == null ? planMove(toUrl, options) : planRepair(parseToken(above), toUrl, options));
        spec.commandLine().getOut().flush();
        return 0;
    }

    private String planMove(String toUrl, LockOptions options) {
        String fromUrl = StoreCommand.resolveSetting(from, FROM_URL_VARIABLE)
                .orElseThrow(() -> new IllegalArgumentException(
                        "No old store is given: pass --from URL to move, or --above TOKEN to repair"));
        return new PlanFormatter(Moves.plan(fromUrl, toUrl, options), toUrl, options.namespace()).formatMove(fromUrl);
    }

    private static String planRepair(long token, String url, LockOptions options) {
        return new PlanFormatter(Moves.planAbove(token, url, options), url, options.namespace()).formatRepair(token);
    }

    private static long parseToken(String text) {
        try {
            return Long.parseLong(text.strip());
        } catch (NumberFormatException _) {
            throw new IllegalArgumentException(
                    "--above must be a fencing token: a whole number below 2^63, in digits alone");
        }
    }
}
