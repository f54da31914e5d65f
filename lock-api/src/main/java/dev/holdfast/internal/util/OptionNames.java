package dev.holdfast.internal.util;

import java.util.List;

/** The URL options that the client reads itself, and removes before a backend gets the URL. */
public final class OptionNames {
    /** The options that every backend accepts. */
    public static final List<String> COMMON =
            List.of("lease", "store-timeout", "connect-timeout", "namespace", "client-name");

    /** The option that names the old store of a {@code move:} URL. */
    public static final String FROM_URL = "from-url";

    private OptionNames() {}
}
