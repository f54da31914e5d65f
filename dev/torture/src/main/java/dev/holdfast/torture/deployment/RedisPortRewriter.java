package dev.holdfast.torture.deployment;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.torture.util.DaemonThreads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A proxy for one Redis server that replaces the ports in its replies. Without it, a Sentinel or Cluster client would
 * discover the real addresses and bypass its relays, and network faults would not affect it.
 */
final class RedisPortRewriter implements AutoCloseable {
    /**
     * A port after its host or label, in plain text or as the next value of a reply. Every port has five digits, so a
     * replacement keeps the reply's length prefixes correct.
     */
    private static final Pattern PORT =
            Pattern.compile("((?:127\\.0\\.0\\.1|port)(?:[: =]|\r\n:|\r\n\\$5\r\n))(\\d{5})(?!\\d)");

    private static final int BUFFER_BYTES = 32_768;

    /** Reused, because starting a thread on a busy machine is too slow for a burst of reconnections. */
    private static final Executor THREADS =
            Executors.newCachedThreadPool(task -> DaemonThreads.newThread("ports", task));

    private final InetSocketAddress server;
    private final Map<Integer, Integer> newPorts;
    private final ServerSocket listener;

    RedisPortRewriter(InetSocketAddress server, Map<Integer, Integer> newPorts) {
        this.server = server;
        this.newPorts = newPorts;
        try {
            listener = new ServerSocket(0, 128, server.getAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        THREADS.execute(this::accept);
    }

    static String rewrite(String reply, Map<Integer, Integer> newPorts) {
        return PORT.matcher(reply).replaceAll(match -> {
            Integer port = newPorts.get(Integer.parseInt(match.group(2)));
            return port == null ? "$0" : Matcher.quoteReplacement(match.group(1) + port);
        });
    }

    InetSocketAddress address() {
        return new InetSocketAddress(listener.getInetAddress(), listener.getLocalPort());
    }

    @Override
    public void close() {
        try {
            listener.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                THREADS.execute(() -> serve(client));
            }
        } catch (IOException _) {
            // The listener was closed.
        }
    }

    private void serve(Socket client) {
        try (client;
                Socket upstream = new Socket(server.getAddress(), server.getPort())) {
            THREADS.execute(() -> forward(client, upstream, request -> request));
            forward(upstream, client, reply -> rewrite(reply, newPorts));
        } catch (IOException _) {
            // The client sees its connection close.
        }
    }

    /** Redis writes a reply of a few kilobytes at once, so on loopback no address is split between two reads. */
    private static void forward(Socket from, Socket to, UnaryOperator<String> transform) {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[BUFFER_BYTES];
            for (int byteCount; (byteCount = from.getInputStream().read(buffer)) >= 0; ) {
                String text = transform.apply(new String(buffer, 0, byteCount, ISO_8859_1));
                to.getOutputStream().write(text.getBytes(ISO_8859_1));
            }
        } catch (IOException _) {
            // Both ends see their connection close.
        }
    }
}
