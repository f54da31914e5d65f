package dev.holdfast.zookeeper.internal.session;

import dev.holdfast.spi.StoreException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.AsyncCallback.MultiCallback;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * The asynchronous requests of one ZooKeeper session. No method blocks and none retries, which is why it bypasses
 * Curator's builders: they would send a create twice. The server executes a session's requests in the order sent, so
 * callers can pipeline them.
 *
 * <p>Futures never fail: an error is a {@link Reply} with its code. They complete on ZooKeeper's event thread, so
 * dependent stages must not block.
 */
public final class Session {
    static final int ANY_VERSION = -1;
    static final byte[] NO_DATA = {};

    /** ZooKeeper's client queues requests without limit, so new claims are rejected at this many pending requests. */
    private static final int MAX_PENDING_REQUESTS = 100_000;

    /** A node as it was read. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    public record NodeData(byte[] data, Stat stat) {}

    /** A new node: the last part of its path, and the id of the transaction that made it. */
    public record CreatedNode(String name, long zxid) {}

    final Heartbeat heartbeat = new Heartbeat(this);
    public final BulkRequests bulk = new BulkRequests(this);

    private final ZooKeeper handle;
    private final String servers;
    private final AtomicLong requestCount = new AtomicLong();
    private final AtomicLong replyCount = new AtomicLong();
    private volatile @Nullable Thread eventThread;

    public Session(ZooKeeper handle, String servers) {
        this.handle = handle;
        this.servers = servers;
    }

    boolean usesHandle(ZooKeeper other) {
        return handle.equals(other);
    }

    boolean isAlive() {
        return handle.getState().isAlive();
    }

    public boolean isConnected() {
        return handle.getState().isConnected();
    }

    long getReplyCount() {
        return replyCount.get();
    }

    long getPendingCount() {
        return -replyCount.get() + requestCount.get();
    }

    /** Returns true if the event thread is running a watcher or callback. ZooKeeper has no API for this. */
    boolean isInCallback() {
        Thread thread = eventThread;
        return thread != null
                && Stream.of(thread.getStackTrace())
                        .anyMatch(frame -> frame.getMethodName().equals("processEvent"));
    }

    /** Drops the connection and keeps the session. ZooKeeper's client then goes to the next server in its list. */
    @SuppressWarnings("FutureReturnValueIgnored") // The sync only wakes the send thread.
    void reconnect() {
        try {
            // ZooKeeper has no other API for this, and its own updateServerList closes the socket in the same way.
            handle.getTestable().closeSocket();
        } catch (IOException e) {
            throw StoreException.transientFailure("Cannot disconnect from the unresponsive ZooKeeper at " + servers, e);
        }
        sync("/");
    }

    /** Throws if too many requests are pending, or if the caller is the event thread, which would deadlock. */
    public void requireCanAwaitReply() {
        if (getPendingCount() >= MAX_PENDING_REQUESTS) {
            throw StoreException.notSent(
                    "ZooKeeper at " + servers + " has " + MAX_PENDING_REQUESTS
                            + " pending requests, which is the limit",
                    null);
        }
        if (Thread.currentThread().equals(eventThread)) {
            throw StoreException.permanentFailure(
                    "A lock cannot be awaited on ZooKeeper's event thread, as in a watcher or a"
                            + " background callback. Use acquireAsync, or another thread",
                    null);
        }
    }

    public boolean ownsNode(Stat node) {
        return node.getEphemeralOwner() == handle.getSessionId();
    }

    /** Returns the negotiated session timeout, or throws if the session has expired. */
    public Duration getTimeout() {
        int millis = handle.getSessionTimeout();
        if (millis <= 0) {
            throw new Reply<>(servers, "/", Code.SESSIONEXPIRED, null).toException();
        }
        return Duration.ofMillis(millis);
    }

    /** Returns the negotiated session timeout, or 0 while there is no session. */
    public long getTimeoutNanos() {
        return TimeUnit.MILLISECONDS.toNanos(handle.getSessionTimeout());
    }

    /** Returns the size past which a reply makes this client drop its connection. */
    public int getMaxReplyBytes() {
        return handle.getClientConfig()
                .getInt(ZKClientConfig.JUTE_MAXBUFFER, ZKClientConfig.CLIENT_MAX_PACKET_LENGTH_DEFAULT);
    }

    public CompletableFuture<Reply<CreatedNode>> create(String path, byte[] data, List<ACL> acl, CreateMode mode) {
        PendingRequest<CreatedNode> request = new PendingRequest<>(path);
        handle.create(
                path,
                data,
                acl,
                mode,
                (code, _, _, created, stat) ->
                        request.onReply(code, () -> new CreatedNode(ZKPaths.getNodeFromPath(created), stat.getCzxid())),
                null);
        return request;
    }

    /**
     * Creates a container with a temporary child, because the server never removes a container that has had no child.
     */
    public CompletableFuture<Reply<Boolean>> createContainer(String path, List<ACL> acl) {
        String child = path + "/-";
        return multi(
                path,
                List.of(
                        Op.create(path, NO_DATA, acl, CreateMode.CONTAINER),
                        Op.create(child, NO_DATA, acl, CreateMode.PERSISTENT),
                        Op.delete(child, ANY_VERSION)));
    }

