package dev.holdfast.cli.admin;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.cli.common.ExitException;
import dev.holdfast.cli.common.ExitStatus;
import dev.holdfast.cli.common.StoreCommand;
import dev.holdfast.spi.StoreUrl;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Base class of the administrative commands, which take an application's namespace. */
abstract class AdminCommand extends StoreCommand {

    @Option(
            names = "--namespace",
            paramLabel = "NAME",
            description = "The application's namespace, if the URL does not give it.")
    private @Nullable String namespace;

    /** Connects a client that creates nothing in the store. */
    final LockClient connectAdminOnly() {
        return connect(buildOptions().withAdminOnly());
    }

    /** Omits a namespace that only the URL gives, because during a move the options also apply to the old store. */
    final LockOptions buildOptions() {
        String resolvedNamespace = resolveNamespace();
        return LockOptions.defaults().withNamespace(namespace == null ? "" : resolvedNamespace);
    }

    final String resolveNamespace() {
        Optional<String> fromUrl = resolveUrl()
                .flatMap(url -> StoreUrl.parse(url).option("namespace"))
                .map(String::strip);
        Optional<String> fromFlag =
                Optional.ofNullable(namespace).map(StoreCommand::requireDecoded).map(String::strip);
        if (fromUrl.isPresent() && fromFlag.isPresent() && !fromUrl.equals(fromFlag)) {
            throw new ExitException(ExitStatus.USAGE, "--namespace and the URL give different namespaces: remove one");
        }
        return fromUrl.or(() -> fromFlag).orElse("");
    }
}
