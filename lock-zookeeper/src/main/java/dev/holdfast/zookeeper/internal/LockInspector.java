package dev.holdfast.zookeeper.internal;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.StoreException;
import dev.holdfast.zookeeper.internal.layout.ClaimData;
import dev.holdfast.zookeeper.internal.layout.Contender;
import dev.holdfast.zookeeper.internal.layout.PathSegments;
import dev.holdfast.zookeeper.internal.layout.ZooKeeperLayout;
import dev.holdfast.zookeeper.internal.queue.LockQueue;
import dev.holdfast.zookeeper.internal.session.BulkRequests;
import dev.holdfast.zookeeper.internal.session.Reply;
import dev.holdfast.zookeeper.internal.session.ServerClock;
import dev.holdfast.zookeeper.internal.session.Session;
import dev.holdfast.zookeeper.internal.session.SessionOperation;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.data.Stat;

/** Runs one {@code inspect} or {@code list} operation. A claim's age is the difference of two server timestamps. */
final class LockInspector {
    /** The server does not report a listing's size in advance, so it is estimated from the child count. */
    private static final int BYTES_PER_NAME = 64;

    private static final int LOCKS_PER_ROUND = 500;

    /** A longer queue is listed in a request of its own, so that a bulk reply stays small. */
    private static final int MAX_BULK_QUEUE_LENGTH = 16;

    private final ZooKeeperLayout layout;
    private final SessionOperation operation;
    private final Session session;

    LockInspector(ZooKeeperLayout layout, SessionOperation operation) {
        this.layout = layout;
        this.operation = operation;
        session = operation.session;
    }

    /**
     * Semaphores and jobs depend on the result, so this reads behind a quorum check. A deposed leader answers a
     * {@code sync}.
     */
    LockInfo inspect(String name) {
        String path = layout.lockPath(name);
        var leaderCheck = session.checkWithLeader(path);
        LockQueue queue = LockQueue.of(operation.await(session.getChildren(path)));
        operation.await(leaderCheck).requireOkOr(Code.NONODE);
        return describeLocks(Map.of(name, queue)).getFirst();
    }

    List<LockInfo> list(String prefix, int limit) {
        operation.await(session.sync(layout.root())).getOrThrow();
        Deque<String> names = new ArrayDeque<>(layout.namesArePaths() ? List.of("") : listNames(prefix));
        List<LockInfo> inUse = new ArrayList<>();
        // Idle lock nodes remain for a while, so the number to read before reaching limit is unknown.
        while (!names.isEmpty() && inUse.size() < limit) {
            List<String> round = new ArrayList<>();
            while (!names.isEmpty() && round.size() < LOCKS_PER_ROUND) {
                round.add(names.remove());
            }
            describeLocks(layout.namesArePaths() ? walkPaths(round, prefix, names) : readQueues(round)).stream()
                    .filter(lock -> !lock.holders().isEmpty())
                    .limit((long) limit - inUse.size())
                    .forEachOrdered(inUse::add);
        }
        return inUse;
    }

    private List<String> listNames(String prefix) {
        Reply<List<String>> listing =
                operation.await(listChildrenWithinLimit(layout.locksPath(), session.getStat(layout.locksPath())));
        return (listing.nodeExists() ? listing.getOrThrow() : List.<String>of())
                .stream()
                        .flatMap(segment -> PathSegments.decode(segment).stream())
                        .filter(name -> name.startsWith(prefix))
                        .sorted()
                        .toList();
    }

    /** Lists a node that may have any number of children, unless the reply would break the connection. */
    private CompletableFuture<Reply<List<String>>> listChildrenWithinLimit(
            String path, CompletableFuture<Reply<Stat>> stat) {
        return stat.thenCompose(node -> {
            int count = node.isOk() ? node.getOrThrow().getNumChildren() : 0;
            int maxCount = session.getMaxReplyBytes() / BYTES_PER_NAME;
            if (count > maxCount) {
                throw StoreException.permanentFailure(
                        "Cannot list the " + count + " nodes under " + path + ": this client's jute.maxbuffer has"
                                + " capacity for " + maxCount + ". Increase it, or inspect the locks by name",
                        null);
            }
            return session.getChildren(path);
        });
    }

