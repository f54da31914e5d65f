package dev.holdfast.tck.internal.fault;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * The implementation of {@code TcpRelay}, which documents each method.
 *
 * <p>Each direction of a connection has a reader thread and a writer thread, joined by a bounded queue. The reader stamps
 * each chunk with its due time. The writer applies the delay and the current {@link Fault}, so bytes and the end of the
 * stream keep their order under every fault. All are platform threads, so the relay needs no free carrier.
 */
public final class SocketRelay implements AutoCloseable {
    private static final int CONNECT_TIMEOUT_MILLIS = 10_000;
    private static final int CHUNK_BYTES = 16_384;
    private static final int CHUNKS_IN_FLIGHT = 1024;

    private enum Fault {
        NONE,
        CUT,
        REFUSE,
        DROP_REPLIES
    }

    /** A fault, and a latch that is released when the next fault replaces it. */
    private record Phase(Fault fault, CountDownLatch ended) {}

    /** Bytes in flight. An empty array marks the end of the stream. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or shared.
    private record Chunk(byte[] bytes, long dueNanos) {}

    private interface IoTask {
        void run() throws IOException, InterruptedException;
    }

    private final ServerSocket listener;
    private final Set<RelayedConnection> openConnections = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("tck-relay").factory());

    private volatile InetSocketAddress server;

    // Written under this.
    private volatile Phase phase = new Phase(Fault.NONE, new CountDownLatch(1));
    private volatile long delayNanos;

    private SocketRelay(InetSocketAddress server, ServerSocket listener) {
        this.server = server;
        this.listener = listener;
    }

    public static SocketRelay start(InetSocketAddress server) {
        try {
            SocketRelay relay = new SocketRelay(
                    new InetSocketAddress(server.getHostString(), server.getPort()),
                    new ServerSocket(0, 128, InetAddress.getByAddress(new byte[] {127, 0, 0, 1})));
            relay.threads.execute(relay::acceptConnections);
            return relay;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot listen on a loopback port", e);
        }
    }

    public InetSocketAddress address() {
        return new InetSocketAddress(listener.getInetAddress(), listener.getLocalPort());
    }

    public void cut() {
        setFault(Fault.CUT);
    }

    public void refuse() {
        setFault(Fault.REFUSE);
        reset();
    }

    public void dropReplies() {
        setFault(Fault.DROP_REPLIES);
    }

    public void heal() {
        setFault(Fault.NONE);
        openConnections.stream().filter(connection -> connection.lostBytes).forEach(RelayedConnection::reset);
    }

    public void reset() {
        openConnections.forEach(RelayedConnection::reset);
    }

    public void redirect(InetSocketAddress server) {
        this.server = new InetSocketAddress(server.getHostString(), server.getPort());
    }

    public void silenceOpenConnections() {
        openConnections.forEach(connection -> connection.silenced = true);
    }

    public void delay(Duration oneWay) {
        if (oneWay.isNegative()) {
            throw new IllegalArgumentException("oneWay must not be negative, but is " + oneWay);
        }
        delayNanos = oneWay.toNanos();
    }

    public int connections() {
        return openConnections.size();
    }

    @Override
    public void close() {
        closeQuietly(listener);
        refuse();
        threads.shutdownNow();
    }

    private synchronized void setFault(Fault fault) {
        Phase previous = phase;
        phase = new Phase(fault, new CountDownLatch(1));
        previous.ended.countDown();
    }

    private void awaitPartitionEnd() throws InterruptedException {
        for (Phase now = phase; now.fault == Fault.CUT; now = phase) {
            now.ended.await();
        }
    }

    private void acceptConnections() {
        try {
            while (true) {
                RelayedConnection connection = new RelayedConnection(listener.accept());
                // Added before the fault is read, so that refuse() cannot miss it.
                openConnections.add(connection);
                if (phase.fault == Fault.REFUSE) {
                    connection.reset();
                } else {
                    connection.start(connection::connect);
                }
            }
        } catch (IOException _) {
            closeQuietly(listener);
        }
    }

    private static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException _) {
            // The socket is unusable either way.
        }
    }

    /** A client's connection, paired with the relay's connection to the server. */
    private final class RelayedConnection {
        private final Socket client;
        private final Socket upstream = new Socket();
        private final AtomicInteger openDirections = new AtomicInteger(2);
        private volatile boolean lostBytes;
        private volatile boolean silenced;

        RelayedConnection(Socket client) {
            this.client = client;
        }

        void start(IoTask ioTask) {
            try {
                threads.execute(() -> {
                    try {
                        ioTask.run();
                    } catch (IOException | InterruptedException _) {
                        reset();
                    }
                });
            } catch (RejectedExecutionException _) {
                reset();
            }
        }

        void connect() throws IOException, InterruptedException {
            awaitPartitionEnd();
            upstream.connect(server, CONNECT_TIMEOUT_MILLIS);
            startForwarding(client, upstream, false);
            startForwarding(upstream, client, true);
        }

        /** Reads and writes on separate threads, so that the delays of pipelined requests do not add up. */
        private void startForwarding(Socket from, Socket to, boolean replies) throws IOException {
            to.setTcpNoDelay(true);
            BlockingQueue<Chunk> inFlight = new ArrayBlockingQueue<>(CHUNKS_IN_FLIGHT);
            start(() -> read(from, inFlight));
            start(() -> write(inFlight, to, replies));
        }

        private void read(Socket from, BlockingQueue<Chunk> inFlight) throws InterruptedException {
            byte[] buffer = new byte[CHUNK_BYTES];
            int length;
            do {
                try {
                    length = Math.max(0, from.getInputStream().read(buffer));
                } catch (IOException _) {
                    // A failed read is passed on as the end of the stream, so that a cut delays it like any byte.
                    length = 0;
                }
                inFlight.put(new Chunk(Arrays.copyOf(buffer, length), System.nanoTime() + delayNanos));
            } while (length > 0);
        }

        private void write(BlockingQueue<Chunk> inFlight, Socket to, boolean replies)
                throws IOException, InterruptedException {
            while (true) {
                Chunk chunk = inFlight.take();
                while (chunk.dueNanos - System.nanoTime() > 0 && !to.isClosed()) {
                    LockSupport.parkNanos(chunk.dueNanos - System.nanoTime());
                }
                awaitPartitionEnd();
                if (silenced) {
                    if (chunk.bytes.length == 0) {
                        endDirection();
                        return;
                    }
                    continue;
                }
                if (chunk.bytes.length == 0) {
                    forwardEndOfStream(to);
                    return;
                }
                if (replies && phase.fault == Fault.DROP_REPLIES) {
                    lostBytes = true;
                }
                if (!replies || !lostBytes) {
                    to.getOutputStream().write(chunk.bytes);
                } else if (phase.fault == Fault.NONE) {
                    reset();
                }
            }
        }

        private void forwardEndOfStream(Socket to) throws IOException {
            to.shutdownOutput();
            endDirection();
        }

        private void endDirection() {
            if (openDirections.decrementAndGet() == 0) {
                closeQuietly(client);
                closeQuietly(upstream);
                openConnections.remove(this);
            }
        }

        void reset() {
            abort(client);
            abort(upstream);
            openConnections.remove(this);
        }

        private static void abort(Socket socket) {
            try (socket) {
                socket.setSoLinger(true, 0);
            } catch (IOException _) {
                // It was closed already.
            }
        }
    }
}
