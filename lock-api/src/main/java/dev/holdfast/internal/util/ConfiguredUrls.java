package dev.holdfast.internal.util;

import java.util.Optional;
import java.util.stream.Stream;

/** Reads store URLs from system properties, or else from environment variables. A blank value counts as unset. */
public final class ConfiguredUrls {

    private ConfiguredUrls() {}

    public static Optional<String> findUrl() {
        return readSetting("holdfast.url", "HOLDFAST_URL");
    }

    public static Optional<String> findFromUrl() {
        return readSetting("holdfast.from-url", "HOLDFAST_FROM_URL");
    }

    private static Optional<String> readSetting(String property, String variable) {
        return Stream.of(System.getProperty(property), System.getenv(variable))
                .filter(value -> value != null && !value.isBlank())
                .findFirst();
    }
}
