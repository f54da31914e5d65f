package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.tck.internal.support.Stopwatch;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TcpRelayTest {
    private static final int TIMEOUT_MILLIS = 30_000;

    private ServerSocket listener;
    private TcpRelay relay;
    private Socket client;
    private Socket server;

    @BeforeEach
    void connect() throws IOException {
        listener = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
        relay = TcpRelay.to(new InetSocketAddress(listener.getInetAddress(), listener.getLocalPort()));
        client = new Socket(relay.address().getAddress(), relay.address().getPort());
        server = listener.accept();
    }

    @AfterEach
    void close() throws IOException {
        relay.close();
        client.close();
        server.close();
        listener.close();
    }

    @Test
    void cutDelaysBytesUntilHeal() throws IOException {
        relay.cut();
        client.getOutputStream().write(7);
        assertThatThrownBy(() -> read(server, 200)).isInstanceOf(SocketTimeoutException.class);

        relay.heal();
        assertThat(read(server, TIMEOUT_MILLIS)).isEqualTo(7);
    }

    @Test
    void refuseResetsOpenAndNewConnections() {
        relay.refuse();

        assertThatThrownBy(() -> read(client, TIMEOUT_MILLIS)).isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> {
                    try (Socket late = new Socket(
                            relay.address().getAddress(), relay.address().getPort())) {
                        read(late, TIMEOUT_MILLIS);
                    }
                })
                .isInstanceOf(SocketException.class);
    }

    @Test
    void dropRepliesForwardsOnlyRequests() throws IOException {
        relay.dropReplies();
        client.getOutputStream().write(7);
        assertThat(read(server, TIMEOUT_MILLIS)).isEqualTo(7);

        server.getOutputStream().write(8);
        server.shutdownOutput();
        assertThat(read(client, TIMEOUT_MILLIS))
                .as("the end, with no reply before it")
                .isEqualTo(-1);
    }

    @Test
    void delayAppliesInEachDirection() throws IOException {
        relay.delay(Duration.ofMillis(100));
        Stopwatch stopwatch = Stopwatch.start();

        client.getOutputStream().write(7);
        server.getOutputStream().write(read(server, TIMEOUT_MILLIS));

        assertThat(read(client, TIMEOUT_MILLIS)).isEqualTo(7);
        assertThat(stopwatch.elapsed()).isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }

    @Test
    void connectionIsCountedUntilBothSidesClose() throws IOException {
        client.close();
        assertThat(read(server, TIMEOUT_MILLIS)).isEqualTo(-1);
        assertThat(relay.connections()).isEqualTo(1);

        server.close();
        await().until(() -> relay.connections() == 0);
    }

    private static int read(Socket socket, int timeoutMillis) throws IOException {
        socket.setSoTimeout(timeoutMillis);
        return socket.getInputStream().read();
    }
}
