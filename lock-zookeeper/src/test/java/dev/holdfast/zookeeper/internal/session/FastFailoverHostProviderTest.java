package dev.holdfast.zookeeper.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.fixtures.Waits;
import dev.holdfast.spi.StoreUrl;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;
import org.junit.jupiter.api.Test;

/** Pins the undocumented formula by which ZooKeeper's client derives an attempt's timeout from {@code size()}. */
class FastFailoverHostProviderTest {
    private static final int SESSION_TIMEOUT_MILLIS = 3_600_000;
    private static final Duration ATTEMPT_TIMEOUT = Duration.ofSeconds(1);

    @Test
    void clientRetriesUnresponsiveServerAfterAttemptTimeoutInsteadOfSessionTimeout() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 10, InetAddress.getLoopbackAddress())) {
            server.setSoTimeout((int) Waits.TIMEOUT.toMillis());
            var address = new InetSocketAddress(server.getInetAddress(), server.getLocalPort());
            HostProvider hosts = new FastFailoverHostProvider(
                    new StaticHostProvider(List.of(address)), () -> SESSION_TIMEOUT_MILLIS, ATTEMPT_TIMEOUT.toMillis());
            long startNanos = System.nanoTime();
            ZooKeeper client =
                    new ZooKeeper(StoreUrl.formatAddress(address), SESSION_TIMEOUT_MILLIS, _ -> {}, false, hosts);

            try (Socket _ = server.accept();
                    Socket _ = server.accept()) {
                assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isBetween(ATTEMPT_TIMEOUT, Waits.TIMEOUT);
            } finally {
                client.close();
            }
        }
    }
}
