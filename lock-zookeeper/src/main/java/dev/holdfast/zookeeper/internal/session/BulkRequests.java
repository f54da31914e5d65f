package dev.holdfast.zookeeper.internal.session;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;

/** Reads, creates and deletes many nodes of one {@link Session} with few {@code multi} requests. No method blocks. */
public final class BulkRequests {
    /** With the longest lock names, a request for this many nodes is well under the server's limit of 1 MiB. */
    private static final int NODES_PER_REQUEST = 100;

    private static final int OK = Code.OK.intValue();

    /** The replies to a bulk read, one for each path. */
    public record Replies<T>(Map<String, CompletableFuture<Reply<T>>> namesArePaths) {
        public CompletableFuture<Reply<T>> get(String path) {
            return Objects.requireNonNull(namesArePaths.get(path));
        }
    }

    private final Session session;

    BulkRequests(Session session) {
        this.session = session;
    }

    /** Splits {@code items} into lists that fit in one request each. */
    public static <T> List<List<T>> partition(List<T> items) {
        List<List<T>> chunks = new ArrayList<>();
        for (int from = 0; from < items.size(); from += NODES_PER_REQUEST) {
            chunks.add(items.subList(from, Math.min(items.size(), from + NODES_PER_REQUEST)));
        }
        return chunks;
    }

    /** Reads nodes that have little data each. Requires ZooKeeper 3.6. */
    public Replies<Session.NodeData> getData(Set<String> paths) {
        return read(paths, Op::getData, result -> {
            OpResult.GetDataResult node = (OpResult.GetDataResult) result;
            return Session.toNodeData(node.getData(), node.getStat());
        });
    }

    /** Lists nodes that have few children each. Requires ZooKeeper 3.6. */
    public Replies<List<String>> getChildren(Set<String> paths) {
        return read(paths, Op::getChildren, result -> ((OpResult.GetChildrenResult) result).getChildren());
    }

    private <T> Replies<T> read(Set<String> paths, Function<String, Op> toOp, Function<OpResult, T> toValue) {
        List<Session.PendingRequest<T>> allRequests =
                paths.stream().map(path -> session.new PendingRequest<T>(path)).toList();
        for (List<Session.PendingRequest<T>> requests : partition(allRequests)) {
            session.sendMulti(
                    requests.stream().map(request -> toOp.apply(request.path)).toList(), (code, _, _, results) -> {
                        for (int i = 0; i < requests.size(); i++) {
                            OpResult result = results == null ? new OpResult.ErrorResult(code) : results.get(i);
                            int resultCode = result instanceof OpResult.ErrorResult error ? error.getErr() : OK;
                            requests.get(i).onReply(resultCode, () -> toValue.apply(result));
                        }
                    });
        }
        return new Replies<>(
                allRequests.stream().collect(Collectors.toMap(request -> request.path, request -> request)));
    }

    /**
     * Creates nodes in one transaction. The list in the reply is empty if the server rejected the transaction.
     *
     * @param stampParent the node under which {@link ServerClock#createStampOps} obtains the transaction's zxid
     */
    public CompletableFuture<Reply<List<Session.CreatedNode>>> create(List<Op> creates, String stampParent) {
        List<Op> ops = new ArrayList<>(creates);
        ops.addAll(ServerClock.createStampOps(stampParent));
        return tryTransaction(
                stampParent,
                ops,
                List.of(),
                results -> results.subList(0, creates.size()).stream()
                        .map(result -> ZKPaths.getNodeFromPath(((OpResult.CreateResult) result).getPath()))
                        .map(name -> new Session.CreatedNode(
                                name, ServerClock.getStamp(results).getMzxid()))
                        .toList());
    }

    /** Deletes nodes in transactions, and one by one if a transaction is rejected. The replies are in path order. */
    public List<CompletableFuture<Reply<Boolean>>> delete(List<String> paths) {
        if (paths.size() == 1) {
            return List.of(session.delete(paths.getFirst()));
        }
        List<CompletableFuture<Reply<Boolean>>> replies = new ArrayList<>();
        for (List<String> chunk : partition(paths)) {
            List<Op> ops = chunk.stream()
                    .map(path -> Op.delete(path, Session.ANY_VERSION))
                    .toList();
            var committed = tryTransaction(chunk.getFirst(), ops, false, _ -> true);
            chunk.forEach(path -> replies.add(committed.thenCompose(reply -> reply.isOk() && !reply.getOrThrow()
                    ? session.delete(path)
                    : CompletableFuture.completedFuture(reply))));
        }
        return List.copyOf(replies);
    }

    /**
     * Sends a transaction. A rejection is a successful reply with {@code ifRejected}; a failure has an unknown
     * outcome.
     */
    private <T> CompletableFuture<Reply<T>> tryTransaction(
            String path, List<Op> ops, T ifRejected, Function<List<OpResult>, T> toValue) {
        Session.PendingRequest<T> request = session.new PendingRequest<>(path);
        session.sendMulti(
                ops,
                (code, _, _, results) -> request.onReply(
                        results == null ? code : OK, () -> code == OK ? toValue.apply(results) : ifRejected));
        return request;
    }
}
