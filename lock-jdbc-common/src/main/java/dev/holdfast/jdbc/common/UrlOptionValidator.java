package dev.holdfast.jdbc.common;

import dev.holdfast.spi.StoreUrl;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/** Detects misspelled URL options. Unknown options are passed to the driver, which silently ignores them. */
final class UrlOptionValidator {
    /** Clients that differ in one of these do not exclude each other. */
    private static final List<String> SAFETY_CRITICAL_OPTIONS = List.of("namespace", "locking");

    private static final List<String> OTHER_OPTIONS =
            List.of("lease", "store-timeout", "connect-timeout", "client-name", "pool-size", "clean-up-after");

    private UrlOptionValidator() {}

    /** Throws for a misspelled safety-critical option, and returns a warning for each other misspelling. */
    static List<String> validate(StoreUrl driverUrl, Predicate<String> isDriverOption) {
        List<String> warnings = new ArrayList<>();
        String[] parts = driverUrl.withSecrets().split("\\?", 2);
        for (String option : parts.length < 2 ? new String[0] : parts[1].split("&", -1)) {
            String name = option.split("=", 2)[0].strip();
            // With no value it may be the tail of a password that has an unencoded ampersand.
            if (!option.contains("=") || isDriverOption.test(name)) {
                continue;
            }
            String printableName = name.replaceAll("\\p{Cc}", "?");
            for (String knownOption : SAFETY_CRITICAL_OPTIONS) {
                if (isSimilar(name, knownOption) || normalize(name).contains(knownOption)) {
                    throw new IllegalArgumentException(
                            "The URL has an unknown option \"%s\". Write %s: if it were ignored, this client would not"
                                            .formatted(printableName, knownOption)
                                    + " exclude those that have it");
                }
            }
            OTHER_OPTIONS.stream()
                    .filter(knownOption -> isSimilar(name, knownOption))
                    .forEach(knownOption -> warnings.add(
                            "The URL's option \"%s\" is ignored. Write %s.".formatted(printableName, knownOption)));
        }
        return warnings;
    }

    private static boolean isSimilar(String name, String knownOption) {
        return isWithinEditDistance(normalize(name), normalize(knownOption), knownOption.length() < 7 ? 1 : 2);
    }

    /** Returns true if the Levenshtein distance of {@code left} and {@code right} is at most {@code maxEdits}. */
    private static boolean isWithinEditDistance(String left, String right, int maxEdits) {
        if (left.isEmpty() || right.isEmpty()) {
            return left.length() + right.length() <= maxEdits;
        } else if (left.charAt(0) == right.charAt(0)) {
            return isWithinEditDistance(left.substring(1), right.substring(1), maxEdits);
        }
        return maxEdits > 0
                && (isWithinEditDistance(left.substring(1), right, maxEdits - 1)
                        || isWithinEditDistance(left, right.substring(1), maxEdits - 1)
                        || isWithinEditDistance(left.substring(1), right.substring(1), maxEdits - 1));
    }

    private static String normalize(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z]", "");
    }
}
