package dev.holdfast.zookeeper.internal.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.spi.StoreException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicLong;

/** This client's claim nodes by claim id, with a limit on the total size of their paths. Thread-safe. */
public final class ClaimNodeRegistry {
    /**
     * The server closes a session with one transaction that lists all its ephemeral nodes, and by default cannot read
     * back a transaction above 2 MiB from its log or from the leader. The remainder is for the application's own
     * nodes.
     */
    static final int MAX_PATH_BYTES = 1_500_000;

    private final ConcurrentMap<String, ClaimNode> byId = new ConcurrentHashMap<>();
    private final AtomicLong pathBytes = new AtomicLong();
    private volatile boolean closed;

    public Optional<ClaimNode> find(String id) {
        return Optional.ofNullable(byId.get(id));
    }

    public boolean hasNodes() {
        return !byId.isEmpty();
    }

    /** Returns true if no claim is registered or being created. */
    public boolean isEmpty() {
        return pathBytes.get() == 0;
    }

    /** Counts {@code path} against the limit before its create is sent. Pass the result to {@link #releaseBytes}. */
    long reserveBytes(String path) {
        long bytes = getSerializedBytes(path);
        if (pathBytes.getAndAdd(bytes) >= MAX_PATH_BYTES || closed) {
            releaseBytes(bytes);
            requireOpen();
            throw StoreException.permanentFailure(
                    "The paths of this client's claims have reached the limit of " + MAX_PATH_BYTES
                            + " bytes per ZooKeeper session. Release locks, use shorter names, or"
                            + " spread the locks over more clients",
                    null);
        }
        return bytes;
    }

    void releaseBytes(long bytes) {
        pathBytes.addAndGet(-bytes);
    }

    void add(ClaimNode node) {
        pathBytes.addAndGet(getSerializedBytes(node.path()));
        byId.put(node.claim.id(), node);
    }

    public void remove(ClaimNode node) {
        if (byId.remove(node.claim.id(), node)) {
            pathBytes.addAndGet(-getSerializedBytes(node.path()));
        }
    }

    /** Rejects further reservations, and returns the registered claims. */
    public List<ClaimNode> close() {
        closed = true;
        return List.copyOf(byId.values());
    }

    public boolean isClosed() {
        return closed;
    }

    public void requireOpen() {
        if (closed) {
            throw StoreException.permanentFailure("The client is closed", null);
        }
    }

    private static long getSerializedBytes(String path) {
        return (long) Integer.BYTES + path.getBytes(UTF_8).length;
    }
}
