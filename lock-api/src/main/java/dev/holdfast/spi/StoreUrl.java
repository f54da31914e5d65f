package dev.holdfast.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.internal.util.OptionNames;
import dev.holdfast.internal.util.Text;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A store's URL: {@code scheme://user:password@host:port,host:port/path?option=value&…} or {@code scheme:path?…}.
 *
 * <p>Components are percent-decoded, and a plus sign is literal. The scheme and option names are case-insensitive, and
 * whitespace around the URL, a host or an option is ignored. The accessor of a malformed component throws {@link
 * IllegalArgumentException}. Neither its message nor {@link #toString()} shows a password.
 */
public final class StoreUrl {
    private static final int MAX_LENGTH = 16_384;

    // java.net.URI parses neither a host list nor a two-part scheme, and its errors quote the password.
    private static final String SCHEME = "[A-Za-z][A-Za-z0-9+.-]*+";
    private static final Pattern URL = Pattern.compile(
            "(?:(?<hierarchical>%1$s(?::%1$s){0,2})://(?:(?<user>[^/?]*)@)?(?<hosts>[^/?]*)|(?<opaque>%1$s):)"
                            .formatted(SCHEME)
                    + "(?<path>[^?]*)(?:\\?(?<query>.*))?",
            Pattern.DOTALL);
    private static final Pattern ADDRESS =
            Pattern.compile("(?:\\[(?<v6>[0-9A-Fa-f:.]+)]|(?<host>[\\w.-]+))(?::(?<port>\\d{1,5}))?");

    private final String scheme;
    private final @Nullable String userInfo;
    private final @Nullable String hosts;
    private final String path;
    private final List<String> options;

    private StoreUrl(
            String scheme, @Nullable String userInfo, @Nullable String hosts, String path, List<String> options) {
        this.scheme = scheme;
        this.userInfo = userInfo;
        this.hosts = hosts;
        this.path = path;
        this.options = options;
    }

    /** Parses a URL of up to 16,384 characters. */
    public static StoreUrl parse(String url) {
        if (url.length() > MAX_LENGTH) {
            throw new IllegalArgumentException(
                    "The store's URL must have at most " + MAX_LENGTH + " characters, but has " + url.length());
        }
        Matcher matcher = URL.matcher(url.strip());
        if (!matcher.matches()) {
            throw new IllegalArgumentException(
                    "The store's URL must start with a scheme, as in redis://localhost:6379");
        }
        String hosts = matcher.group("hosts");
        String query = matcher.group("query");
        return new StoreUrl(
                matcher.group(hosts != null ? "hierarchical" : "opaque").toLowerCase(Locale.ROOT),
                matcher.group("user"),
                hosts,
                matcher.group("path"),
                query == null
                        ? List.of()
                        : Stream.of(query.split("&"))
                                .filter(option -> !option.isBlank())
                                .toList());
    }

    /** Returns the scheme in lower case, such as {@code redis} or {@code jdbc:mysql}. */
    public String scheme() {
        return scheme;
    }

    /** Returns the user name, unless it is absent or empty. */
    public Optional<String> user() {
        return findCredential(0);
    }

    /** Returns the password, unless it is absent or empty. */
    public Optional<String> password() {
        return findCredential(1);
    }

    private Optional<String> findCredential(int index) {
        return Stream.ofNullable(userInfo)
                .flatMap(userAndPassword -> Stream.of(userAndPassword.split(":", 2)))
                .skip(index)
                .findFirst()
                .filter(part -> !part.isEmpty())
                .map(part -> decode("user or password", part));
    }

    /** Returns the hosts, at least one, unresolved. An IPv6 address is written in brackets and returned without. */
    public List<InetSocketAddress> addresses(int defaultPort) {
        requireUnambiguousCredentials();
        if (hosts == null || hosts.isBlank()) {
            throw new IllegalArgumentException("The URL names no host: write " + scheme + "://host:" + defaultPort);
        }
        return Stream.of(hosts.split(",", -1))
                .map(host -> parseAddress(host.strip(), defaultPort))
                .toList();
    }

    /** Returns {@code host:port}, with an IPv6 address in brackets. */
    public static String formatAddress(String host, int port) {
        return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port;
    }

    /** Returns {@code host:port} without a name lookup, with an IPv6 address in brackets. */
    public static String formatAddress(InetSocketAddress address) {
        return formatAddress(address.getHostString(), address.getPort());
    }

    private static InetSocketAddress parseAddress(String text, int defaultPort) {
        Matcher address = ADDRESS.matcher(text);
        if (address.matches()) {
            int port = address.group("port") == null ? defaultPort : Integer.parseInt(address.group("port"));
            if (port >= 1 && port <= 65_535) {
                return InetSocketAddress.createUnresolved(
                        address.group(address.group("v6") != null ? "v6" : "host"), port);
            }
        }
        throw new IllegalArgumentException(
                "The URL has a malformed host or port: write host, host:port or [::1]:port, with a port from 1 to 65535");
    }

    /** Returns the path: with its leading slash after hosts, or the text after a scheme that has no hosts. */
    public String path() {
        requireUnambiguousCredentials();
        return decode("path", path.strip());
    }

    /** Returns an option's value. Throws {@link IllegalArgumentException} if the option occurs twice. */
    public Optional<String> option(String name) {
        List<String> values = options.stream()
                .filter(option -> extractOptionName(option).equalsIgnoreCase(name))
                .map(option -> option.contains("=") ? option.substring(option.indexOf('=') + 1) : "")
                .toList();
        if (values.size() > 1) {
            throw new IllegalArgumentException("The URL gives the option " + name + " more than once");
        }
        return values.stream().findFirst().map(value -> decode("option " + name, value.strip()));
    }

    /** Returns an option written like {@code 500ms}, {@code 10s}, {@code 2m} or {@code PT10S}. */
    public Optional<Duration> durationOption(String name) {
        return option(name).map(value -> Durations.parse(name, value));
    }

    /** Returns an option that is a whole number from {@code min} to {@code max}. */
    public Optional<Integer> intOption(String name, int min, int max) {
        return option(name).map(String::strip).map(value -> {
            if (value.matches("-?\\d{1,10}") && Long.parseLong(value) >= min && Long.parseLong(value) <= max) {
                return Integer.valueOf(value);
            }
            throw new IllegalArgumentException("The option " + name + " must be a whole number from " + min + " to "
                    + max + Text.formatActualValue(value));
        });
    }

    /**
     * Throws {@link IllegalArgumentException}, listing the valid options, if the URL has any option other than {@code
     * names}.
     */
    public void allowOnly(String... names) {
        requireUnambiguousCredentials();
        for (String unknown : without(names).options) {
            // With no value it may be the tail of a password that has an unencoded ampersand.
            String printableName = unknown.contains("=") ? Text.quote(extractOptionName(unknown)) : "with no value";
            List<String> knownNames =
                    Stream.concat(OptionNames.COMMON.stream(), Stream.of(names)).toList();
            throw new IllegalArgumentException("The URL has an unknown option %s. The options for %s are: %s"
                    .formatted(printableName, scheme, String.join(", ", knownNames)));
        }
    }

    /** Returns this URL without these options. */
    public StoreUrl without(String... names) {
        List<String> remainingOptions = options.stream()
                .filter(option -> Arrays.stream(names).noneMatch(extractOptionName(option)::equalsIgnoreCase))
                .toList();
        return new StoreUrl(scheme, userInfo, hosts, path, remainingOptions);
    }

    /** Returns the whole URL, <em>password included</em>, to hand to a driver. Only its scheme is normalised. */
    public String withSecrets() {
        String authority = hosts == null ? "" : "//" + (userInfo == null ? "" : userInfo + "@") + hosts;
        return scheme + ":" + authority + path + (options.isEmpty() ? "" : "?" + String.join("&", options));
    }

    /** Returns the scheme and, if they are well-formed, the hosts. It never contains a secret. */
    @Override
    public String toString() {
        boolean safeToPrint = hosts != null
                && !hasAtSignAfterHosts()
                && Stream.of(hosts.split(",", -1))
                        .allMatch(host -> ADDRESS.matcher(host.strip()).matches());
        return safeToPrint ? scheme + "://" + hosts : scheme + ":";
    }

    /**
     * An unencoded slash or question mark in a password moves its remainder into the path or query, which must not be
     * shown.
     */
    private boolean hasAtSignAfterHosts() {
        return hosts != null
                && (hosts.contains(":") || userInfo != null)
                && (path.contains("@") || options.stream().anyMatch(option -> option.contains("@")));
    }

    private void requireUnambiguousCredentials() {
        if (hasAtSignAfterHosts()) {
            throw new IllegalArgumentException("The URL has an @ after its host. Percent-encode reserved characters in"
                    + " a password or an option: %2F for /, %3F for ? and %40 for @");
        }
    }

    private static String extractOptionName(String option) {
        return option.split("=", 2)[0].strip();
    }

    private static String decode(String part, String text) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException _) {
            // The cause is dropped, since its message quotes the text, which may be a password.
            throw new IllegalArgumentException("The URL's " + part + " has a stray %: write a percent sign as %25");
        }
    }
}
