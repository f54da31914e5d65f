package dev.holdfast.cli.common;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import java.lang.System.Logger.Level;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Ends a command with one line on standard error and an {@link ExitStatus}. */
public final class ExitException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;

    public ExitException(int status, String message) {
        this(status, message, null);
    }

    public ExitException(int status, @Nullable String message, @Nullable Throwable cause) {
        super(message, cause);
        this.status = status;
    }

    public static ExitException of(Throwable e) {
        return switch (e) {
            case ExitException failure -> failure;
            case ExecutionException _ when e.getCause() != null -> of(e.getCause());
            case IllegalArgumentException _ -> new ExitException(ExitStatus.USAGE, e.getMessage(), e);
            case LockUnavailableException _ -> new ExitException(ExitStatus.UNAVAILABLE, e.getMessage(), e);
            case LockTimeoutException _ -> new ExitException(ExitStatus.BUSY, e.getMessage(), e);
            case LockLostException _ -> new ExitException(ExitStatus.LOST, e.getMessage(), e);
            default -> new ExitException(ExitStatus.INTERNAL, e + " (--verbose shows more)", e);
        };
    }

    public int status() {
        return status;
    }

    /** Returns the message with line breaks and terminal control characters escaped. */
    public String formatLine() {
        return Terminal.escape(String.valueOf(getMessage()));
    }

    /** Logs the stack trace, which shows only with {@code --verbose}. */
    public void logCause() {
        if (getCause() != null) {
            LOGGER.log(Level.ERROR, "The command failed", getCause());
        }
    }
}
