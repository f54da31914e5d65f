package dev.holdfast.internal.concurrent;

import dev.holdfast.spi.SharedLogger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The client's log. A logger is application code and may block, so it never runs on the timer or inside a monitor. */
public final class Log {
    private Log() {}

    /** Logs on another thread, and so may be called from anywhere. */
    public static void warnAsync(Scheduler scheduler, String message) {
        warnAsync(scheduler, message, null);
    }

    public static void warnAsync(Scheduler scheduler, String message, @Nullable Throwable cause) {
        scheduler.execute(Scheduler.ExecutorKind.LOG, () -> warn(() -> message, cause));
    }

    /** Logs on this thread, and throws nothing. */
    public static void warn(Supplier<String> message, @Nullable Throwable cause) {
        try {
            SharedLogger.LOGGER.log(System.Logger.Level.WARNING, message.get(), cause);
        } catch (Throwable _) {
            // There is nowhere to report the logger's own failure.
        }
    }

    /** Runs {@code action}, and logs whatever it throws as a failure of {@code description}. */
    public static void runAndLogFailure(String description, Runnable action) {
        try {
            action.run();
        } catch (Throwable e) {
            warn(() -> description + " failed", e);
        }
    }
}
