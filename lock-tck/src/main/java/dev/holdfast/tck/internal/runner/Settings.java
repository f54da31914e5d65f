package dev.holdfast.tck.internal.runner;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import java.util.stream.Stream;

/** The system properties that {@code LockContract} documents. Empty {@code rules} selects all rules. */
record Settings(List<String> rules, double stretch, boolean virtualThreads, Path reports) {
    private static final String PREFIX = "holdfast.tck.";
    private static final int MAX_STRETCH = 20;

    static Settings from(Properties properties) {
        Function<String, String> setting =
                name -> properties.getProperty(PREFIX + name, "").strip();
        String reports = setting.apply("reports");
        return new Settings(
                Stream.of(setting.apply("rules").split("[,\\s]+"))
                        .filter(rule -> !rule.isEmpty())
                        .toList(),
                parseStretch(setting.apply("stretch")),
                parseThreadKind(setting.apply("threads")),
                reports.isEmpty() ? Path.of("target", "holdfast-tck") : Path.of(reports));
    }

    private static double parseStretch(String text) {
        if (text.isEmpty()) {
            return 1;
        }
        double factor = text.matches("\\d+(\\.\\d+)?") ? Double.parseDouble(text) : 0;
        if (factor < 1 || factor > MAX_STRETCH) {
            throw newInvalidSettingException("stretch", "a number from 1 to " + MAX_STRETCH, text);
        }
        return factor;
    }

    private static boolean parseThreadKind(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "virtual" -> true;
            case "", "platform" -> false;
            default -> throw newInvalidSettingException("threads", "virtual or platform", text);
        };
    }

    static IllegalArgumentException newInvalidSettingException(String setting, String expected, String actual) {
        return new IllegalArgumentException(PREFIX + setting + " must be " + expected + ", but is \"" + actual + '"');
    }

    /** Returns a factory of daemon threads of the chosen kind. */
    ThreadFactory newThreadFactory() {
        return (virtualThreads ? Thread.ofVirtual() : Thread.ofPlatform().daemon())
                .name("tck")
                .factory();
    }
}
