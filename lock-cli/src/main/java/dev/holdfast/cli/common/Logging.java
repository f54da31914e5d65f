package dev.holdfast.cli.common;

import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * Configures {@code java.util.logging}, which receives the logs of the engine and of all libraries, and writes to
 * standard error.
 */
public final class Logging {
    private Logging() {}

    public static void configure(boolean verbose) {
        System.setProperty("java.util.logging.SimpleFormatter.format", "%1$tT.%1$tL %4$s %3$s: %5$s%6$s%n");
        Logger.getLogger("").setLevel(verbose ? Level.INFO : Level.OFF);
    }

    public static boolean isVerbose() {
        return Logger.getLogger("").isLoggable(Level.INFO);
    }
}
