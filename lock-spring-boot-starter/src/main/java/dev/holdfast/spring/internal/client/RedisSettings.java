package dev.holdfast.spring.internal.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.redis.RedisLocks;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreUrl;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.FileSystemUtils;

/**
 * Boot's Redis connection details, as a URL for {@code lock-redis}.
 *
 * @param schemeSuffix what follows {@code redis} or {@code rediss} in the scheme
 * @param hostsAndPath what follows the login, up to the query
 */
record RedisSettings(
        String schemeSuffix,
        String login,
        String hostsAndPath,
        List<String> options,
        @Nullable SslBundle bundle) {

    static RedisSettings forSingleServer(String login, String host, int database, @Nullable SslBundle bundle) {
        return new RedisSettings("", login, host + "/" + database, List.of(), bundle);
    }

    static RedisSettings forCluster(String login, Stream<String> hosts, @Nullable SslBundle bundle) {
        return new RedisSettings("-cluster", login, hosts.collect(Collectors.joining(",")), List.of(), bundle);
    }

    static RedisSettings forSentinel(
            String login, Stream<String> hosts, String primary, int database, @Nullable SslBundle bundle) {
        String hostsAndPath = hosts.collect(Collectors.joining(",")) + "/" + encode(primary) + "/" + database;
        return new RedisSettings("-sentinel", login, hostsAndPath, List.of(), bundle);
    }

    RedisSettings withSentinelLogin(@Nullable String user, @Nullable String password) {
        List<String> added = new ArrayList<>();
        if (password != null && !password.isEmpty()) {
            added.add("sentinel-password=" + encode(password));
            if (user != null && !user.isEmpty()) {
                added.add("sentinel-user=" + encode(user));
            }
        }
        return new RedisSettings(schemeSuffix, login, hostsAndPath, added, bundle);
    }

    static String formatLogin(@Nullable String user, @Nullable String password) {
        return password == null || password.isEmpty()
                ? ""
                : encode(Objects.requireNonNullElse(user, "")) + ":" + encode(password) + "@";
    }

    static String formatHost(String name, int port) {
        return StoreUrl.formatAddress(name, port);
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    /** A URL takes certificates only as files. They are in a private directory, which exists only while the store opens. */
    LockStore open(boolean tls, StoreContext context) {
        List<String> query = new ArrayList<>(options);
        if (bundle == null) {
            return openUrl(formatUrl(tls, query), context);
        }
        try {
            Path directory = Files.createTempDirectory("holdfast-tls");
            try {
                addFile(query, directory, "ca-file", PemEncoder.encodeTrustStore(bundle));
                addFile(query, directory, "cert-file", PemEncoder.encodeKeyStore(bundle));
                return openUrl(formatUrl(true, query), context);
            } finally {
                FileSystemUtils.deleteRecursively(directory.toFile());
            }
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("The SSL bundle of Redis could not be passed to the lock client", e);
        }
    }

    private static LockStore openUrl(String url, StoreContext context) {
        for (LockProvider provider : ServiceLoader.load(LockProvider.class, RedisLocks.class.getClassLoader())) {
            if (provider.accepts(url)) {
                return provider.open(url, context);
            }
        }
        throw new IllegalStateException(
                "lock-redis is on the class path, but ServiceLoader does not find its LockProvider");
    }

    private static void addFile(List<String> query, Path directory, String option, String pem) throws IOException {
        if (!pem.isEmpty()) {
            query.add(option + "="
                    + encode(Files.writeString(directory.resolve(option), pem).toString()));
        }
    }

    private String formatUrl(boolean tls, List<String> query) {
        return (tls ? "rediss" : "redis") + schemeSuffix + "://" + login + hostsAndPath
                + (query.isEmpty() ? "" : "?" + String.join("&", query));
    }

    /** Leaves out the passwords. */
    @Override
    public String toString() {
        return "Redis at " + hostsAndPath;
    }
}
