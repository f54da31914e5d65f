package dev.holdfast.tck.broken;

import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreUrl;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/** A correct store whose every step needs a round trip over TCP, so that the relay's faults reach it. */
public class TcpStore extends ReferenceStore {
    private final Queue<Socket> idleSockets = new ConcurrentLinkedQueue<>();
    private int port;

    @Override
    void connect(String url) {
        super.connect(url);
        port = StoreUrl.parse(url).addresses(0).getFirst().getPort();
        roundTrip();
    }

    @Override
    <T> T atomically(Supplier<T> step) {
        roundTrip();
        return super.atomically(step);
    }

    @Override
    public void close() {
        for (Socket socket = idleSockets.poll(); socket != null; socket = idleSockets.poll()) {
            try {
                socket.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    int timeoutMillis() {
        return (int) context.timeout().toMillis();
    }

    StoreException translateFailure(IOException failure) {
        return StoreException.transientFailure("No response", failure);
    }

    private void roundTrip() {
        try {
            Socket pooled = idleSockets.poll();
            Socket socket = pooled != null ? pooled : new Socket(InetAddress.getLoopbackAddress(), port);
            try {
                socket.setSoTimeout(timeoutMillis());
                socket.getOutputStream().write(1);
                if (socket.getInputStream().read() < 0) {
                    throw new EOFException();
                }
            } catch (IOException e) {
                socket.close();
                throw e;
            }
            idleSockets.add(socket);
        } catch (IOException e) {
            throw translateFailure(e);
        }
    }
}
