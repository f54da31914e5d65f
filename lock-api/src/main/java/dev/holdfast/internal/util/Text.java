package dev.holdfast.internal.util;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** Validates users' text, and formats values for messages so that they are safe in a log or a terminal. */
public final class Text {
    public static final int MAX_NAME_BYTES = 512;

    private Text() {}

    public static String requireName(String name) {
        return requireUtf8("A lock's name", name, 1, MAX_NAME_BYTES);
    }

    /**
     * Returns {@code text} if it is well-formed Unicode, and from {@code minBytes} to {@code maxBytes} long in UTF-8.
     */
    public static String requireUtf8(String subject, String text, int minBytes, int maxBytes) {
        Objects.requireNonNull(text, subject);
        int byteCount = 0;
        for (int i = 0; i < text.length() && byteCount <= maxBytes; ) {
            int codePoint = text.codePointAt(i);
            if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
                throw new IllegalArgumentException(
                        subject + " must be well-formed Unicode, but has half a surrogate pair at index " + i);
            }
            byteCount += codePoint < 0x80 ? 1 : codePoint < 0x800 ? 2 : codePoint < 0x10000 ? 3 : 4;
            i += Character.charCount(codePoint);
        }
        if (byteCount < minBytes || byteCount > maxBytes) {
            throw new IllegalArgumentException(subject + " must be " + minBytes + " to " + maxBytes
                    + " bytes in UTF-8, but is " + (byteCount < minBytes ? "empty" : "longer"));
        }
        return text;
    }

    /** Returns the text {@linkplain #escape escaped} and in double quotes. */
    public static String quote(String text) {
        return '"' + escape(text) + '"';
    }

    /** Replaces control characters and line separators with Java escapes. */
    public static String escape(String text) {
        StringBuilder escaped = new StringBuilder();
        text.codePoints().forEach(codePoint -> {
            if (Character.isISOControl(codePoint) || codePoint == 0x2028 || codePoint == 0x2029) {
                escaped.append("\\u%04x".formatted(codePoint));
            } else {
                escaped.appendCodePoint(codePoint);
            }
        });
        return escaped.toString();
    }

    /** Formats a duration for a message, rounded down, as in {@code 250 ms}, {@code 1.5 s} or {@code 2 h 1 min}. */
    public static String formatDuration(Duration duration) {
        long millis = TimeUnit.MILLISECONDS.convert(duration);
        if (millis < 1_000) {
            return millis + " ms";
        } else if (millis < 10_000 && millis % 1_000 >= 100) {
            return millis / 1_000 + "." + millis % 1_000 / 100 + " s";
        } else if (millis < 120_000) {
            return millis / 1_000 + " s";
        }
        long minutes = millis / 60_000;
        return minutes < 120
                ? minutes + " min"
                : minutes / 60 + " h" + (minutes % 60 == 0 ? "" : " " + minutes % 60 + " min");
    }

    /**
     * Returns the suffix {@code , but is "value"}, or nothing if a mistyped separator may have put a password in {@code
     * value}.
     */
    public static String formatActualValue(String value) {
        return value.matches("[\\p{L}\\p{N} .,+-]{0,40}") ? ", but is " + quote(value) : "";
    }
}
