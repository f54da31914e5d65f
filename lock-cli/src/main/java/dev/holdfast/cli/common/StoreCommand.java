package dev.holdfast.cli.common;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import java.io.PrintWriter;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Base class of the commands that connect to a store. {@code call()} returns the exit status, or throws. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public abstract class StoreCommand implements Callable<Integer> {
    public static final String URL_VARIABLE = "HOLDFAST_URL";
    public static final String FROM_URL_VARIABLE = "HOLDFAST_FROM_URL";

    private static final int REPLACEMENT_CHARACTER = 0xfffd;

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "The store, such as redis://localhost:6379. The default is " + URL_VARIABLE
                    + ", which keeps a password out of the process list.")
    private @Nullable String url;

    @Option(
            names = "--from-url",
            paramLabel = "URL",
            description = "The old store, beside a move: URL. The default is " + FROM_URL_VARIABLE + ".")
    private @Nullable String fromUrl;

    @Spec
    protected CommandSpec spec;

    protected final Optional<String> resolveUrl() {
        return resolveSetting(url, URL_VARIABLE);
    }

    /** Returns the URL of a move's old store, or an empty string. */
    protected final String resolveFromUrl() {
        return resolveSetting(fromUrl, FROM_URL_VARIABLE).orElse("");
    }

    /** Returns {@code option} if it was given, or else the environment variable {@code variable} if it is not blank. */
    public static Optional<String> resolveSetting(@Nullable String option, String variable) {
        return Optional.ofNullable(option)
                .or(() -> Optional.ofNullable(System.getenv(variable)).filter(value -> !value.isBlank()))
                .map(StoreCommand::requireDecoded);
    }

    /**
     * Rejects text that the JVM could not decode, as in cron's ASCII locale. Such a name would select a different
     * lock.
     */
    public static String requireDecoded(String text) {
        if (text.indexOf(REPLACEMENT_CHARACTER) >= 0) {
            throw new ExitException(
                    ExitStatus.USAGE,
                    "An argument or the URL is not text in this locale's encoding, %s: write UTF-8 and set LC_ALL=C.UTF-8"
                            .formatted(System.getProperty("native.encoding")));
        }
        return text;
    }

    protected final LockClient connect() {
        return connect(LockOptions.defaults());
    }

    protected final LockClient connect(LockOptions options) {
        String storeUrl = resolveUrl()
                .orElseThrow(() -> new ExitException(
                        ExitStatus.USAGE,
                        "No store URL: pass --url or set " + URL_VARIABLE + ", as in redis://localhost:6379"));
        try {
            return Locks.connect(storeUrl, options.withMovingFrom(resolveFromUrl()));
        } catch (LockUnavailableException e) {
            // The URL may come from an environment that the operator cannot see.
            throw new ExitException(
                    ExitStatus.UNAVAILABLE,
                    UrlRedactor.describeStores(storeUrl, resolveFromUrl()) + ": " + e.getMessage(),
                    e);
        }
    }

    protected final PrintWriter out() {
        return spec.commandLine().getOut();
    }

    /** Prints an escaped line on standard error, so that it does not mix with piped output. */
    protected final void printDiagnostic(String message) {
        spec.commandLine().getErr().println("holdfast: " + Terminal.escape(message));
    }
}
