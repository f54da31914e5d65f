package dev.holdfast.spi;

import dev.holdfast.internal.util.Text;

/** Validates names as the engine does, for code that accepts a name before the engine sees it. */
public final class LockNames {
    /** The maximum length of a name in UTF-8. */
    public static final int MAX_BYTES = Text.MAX_NAME_BYTES;

    private LockNames() {}

    /**
     * Returns {@code name} if it is 1 to {@link #MAX_BYTES} bytes of well-formed Unicode in UTF-8.
     *
     * @param subject the start of the error message, such as {@code "A lock's name"}
     * @throws IllegalArgumentException if it is not
     */
    public static String requireValid(String subject, String name) {
        return Text.requireUtf8(subject, name, 1, MAX_BYTES);
    }
}
