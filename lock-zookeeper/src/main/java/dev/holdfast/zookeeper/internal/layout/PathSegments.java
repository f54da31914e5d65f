package dev.holdfast.zookeeper.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.HexFormat;
import java.util.Optional;

/**
 * Percent-encodes any text as one path segment. It escapes as little as possible, so that a Curator mutex's node is
 * also the node of the lock with the same name.
 */
public final class PathSegments {
    private static final HexFormat ESCAPES = HexFormat.of().withPrefix("%").withUpperCase();

    private PathSegments() {}

    public static String encode(String text) {
        StringBuilder segment = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); ) {
            int codePoint = text.codePointAt(i);
            // A leading dot marks the layout's own nodes, and a leading @ a namespace.
            if (codePoint == '/'
                    || codePoint == '%'
                    || isIllegal(codePoint)
                    || (i == 0 && (codePoint == '.' || codePoint == '@'))) {
                ESCAPES.formatHex(segment, Character.toString(codePoint).getBytes(UTF_8));
            } else {
                segment.append((char) codePoint);
            }
            i += Character.charCount(codePoint);
        }
        return segment.toString();
    }

    /** Returns the text that encodes to this segment, if there is one. */
    public static Optional<String> decode(String segment) {
        try {
            return Optional.of(URLDecoder.decode(segment.replace("+", "%2B"), UTF_8))
                    .filter(text -> encode(text).equals(segment));
        } catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    private static boolean isIllegal(int codePoint) {
        return codePoint <= 0x1f
                || (codePoint >= 0x7f && codePoint <= 0x9f)
                || (codePoint >= 0xd800 && codePoint <= 0xf8ff)
                || codePoint >= 0xfff0;
    }
}
