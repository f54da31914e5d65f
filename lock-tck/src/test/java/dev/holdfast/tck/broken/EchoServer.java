package dev.holdfast.tck.broken;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** The loopback echo server of {@link TcpStore}. It runs until the JVM exits. */
final class EchoServer {
    static final InetSocketAddress ADDRESS = start();

    private EchoServer() {}

    private static InetSocketAddress start() {
        try {
            ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
            serve(listener);
            return new InetSocketAddress(listener.getInetAddress(), listener.getLocalPort());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void serve(ServerSocket listener) {
        Thread.ofPlatform().daemon().start(() -> {
            try (Socket client = listener.accept()) {
                serve(listener);
                client.getInputStream().transferTo(client.getOutputStream());
            } catch (IOException _) {
                // The relay reset the connection.
            }
        });
    }
}