    /** Reads the list of the ensemble's members, which is empty on a server that runs alone. */
    public CompletableFuture<Reply<byte[]>> getEnsembleConfig() {
        PendingRequest<byte[]> request = new PendingRequest<>(ZooDefs.CONFIG_NODE);
        handle.getConfig(
                false, (code, _, _, data, _) -> request.onReply(code, () -> data == null ? NO_DATA : data), null);
        return request;
    }

    /**
     * Checks for a node through the leader and a quorum. Either result proves that the session is alive, and makes
     * later reads up to date. A plain read proves neither, because a partitioned follower still answers it.
     */
    public CompletableFuture<Reply<Boolean>> checkWithLeader(String path) {
        return multi(path, List.of(Op.check(path, ANY_VERSION)));
    }

    /** Sends a transaction. If the server rejects it, the reply has the code of the step that failed. */
    public CompletableFuture<Reply<Boolean>> multi(String path, List<Op> ops) {
        PendingRequest<Boolean> request = new PendingRequest<>(path);
        handle.multi(ops, (code, _, _, _) -> request.onReply(code, () -> true), null);
        return request;
    }

    /** Sends a transaction or a batch of reads. {@code callback} must complete the caller's {@link PendingRequest}s. */
    void sendMulti(List<Op> ops, MultiCallback callback) {
        handle.multi(ops, callback, null);
    }

    /** Makes later reads see every write that the leader has accepted, without a write of its own. */
    public CompletableFuture<Reply<Boolean>> sync(String path) {
        PendingRequest<Boolean> request = new PendingRequest<>(path);
        handle.sync(path, (code, _, _) -> request.onReply(code, () -> true), null);
        return request;
    }

    public CompletableFuture<Reply<List<String>>> getChildren(String path) {
        PendingRequest<List<String>> request = new PendingRequest<>(path);
        handle.getChildren(path, false, (code, _, _, children) -> request.onReply(code, () -> children), null);
        return request;
    }

    public CompletableFuture<Reply<Stat>> getStat(String path) {
        PendingRequest<Stat> request = new PendingRequest<>(path);
        handle.exists(path, false, (code, _, _, stat) -> request.onReply(code, () -> stat), null);
        return request;
    }

    /** Reads a node. The watcher, if any, is set only if the node is there. */
    public CompletableFuture<Reply<NodeData>> getData(String path, @Nullable Watcher watcher) {
        PendingRequest<NodeData> request = new PendingRequest<>(path);
        handle.getData(
                path, watcher, (code, _, _, data, stat) -> request.onReply(code, () -> toNodeData(data, stat)), null);
        return request;
    }

    static NodeData toNodeData(byte @Nullable [] data, Stat stat) {
        return new NodeData(data == null ? NO_DATA : data, stat);
    }

    public CompletableFuture<Reply<List<ACL>>> getAcl(String path) {
        PendingRequest<List<ACL>> request = new PendingRequest<>(path);
        handle.getACL(path, null, (code, _, _, acl, _) -> request.onReply(code, () -> acl), null);
        return request;
    }

    public CompletableFuture<Reply<Stat>> setData(String path, byte[] data) {
        return setData(path, data, ANY_VERSION);
    }

    CompletableFuture<Reply<Stat>> setData(String path, byte[] data, int version) {
        PendingRequest<Stat> request = new PendingRequest<>(path);
        handle.setData(path, data, version, (code, _, _, stat) -> request.onReply(code, () -> stat), null);
        return request;
    }

    public CompletableFuture<Reply<Boolean>> delete(String path) {
        PendingRequest<Boolean> request = new PendingRequest<>(path);
        handle.delete(path, ANY_VERSION, (code, _, _) -> request.onReply(code, () -> true), null);
        return request;
    }

    /**
     * Removes all of this session's data watches on {@code path}, because removing a single watcher leaves the watch
     * on the server. A failure needs no retry: the watch ends when its node is deleted.
     *
     * <p>{@code local} must be false. Otherwise the client removes the watch on a disconnect, reports that with an
     * event in state {@code Disconnected}, and drops the real disconnect event as a duplicate. Curator would then
     * never replace a session that the servers reject.
     */
    public void removeWatches(String path) {
        handle.removeAllWatches(path, Watcher.WatcherType.Data, false, (_, _, _) -> {}, null);
    }

    /** A request whose callback has not run yet. Each instance must be completed once, by {@link #onReply}. */
    final class PendingRequest<T> extends CompletableFuture<Reply<T>> {
        final String path;

        PendingRequest(String path) {
            this.path = path;
            requestCount.incrementAndGet();
        }

        void onReply(int resultCode, Supplier<T> value) {
            eventThread = Thread.currentThread();
            replyCount.incrementAndGet();
            Code code = Code.get(resultCode);
            complete(new Reply<>(servers, path, code, code == Code.OK ? value.get() : null));
        }
    }
}
