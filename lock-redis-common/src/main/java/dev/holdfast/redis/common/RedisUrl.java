package dev.holdfast.redis.common;

import dev.holdfast.spi.StoreUrl;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * A parsed URL of the form {@code <product>[s][-sentinel|-cluster]://user:password@hosts/path?options}, where the
 * product is {@code redis}, {@code valkey} or {@code redisson}.
 *
 * @param primaryName the primary's name in the sentinels' configuration, or an empty string
 * @param replicas how many replicas must acknowledge a grant or a renewal
 * @param trustManagers from the option {@code ca-file}, or null for the JVM's trust store
 * @param keyManagers from the options {@code cert-file} and {@code key-file}, or null
 */
public record RedisUrl(
        String scheme,
        Deployment deployment,
        List<InetSocketAddress> hosts,
        String primaryName,
        int database,
        Credentials credentials,
        Credentials sentinelCredentials,
        int replicas,
        boolean tls,
        @Nullable TrustManagerFactory trustManagers,
        @Nullable KeyManagerFactory keyManagers) {
    private static final Pattern SCHEME =
            Pattern.compile("(?:redisson|redis|valkey)(?<tls>s)?(?:-(?<setUp>sentinel|cluster))?");
    private static final List<String> TLS_OPTIONS = List.of("ca-file", "cert-file", "key-file");
    private static final int MAX_REPLICAS = 100;
    private static final Pattern DATABASE_PATH = Pattern.compile("/?|/(?<database>\\d{1,9})/?");
    private static final Pattern SENTINEL_PATH = Pattern.compile("/(?<primary>[^/]+)(?:/(?<database>\\d{1,9}))?/?");
    private static final int DEFAULT_PORT = 6379;
    private static final int DEFAULT_SENTINEL_PORT = 26379;

    /** The kind of deployment that the scheme selects. */
    public enum Deployment {
        SINGLE,
        SENTINEL,
        CLUSTER
    }

    /** The arguments of {@code AUTH}. If {@code user} is set, so is {@code password}. */
    public record Credentials(
            @Nullable String user, @Nullable String password) {
        private static Credentials of(Optional<String> user, Optional<String> password, String missingPasswordMessage) {
            if (user.isPresent() && password.isEmpty()) {
                throw new IllegalArgumentException(missingPasswordMessage);
            }
            return new Credentials(user.orElse(null), password.orElse(null));
        }

        @Override
        public String toString() {
            return "Login";
        }
    }

    /** Parses {@code url}, or throws {@link IllegalArgumentException}. */
    public static RedisUrl parse(StoreUrl url) {
        Matcher scheme = SCHEME.matcher(url.scheme());
        if (!scheme.matches()) {
            throw new IllegalArgumentException("A " + url.scheme() + ": URL does not name Redis servers");
        }
        Deployment deployment = Deployment.valueOf(
                Objects.requireNonNullElse(scheme.group("setUp"), "single").toUpperCase(Locale.ROOT));
        boolean sentinel = deployment == Deployment.SENTINEL;
        List<String> options = new ArrayList<>(List.of("replicas"));
        options.addAll(TLS_OPTIONS);
        options.addAll(sentinel ? List.of("sentinel-user", "sentinel-password") : List.of());
        url.allowOnly(options.toArray(String[]::new));

        List<InetSocketAddress> hosts = url.addresses(sentinel ? DEFAULT_SENTINEL_PORT : DEFAULT_PORT).stream()
                .distinct()
                .toList();
        if (deployment == Deployment.SINGLE && hosts.size() > 1) {
            throw new IllegalArgumentException(
                    "A %1$s:// URL takes one host. For several, write %1$s-cluster:// or %1$s-sentinel://"
                            .formatted(url.scheme()));
        }
        Matcher path = switch (deployment) {
            case SINGLE -> matchPath(url, DATABASE_PATH, "empty or a database number, as in /0");
            case SENTINEL ->
                matchPath(url, SENTINEL_PATH, "the primary's name and perhaps a database, as in /mymaster/0");
            case CLUSTER -> matchPath(url, DATABASE_PATH, "empty");
        };
        int database = Integer.parseInt(Objects.requireNonNullElse(path.group("database"), "0"));
        if (deployment == Deployment.CLUSTER && database != 0) {
            throw new IllegalArgumentException("Redis Cluster has only database 0: leave the URL's path empty");
        }
        boolean tls = scheme.group("tls") != null;
        for (String option : TLS_OPTIONS) {
            if (!tls && url.option(option).isPresent()) {
                throw new IllegalArgumentException("The option %s needs TLS: write %s:// in place of %s://"
                        .formatted(option, toTlsScheme(url.scheme()), url.scheme()));
            }
        }
        Optional<String> certFile = url.option("cert-file");
        Optional<String> keyFile = url.option("key-file");
        if (keyFile.isPresent() && certFile.isEmpty()) {
            throw new IllegalArgumentException("The option key-file needs cert-file too");
        }
        return new RedisUrl(
                url.scheme(),
                deployment,
                hosts,
                sentinel ? path.group("primary") : "",
                database,
                Credentials.of(
                        url.user(),
                        url.password(),
                        "The URL has a user but no password: write user:password@host, or :password@host for the default user"),
                Credentials.of(
                        url.option("sentinel-user"),
                        url.option("sentinel-password"),
                        "The option sentinel-user needs sentinel-password too"),
                url.intOption("replicas", 0, MAX_REPLICAS).orElse(0),
                tls,
                url.option("ca-file").map(PemFiles::loadTrustManagers).orElse(null),
                certFile.map(file -> PemFiles.loadKeyManagers(file, keyFile.orElse(file)))
                        .orElse(null));
    }

    /** Returns what to check if the server accepts a connection and closes it at once, as on a TLS mismatch. */
    public String getTlsAdvice() {
        if (!tls) {
            return "If it expects TLS, write " + toTlsScheme(scheme) + "://";
        }
        return keyManagers == null
                ? "If it requires a client certificate, set the options cert-file and key-file"
                : "Check that it trusts the client certificate in cert-file";
    }

    /** Returns the TLS form of a plain scheme, such as {@code rediss-cluster} for {@code redis-cluster}. */
    private static String toTlsScheme(String scheme) {
        return scheme.replaceFirst("^[a-z]+", "$0s");
    }

    /** Returns {@code replicas}, or throws if it is outside the range of the URL option. */
    public static int checkReplicas(int replicas) {
        if (replicas < 0 || replicas > MAX_REPLICAS) {
            throw new IllegalArgumentException(
                    "The number of replicas must be from 0 to " + MAX_REPLICAS + ", but is " + replicas);
        }
        return replicas;
    }

    private static Matcher matchPath(StoreUrl url, Pattern pattern, String expected) {
        Matcher path = pattern.matcher(url.path());
        if (!path.matches()) {
            throw new IllegalArgumentException("The path of a " + url.scheme() + ":// URL must be " + expected);
        }
        return path;
    }
}
