package dev.holdfast.redis;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/** Records the warnings of the Holdfast logger that contain {@code text}. Tests run in parallel, so it names a server. */
final class LogCapture extends Handler implements AutoCloseable {
    private final Logger logger = Logger.getLogger("dev.holdfast");
    private final List<String> warnings = new CopyOnWriteArrayList<>();
    private final String text;

    LogCapture(String text) {
        this.text = text;
        logger.addHandler(this);
    }

    List<String> getWarnings() {
        return warnings;
    }

    @Override
    public void publish(LogRecord entry) {
        String message = new SimpleFormatter().format(entry);
        if (entry.getLevel().equals(Level.WARNING) && message.contains(text)) {
            warnings.add(message);
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
    }
}
