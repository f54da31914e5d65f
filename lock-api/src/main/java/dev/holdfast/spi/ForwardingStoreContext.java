package dev.holdfast.spi;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;

/**
 * Forwards to another {@link StoreContext}, for a store that wraps another. {@link #deadline()} is not forwarded, so that
 * it follows an overridden {@link #timeout()}.
 */
public abstract class ForwardingStoreContext implements StoreContext {
    private final StoreContext delegate;

    /** Forwards to {@code delegate}. */
    protected ForwardingStoreContext(StoreContext delegate) {
        this.delegate = delegate;
    }

    @Override
    public String namespace() {
        return delegate.namespace();
    }

    @Override
    public Duration lease() {
        return delegate.lease();
    }

    @Override
    public Duration timeout() {
        return delegate.timeout();
    }

    @Override
    public Duration connectTimeout() {
        return delegate.connectTimeout();
    }

    @Override
    public boolean adminOnly() {
        return delegate.adminOnly();
    }

    @Override
    public String clientId() {
        return delegate.clientId();
    }

    @Override
    public ThreadFactory threads(String role) {
        return delegate.threads(role);
    }

    @Override
    public Executor executor() {
        return delegate.executor();
    }

    @Override
    public void granted(String claimId, long token) {
        delegate.granted(claimId, token);
    }

    @Override
    public void renewNow(String claimId) {
        delegate.renewNow(claimId);
    }

    @Override
    public void renewAllNow() {
        delegate.renewAllNow();
    }

    @Override
    public void disown(Claim claim) {
        delegate.disown(claim);
    }
}
