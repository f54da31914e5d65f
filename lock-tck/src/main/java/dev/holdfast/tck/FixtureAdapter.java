package dev.holdfast.tck;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.tck.internal.support.Fixture;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;

/** Adapts the user's {@link StoreFixture} to the internal {@link Fixture}. */
record FixtureAdapter(StoreFixture delegate) implements Fixture {
    @Override
    public String url() {
        return delegate.url();
    }

    @Override
    public boolean spansProcesses() {
        return delegate.spansProcesses();
    }

    @Override
    public boolean hasLeasePerClaim() {
        return delegate.hasLeasePerClaim();
    }

    @Override
    public boolean dropsClaimsWithConnection() {
        return delegate.dropsClaimsWithConnection();
    }

    @Override
    public Duration clockTick() {
        return delegate.clockTick();
    }

    @Override
    public Duration longestLease() {
        return delegate.longestLease();
    }

    @Override
    public int parallelChecks() {
        return delegate.parallelChecks();
    }

    @Override
    public List<String> childJvmOptions() {
        return delegate.childJvmOptions();
    }

    @Override
    public InetSocketAddress serverAddress() {
        return delegate.serverAddress();
    }

    @Override
    public String urlVia(InetSocketAddress relay) {
        return delegate.urlVia(relay);
    }

    @Override
    public String urlWithWrongPassword(String password) throws Exception {
        return delegate.urlWithWrongPassword(password);
    }

    @Override
    public String urlWithoutPermission() throws Exception {
        return delegate.urlWithoutPermission();
    }

    @Override
    public LockClient connectWithSuppliedClient(LockOptions options) throws Exception {
        return delegate.connectWithSuppliedClient(options);
    }

    @Override
    public void dropClaim(String namespace, String name) throws Exception {
        delegate.dropClaim(namespace, name);
    }

    @Override
    public long countAfterCleanUp(String namespace) throws Exception {
        return delegate.countAfterCleanUp(namespace);
    }

    @Override
    public void restartKeepingData() throws Exception {
        delegate.restartKeepingData();
    }

    @Override
    public void restartEmpty() throws Exception {
        delegate.restartEmpty();
    }
}