    /** Returns the queues of those locks that are in use, by name. */
    private Map<String, LockQueue> readQueues(List<String> names) {
        var locks = session.bulk.getData(names.stream().map(layout::lockPath).collect(Collectors.toSet()));
        Set<String> shortQueues = new HashSet<>();
        Map<String, CompletableFuture<Reply<List<String>>>> listings = new HashMap<>();
        locks.namesArePaths().forEach((path, reply) -> {
            Reply<Session.NodeData> lock = operation.await(reply);
            int length = lock.nodeExists() ? lock.getOrThrow().stat().getNumChildren() : 0;
            if (length > MAX_BULK_QUEUE_LENGTH) {
                listings.put(path, session.getChildren(path));
            } else if (length > 0) {
                shortQueues.add(path);
            }
        });
        listings.putAll(session.bulk.getChildren(shortQueues).namesArePaths());
        Map<String, LockQueue> queues = new LinkedHashMap<>();
        for (String name : names) {
            var listing = listings.get(layout.lockPath(name));
            if (listing != null) {
                queues.put(name, LockQueue.of(operation.await(listing)));
            }
        }
        return queues;
    }

    /**
     * Reads one level of the tree when names are paths. Returns the queues at {@code paths}, and adds the children
     * that can match {@code prefix} to {@code pendingPaths}. Other programs share the tree, so this reads no data and
     * skips NOAUTH nodes.
     */
    private Map<String, LockQueue> walkPaths(List<String> paths, String prefix, Deque<String> pendingPaths) {
        // A name comes back with a leading slash, unless the prefix was typed without one.
        int nameOffset = prefix.isEmpty() || prefix.startsWith("/") ? 0 : 1;
        String absolutePrefix = "/".repeat(nameOffset) + prefix;
        var listings = paths.stream()
                .map(path -> ZKPaths.makePath(layout.root(), path))
                .map(path -> listChildrenWithinLimit(path, session.getStat(path)))
                .toList();
        Map<String, LockQueue> queues = new LinkedHashMap<>();
        for (int i = 0; i < paths.size(); i++) {
            String path = paths.get(i);
            Reply<List<String>> listing = operation.await(listings.get(i));
            if (listing.code() != Code.NOAUTH && listing.nodeExists()) {
                if (!path.isEmpty() && path.startsWith(absolutePrefix)) {
                    queues.put(path.substring(nameOffset), LockQueue.of(listing));
                }
                listing.getOrThrow().stream()
                        .map(child -> path + "/" + child)
                        .filter(child -> child.startsWith(absolutePrefix) || absolutePrefix.startsWith(child + "/"))
                        .filter(layout::isValidName)
                        .forEach(pendingPaths::add);
            }
        }
        return queues;
    }

    private List<LockInfo> describeLocks(Map<String, LockQueue> queues) {
        Set<String> holdfastPaths = new HashSet<>();
        Map<String, CompletableFuture<Reply<Session.NodeData>>> reads = new HashMap<>();
        queues.forEach((name, queue) -> queue.contenders().forEach(contender -> {
            String path = pathOf(name, contender);
            if (contender.isForeign()) {
                // A foreign node's data can have any size, which could overflow a bulk reply.
                reads.put(path, session.getData(path, null));
            } else {
                holdfastPaths.add(path);
            }
        }));
        reads.putAll(session.bulk.getData(holdfastPaths).namesArePaths());
        BulkRequests.Replies<Session.NodeData> nodes = new BulkRequests.Replies<>(reads);
        long nowMillis = readServerMillis(queues);
        List<LockInfo> locks = new ArrayList<>();
        queues.forEach((name, queue) -> {
            List<ClaimInfo> claims = new ArrayList<>();
            for (Contender contender : queue.contenders()) {
                Reply<Session.NodeData> node = operation.await(nodes.get(pathOf(name, contender)));
                if (node.nodeExists() && nowMillis > 0) {
                    ClaimData data =
                            ClaimData.decode(contender, node.getOrThrow().data());
                    Duration age = Duration.ofMillis(
                            nowMillis - node.getOrThrow().stat().getCtime());
                    claims.add(ClaimInfo.of(contender.id(), data.clientName(), data.mode(), age));
                }
            }
            locks.add(toLockInfo(name, claims));
        });
        return locks;
    }

    /** Returns the server's time, or 0 if none of these locks has a claim any more. */
    private long readServerMillis(Map<String, LockQueue> queues) {
        for (var lock : queues.entrySet()) {
            if (!lock.getValue().contenders().isEmpty()) {
                String path = layout.lockPath(lock.getKey());
                Reply<Long> time = ServerClock.readTimeMillis(operation, path, List.of(layout.clockPath(), path));
                if (time.nodeExists()) {
                    return time.getOrThrow();
                }
            }
        }
        return 0;
    }

    private String pathOf(String name, Contender contender) {
        return layout.lockPath(name) + "/" + contender.nodeName();
    }

    private static LockInfo toLockInfo(String name, List<ClaimInfo> queue) {
        int readerCount = (int) queue.stream()
                .takeWhile(claim -> claim.mode() == LockMode.SHARED)
                .count();
        int holderCount = Math.min(queue.size(), Math.max(1, readerCount));
        return LockInfo.of(name, queue.subList(0, holderCount), queue.subList(holderCount, queue.size()));
    }
}
