package dev.holdfast.jdbc.common;

import dev.holdfast.spi.SharedLogger;
import dev.holdfast.spi.StoreUrl;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * A JDBC URL, with the options that both backends support.
 *
 * @param driverUrl the URL without Holdfast's own options
 * @param cleanUpAfter how long a name must be unused before its rows may be deleted
 * @param warnings one for each misspelled option
 */
public record JdbcUrl(StoreUrl driverUrl, Duration cleanUpAfter, List<String> warnings) {
    public static final Duration DEFAULT_CLEAN_UP_AFTER = Duration.ofMinutes(1);
    public static final int MAX_POOL_SIZE = 10_000;

    /** Matches a password inside the database name or another option's value, which error messages would echo. */
    private static final Pattern MISPLACED_PASSWORD =
            Pattern.compile("(?i)(^[^?]*|[?&](?!\\s*password\\s*=)[^&=]*=[^&]*)password\\s*=");

    /** Validates {@code url}, and logs the warnings. */
    public static JdbcUrl of(StoreUrl url, Predicate<String> isDriverOption) {
        if (MISPLACED_PASSWORD.matcher(url.withSecrets()).find()) {
            throw new IllegalArgumentException(
                    "The URL has its password inside another part: write database?user=name&password=secret");
        }
        Duration cleanUpAfter = url.durationOption("clean-up-after").orElse(DEFAULT_CLEAN_UP_AFTER);
        if (cleanUpAfter.compareTo(Duration.ofMillis(100)) < 0 || cleanUpAfter.compareTo(Duration.ofDays(1)) > 0) {
            throw new IllegalArgumentException("The option clean-up-after must be from 100 ms to 24 hours");
        }
        StoreUrl driverUrl = url.without("locking", "pool-size", "clean-up-after");
        List<String> warnings = UrlOptionValidator.validate(driverUrl, isDriverOption);
        warnings.forEach(warning -> SharedLogger.LOGGER.log(System.Logger.Level.WARNING, warning));
        return new JdbcUrl(driverUrl, cleanUpAfter, warnings);
    }
}
