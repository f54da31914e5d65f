package dev.holdfast.zookeeper.internal.session;

import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.function.IntSupplier;
import org.apache.zookeeper.client.HostProvider;

/**
 * Shortens the time that ZooKeeper's client spends on unreachable servers. It replaces the one-second sleep after
 * each pass over the server list, and limits each connection attempt to about {@code attemptTimeoutMillis}.
 *
 * <p>The client has no setting for that timeout: {@code ClientCnxn} computes it as {@code sessionTimeout / size()},
 * and uses {@link #size} for nothing else. So {@link #size} returns the divisor that gives the timeout, and not the
 * number of servers. {@code FastFailoverHostProviderTest} fails if a ZooKeeper release changes the formula.
 */
record FastFailoverHostProvider(HostProvider delegate, IntSupplier sessionTimeoutMillis, long attemptTimeoutMillis)
        implements HostProvider {
    /**
     * Prevents a busy loop: the client's own random delay of up to a second applies only after its first connection.
     */
    private static final long SPIN_DELAY_MILLIS = 50;

    @Override
    public InetSocketAddress next(long spinDelay) {
        return delegate.next(SPIN_DELAY_MILLIS);
    }

    @Override
    public int size() {
        return (int) Math.max(delegate.size(), sessionTimeoutMillis.getAsInt() / attemptTimeoutMillis);
    }

    @Override
    public void onConnected() {
        delegate.onConnected();
    }

    @Override
    public boolean updateServerList(Collection<InetSocketAddress> servers, InetSocketAddress current) {
        return delegate.updateServerList(servers, current);
    }
}
