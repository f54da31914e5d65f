package dev.holdfast.spi;

import dev.holdfast.internal.util.Tokens;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A parsed {@code move:N:URL} or {@code shift:N:URL}. Neither a message nor {@link #toString()} shows a password.
 *
 * @param isMove true for {@code move:}, which locks in both stores; false for {@code shift:}, which uses only the new one
 * @param tokenOffset N, which is added to the new store's tokens
 * @param target the new store's URL
 */
public record MoveUrl(boolean isMove, long tokenOffset, StoreUrl target) {
    /** The largest N. It leaves half of the token range to the store. */
    public static final long MAX_TOKEN_OFFSET = Tokens.LIMIT / 2;

    private static final Pattern PREFIX = Pattern.compile("\\s*(move|shift)\\s*:", Pattern.CASE_INSENSITIVE);
    private static final Pattern OFFSET_AND_TARGET = Pattern.compile("\\s*(\\d+)\\s*:(.*\\S.*)", Pattern.DOTALL);

    /** Returns true if {@code url} starts with {@code move:} or {@code shift:}. */
    public static boolean hasPrefix(String url) {
        return PREFIX.matcher(url).lookingAt();
    }

    /** Parses {@code url}, or throws {@link IllegalArgumentException}. */
    public static MoveUrl parse(String url) {
        Matcher prefix = PREFIX.matcher(url);
        if (!prefix.lookingAt()) {
            throw new IllegalArgumentException("The URL starts with neither move: nor shift:");
        }
        String scheme = prefix.group(1).toLowerCase(Locale.ROOT);
        Matcher rest = OFFSET_AND_TARGET.matcher(url.substring(prefix.end()));
        if (!rest.matches()) {
            throw new IllegalArgumentException(
                    ("A %1$s: URL is written %1$s:N:URL, where N is a whole number, in digits"
                                    + " alone, and URL is the new store's. holdfast move plan prints N")
                            .formatted(scheme));
        }
        String digits = rest.group(1);
        long tokenOffset = digits.length() > 18 ? Long.MAX_VALUE : Long.parseLong(digits);
        if (tokenOffset < 1 || tokenOffset > MAX_TOKEN_OFFSET) {
            throw new IllegalArgumentException("The N of a " + scheme + ": URL must be from 1 to " + MAX_TOKEN_OFFSET
                    + ", or tokens could overflow. holdfast move plan prints it");
        }
        return new MoveUrl(scheme.equals("move"), tokenOffset, parseTarget(rest.group(2)));
    }

    /** Parses the new store's URL, which must have no prefix of its own. */
    public static StoreUrl parseTarget(String url) {
        if (hasPrefix(url)) {
            throw new IllegalArgumentException(
                    "The new store's URL has a move: or shift: prefix of its own. Prefixes do"
                            + " not nest: remove it, since the new N replaces the old");
        }
        return StoreUrl.parse(url);
    }

    /** Parses the old store's URL, which may have a {@code shift:} prefix from an earlier move. */
    public static StoreUrl parseSource(String url) {
        if (hasPrefix(url) && parse(url).isMove()) {
            throw new IllegalArgumentException(
                    "The old store's URL starts with move:. Finish that move, or roll it back, before the next");
        }
        return StoreUrl.parse(url);
    }

    /** Returns the prefix, and the scheme and hosts of {@link #target}. */
    @Override
    public String toString() {
        return (isMove ? "move:" : "shift:") + tokenOffset + ":" + target;
    }
}
