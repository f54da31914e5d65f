package dev.holdfast.tck;

import dev.holdfast.tck.internal.fault.SocketRelay;
import java.net.InetSocketAddress;
import java.time.Duration;

/**
 * A TCP proxy on loopback that injects network faults between clients and one server.
 *
 * <p>{@link #cut}, {@link #refuse} and {@link #dropReplies} each replace the previous fault, and last until {@link #heal}.
 * All methods are thread-safe.
 */
public final class TcpRelay implements AutoCloseable {
    private final SocketRelay relay;

    private TcpRelay(SocketRelay relay) {
        this.relay = relay;
    }

    /** Starts a relay to {@code server} on a free loopback port. */
    public static TcpRelay to(InetSocketAddress server) {
        return new TcpRelay(SocketRelay.start(server));
    }

    /** Returns the address that clients connect to. */
    public InetSocketAddress address() {
        return relay.address();
    }

    /**
     * Starts a silent network partition: no byte, new connection or close is delivered, and neither side gets an error. As
     * with TCP retransmission, what was sent meanwhile arrives after {@link #heal}.
     */
    public void cut() {
        relay.cut();
    }

    /** Resets every open connection, and each new one immediately, as if the server were down. */
    public void refuse() {
        relay.refuse();
    }

    /**
     * Forwards requests and discards responses. {@link #heal} resets each connection that lost bytes, since TCP cannot
     * continue after a gap.
     */
    public void dropReplies() {
        relay.dropReplies();
    }

    /** Ends the current fault. A {@linkplain #delay delay} stays in effect. */
    public void heal() {
        relay.heal();
    }

    /** Resets the open connections on both sides. */
    public void reset() {
        relay.reset();
    }

    /** Sends new connections to {@code server}, as a stable address does after a switchover. Open ones are unaffected. */
    public void redirect(InetSocketAddress server) {
        relay.redirect(server);
    }

    /**
     * Discards all further traffic of the open connections, including closes, as a firewall does after it evicts their
     * state. New connections work. {@link #heal} does not restore the old ones; {@link #reset} ends them.
     */
    public void silenceOpenConnections() {
        relay.silenceOpenConnections();
    }

    /** Delays all bytes by {@code oneWay} in each direction. Zero ends the delay. */
    public void delay(Duration oneWay) {
        relay.delay(oneWay);
    }

    /** Returns the number of open connections. */
    public int connections() {
        return relay.connections();
    }

    /** Resets every connection, frees the port and stops the relay's threads. */
    @Override
    public void close() {
        relay.close();
    }
}
