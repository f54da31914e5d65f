package dev.holdfast.cli.common;

import dev.holdfast.spi.MoveUrl;
import dev.holdfast.spi.StoreUrl;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Removes secrets from store URLs. A driver or a third-party backend may accept a password anywhere, so this keeps
 * only the parts on an allow-list, and masks the rest. The result needs no escaping inside single quotes.
 */
public final class UrlRedactor {
    public static final String MASK = "***";

    private static final Pattern BUILT_IN_SCHEME =
            Pattern.compile("(rediss?|valkeys?|redissons?)(-sentinel|-cluster)?|zookeeper|jdbc:(mysql|postgresql)"
                    + "|postgres(ql)?|memory");
    private static final Pattern PLAIN_PATH = Pattern.compile("(file:)?[\\w/.-]*");
    private static final Pattern NON_SECRET_OPTION = Pattern.compile(
            "(?i)(lease|store-timeout|namespace|client-name|replicas|ca-file|cert-file|key-file|names|locking|pool-size"
                    + "|connect-timeout|clean-up-after|user|sentinel-user|sslMode)=[\\w/.-]*");
    /**
     * Any other option has its name masked too, because that may be the remainder of a password that contains
     * {@code &}.
     */
    private static final Pattern PASSWORD_OPTION = Pattern.compile("(?is)((?:sentinel-)?password=).*");

    /** As in {@code //host;password=a@b}, where what follows the at sign only looks like a host. */
    private static final Pattern PROPERTY_AMONG_HOSTS = Pattern.compile("(?s)[;(].*=");

    private UrlRedactor() {}

    /** Returns the URL with each part that may be secret replaced by {@link #MASK}. */
    public static String redact(String text) {
        if (MoveUrl.hasPrefix(text)) {
            MoveUrl move = MoveUrl.parse(text);
            return (move.isMove() ? "move:" : "shift:") + move.tokenOffset() + ":"
                    + redact(move.target().withSecrets());
        }
        StoreUrl url = StoreUrl.parse(text);
        String scheme = url.scheme() + ":";
        String[] parts = url.withSecrets().substring(scheme.length()).split("\\?", 2);
        String path = parts[0];
        String start = scheme;
        if (path.startsWith("//")) {
            String hosts = url.toString().substring(scheme.length()).replaceAll("[/\\s]", "");
            String authority = path.substring(2).split("/", 2)[0];
            if (hosts.isEmpty() || PROPERTY_AMONG_HOSTS.matcher(authority).find()) {
                return scheme + MASK;
            }
            start += "//" + (authority.contains("@") ? MASK + "@" : "") + hosts;
            path = path.substring(2 + authority.length());
        }
        if (!path.isEmpty()
                && !(BUILT_IN_SCHEME.matcher(url.scheme()).matches()
                        && PLAIN_PATH.matcher(path).matches())) {
            return start + (path.startsWith("/") ? "/" : "") + MASK;
        }
        return start + path + (parts.length == 1 ? "" : "?" + redactQuery(parts[1]));
    }

    private static String redactQuery(String query) {
        return Stream.of(query.split("&"))
                .map(String::strip)
                .map(option -> {
                    if (NON_SECRET_OPTION.matcher(option).matches()) {
                        return option;
                    }
                    Matcher password = PASSWORD_OPTION.matcher(option);
                    return password.matches() ? password.group(1) + MASK : MASK;
                })
                .collect(Collectors.joining("&"));
    }

    /** Returns the scheme and hosts of the store, or of both stores during a move. */
    public static String describeStores(String url, String fromUrl) {
        if (!MoveUrl.hasPrefix(url)) {
            return StoreUrl.parse(url).toString();
        }
        MoveUrl move = MoveUrl.parse(url);
        return move.target()
                + (move.isMove() && !fromUrl.isBlank() ? ", moving from " + describeStores(fromUrl, "") : "");
    }

    /** Masks, in {@code message}, each of {@code arguments} that may be a URL with a password. */
    public static String redactArguments(String message, List<String> arguments) {
        // Longest first, because masking an argument that is a prefix of another would prevent the longer match.
        Comparator<String> bySuffixLength =
                Comparator.comparingInt(url -> url.length() - Math.max(url.indexOf("://"), 0));
        for (String argument :
                arguments.stream().sorted(bySuffixLength.reversed()).toList()) {
            if (argument.contains("://")) {
                message = message.replace(argument.substring(argument.indexOf("://")), "://...");
            } else if (argument.matches("(?s).*:.*[@=].*")) {
                message = message.replace(argument.substring(argument.indexOf(':')), ":...");
            }
        }
        return message;
    }
}
