package dev.holdfast.internal.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockOptions;
import dev.holdfast.internal.client.DefaultLockClient;
import dev.holdfast.internal.util.ConfiguredUrls;
import dev.holdfast.internal.util.OptionNames;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.MoveUrl;
import dev.holdfast.spi.StoreFactory;
import dev.holdfast.spi.StoreUrl;
import java.net.URLEncoder;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Selects the backend for a URL, and starts a client on it. */
public final class Providers {
    private static final Map<String, String> ARTIFACTS_BY_SCHEME = Map.ofEntries(
            Map.entry("redis", "lock-redis"),
            Map.entry("rediss", "lock-redis"),
            Map.entry("valkey", "lock-redis"),
            Map.entry("valkeys", "lock-redis"),
            Map.entry("redis-sentinel", "lock-redis"),
            Map.entry("redis-cluster", "lock-redis"),
            Map.entry("redisson", "lock-redisson"),
            Map.entry("zookeeper", "lock-zookeeper"),
            Map.entry("jdbc:mysql", "lock-jdbc"),
            Map.entry("jdbc:mysql+srv", "lock-jdbc"),
            Map.entry("jdbc:mariadb", "lock-jdbc"),
            Map.entry("jdbc:postgresql", "lock-postgresql"),
            Map.entry("postgresql", "lock-postgresql"),
            Map.entry("postgres", "lock-postgresql"));

    private Providers() {}

    /** Starts a client on the one backend that accepts the URL. */
    public static DefaultLockClient connect(String text, LockOptions options) {
        StoreUrl url = StoreUrl.parse(text);
        return connect(createFactory(resolveFromUrl(url, options)), UrlOptions.overrideOptions(url, options));
    }

    public static DefaultLockClient connect(StoreFactory factory, LockOptions options) {
        return DefaultLockClient.open(
                options.failFast() ? factory : context -> LazyStore.open(factory, context), options);
    }

    public static StoreFactory createFactory(StoreUrl url) {
        LockProvider provider = selectProvider(url, loadProviders());
        return context -> provider.open(UrlOptions.toProviderUrl(url), context);
    }

    /**
     * Resolves the old store's URL from {@code url}, {@code options} or the environment, in that order, and puts it
     * into a {@code move:} URL as {@code from-url}.
     */
    private static StoreUrl resolveFromUrl(StoreUrl url, LockOptions options) {
        Optional<String> fromUrl = url.option(OptionNames.FROM_URL).or(options::movingFrom);
        StoreUrl withoutFromUrl = url.without(OptionNames.FROM_URL);
        String text = withoutFromUrl.withSecrets();
        if (!MoveUrl.hasPrefix(text)) {
            // After a rollback from-url may still be set, and equal to the URL. That is harmless.
            if (fromUrl.filter(oldUrl -> !StoreUrl.parse(oldUrl).withSecrets().equals(text))
                    .isPresent()) {
                throw new IllegalArgumentException(
                        "An old store is named, but the URL starts with neither move:N: nor"
                                + " shift:N:, so it would not exclude that store's clients. Add the prefix, or remove from-url");
            }
            return withoutFromUrl;
        }
        if (!MoveUrl.parse(text).isMove()) {
            return withoutFromUrl;
        }
        return fromUrl.or(ConfiguredUrls::findFromUrl)
                .map(MoveUrl::parseSource)
                // A namespace in the new store's URL must not apply to the old store.
                .map(oldUrl -> oldUrl.option("namespace").isPresent()
                        ? oldUrl
                        : appendOption(oldUrl, "namespace", options.namespace()))
                .map(oldUrl -> appendOption(withoutFromUrl, OptionNames.FROM_URL, oldUrl.withSecrets()))
                .orElse(withoutFromUrl);
    }

    private static StoreUrl appendOption(StoreUrl url, String option, String value) {
        String text = url.withSecrets();
        return StoreUrl.parse(text + (text.contains("?") ? "&" : "?") + option + "="
                + URLEncoder.encode(value, UTF_8).replace("+", "%20"));
    }

    /**
     * Searches two class loaders: a container's backends are on the context class loader, which a common-pool thread
     * lacks.
     */
    private static Collection<LockProvider> loadProviders() {
        Map<String, LockProvider> byClass = new TreeMap<>();
        Stream.of(
                        ServiceLoader.load(LockProvider.class, LockProvider.class.getClassLoader()),
                        ServiceLoader.load(LockProvider.class))
                .flatMap(ServiceLoader::stream)
                .forEach(service -> byClass.computeIfAbsent(service.type().getName(), _ -> service.get()));
        return byClass.values();
    }

    static LockProvider selectProvider(StoreUrl url, Collection<LockProvider> providers) {
        String providerUrl = UrlOptions.toProviderUrl(url);
        List<LockProvider> matching = providers.stream()
                .filter(provider -> provider.accepts(providerUrl))
                .toList();
        if (matching.size() == 1) {
            return matching.getFirst();
        }
        if (matching.size() > 1) {
            throw new IllegalStateException("More than one backend accepts " + url.scheme() + ": URLs. Keep one of: "
                    + matching.stream()
                            .map(provider -> provider.getClass().getName())
                            .collect(Collectors.joining(", ")));
        }
        String supportedUrls = providers.stream().map(LockProvider::urlForms).collect(Collectors.joining(", "));
        String artifact = ARTIFACTS_BY_SCHEME.entrySet().stream()
                .filter(entry -> providerUrl.startsWith(entry.getKey() + ":"))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
        String advice = artifact != null
                ? "Add the dependency dev.holdfast:" + artifact
                : "Check the scheme, or add its backend. Holdfast's are dev.holdfast:"
                        + String.join(", ", new TreeSet<>(ARTIFACTS_BY_SCHEME.values()));
        throw new IllegalArgumentException(
                "No backend accepts %s: URLs. The installed backends accept: %s. %s. A shaded jar must merge META-INF/services."
                        .formatted(url.scheme(), supportedUrls.isEmpty() ? "nothing" : supportedUrls, advice));
    }
}
