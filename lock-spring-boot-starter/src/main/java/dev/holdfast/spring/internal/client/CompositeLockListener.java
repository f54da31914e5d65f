package dev.holdfast.spring.internal.client;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.LockListener;
import dev.holdfast.LockLostException;
import dev.holdfast.LockMode;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Gives each event to every listener bean, also when one of them throws. */
public record CompositeLockListener(List<LockListener> listeners) implements LockListener {
    @Override
    public void onAcquired(String name, LockMode mode, Duration waited) {
        publish(listener -> listener.onAcquired(name, mode, waited));
    }

    @Override
    public void onReleased(String name, LockMode mode, Duration held) {
        publish(listener -> listener.onReleased(name, mode, held));
    }

    @Override
    public void onLost(String name, LockMode mode, Duration held, LockLostException cause) {
        publish(listener -> listener.onLost(name, mode, held, cause));
    }

    @Override
    public void onBusy(String name, LockMode mode, Duration waited) {
        publish(listener -> listener.onBusy(name, mode, waited));
    }

    @Override
    public void onUnavailable(String name, LockMode mode, Duration waited) {
        publish(listener -> listener.onUnavailable(name, mode, waited));
    }

    private void publish(Consumer<LockListener> event) {
        for (LockListener listener : listeners) {
            try {
                event.accept(listener);
            } catch (RuntimeException e) {
                LOGGER.log(
                        Level.WARNING,
                        "The lock listener " + listener.getClass().getName() + " failed",
                        e);
            }
        }
    }
}
