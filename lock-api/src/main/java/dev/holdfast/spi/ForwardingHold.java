package dev.holdfast.spi;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Forwards every method to another {@link Hold}. A subclass that overrides {@link #close} must override {@link
 * #closeAsync} too, since neither calls the other.
 */
public abstract class ForwardingHold implements Hold {
    private final Hold delegate;

    /** Forwards to {@code delegate}. */
    protected ForwardingHold(Hold delegate) {
        this.delegate = delegate;
    }

    @Override
    public String name() {
        return delegate.name();
    }

    @Override
    public long token() {
        return delegate.token();
    }

    @Override
    public boolean isValid() {
        return delegate.isValid();
    }

    @Override
    public void ensureValid() {
        delegate.ensureValid();
    }

    @Override
    public Duration validFor() {
        return delegate.validFor();
    }

    @Override
    public void extendLimit(Duration fromNow) {
        delegate.extendLimit(fromNow);
    }

    @Override
    public void onLost(Consumer<LockLostException> action) {
        delegate.onLost(action);
    }

    @Override
    public void close() {
        delegate.close();
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return delegate.closeAsync();
    }

    @Override
    public String toString() {
        return delegate.toString();
    }
}
