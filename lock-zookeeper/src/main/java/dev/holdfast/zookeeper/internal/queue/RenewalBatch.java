package dev.holdfast.zookeeper.internal.queue;

import dev.holdfast.LockMode;
import dev.holdfast.zookeeper.internal.layout.ClaimData;
import dev.holdfast.zookeeper.internal.layout.Contender;
import dev.holdfast.zookeeper.internal.session.BulkRequests;
import dev.holdfast.zookeeper.internal.session.Session;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Refreshes the state of a batch of one session's claims. It reads, in bulk, each claim's node and each waiter's
 * watched blocker. It lists a lock's queue only for a waiter that has no watch, or whose blocker no longer blocks it.
 */
public final class RenewalBatch {
    private final Session session;
    private final WaiterUpdater waiters;
    private final Map<ClaimNode, Contender> blockers = new HashMap<>();
    private final BulkRequests.Replies<Session.NodeData> reads;
    private final Map<String, CompletableFuture<LockQueue>> queues = new ConcurrentHashMap<>();

    /** Sends the reads. */
    public RenewalBatch(Session session, WaiterUpdater waiters, List<ClaimNode> nodes) {
        this.session = session;
        this.waiters = waiters;
        Set<String> paths = new HashSet<>();
        for (ClaimNode node : nodes) {
            paths.add(node.path());
            // A foreign node's data can have any size, which could overflow a bulk reply.
            waiters.findWatchedBlocker(node)
                    .filter(blocker -> !blocker.isForeign())
                    .ifPresent(blocker -> {
                        blockers.put(node, blocker);
                        paths.add(node.pathOf(blocker));
                    });
        }
        reads = session.bulk.getData(paths);
    }

    /** Completes when the state of {@code node}, which must be in the batch, is up to date. */
    public CompletableFuture<ClaimNode> refresh(ClaimNode node) {
        return reads.get(node.path()).thenCompose(claimReply -> {
            if (!claimReply.nodeExists()
                    || !session.ownsNode(claimReply.getOrThrow().stat())) {
                waiters.endClaim(node);
            }
            return node.state() == ClaimNode.State.WAITING
                    ? refreshWaiter(node)
                    : CompletableFuture.completedFuture(node);
        });
    }

    private CompletableFuture<ClaimNode> refreshWaiter(ClaimNode node) {
        Contender blocker = blockers.get(node);
        if (blocker == null) {
            return refreshFromListing(node);
        }
        return reads.get(node.pathOf(blocker)).thenCompose(blockerReply -> {
            boolean blocks = blockerReply.nodeExists()
                    && (node.claim.mode() == LockMode.EXCLUSIVE
                            || ClaimData.decode(
                                                    blocker,
                                                    blockerReply.getOrThrow().data())
                                            .mode()
                                    == LockMode.EXCLUSIVE);
            return blocks ? CompletableFuture.completedFuture(node) : refreshFromListing(node);
        });
    }

    private CompletableFuture<ClaimNode> refreshFromListing(ClaimNode node) {
        return queues.computeIfAbsent(
                        node.lockPath, path -> session.getChildren(path).thenApply(LockQueue::of))
                .thenCompose(queue -> waiters.updateClaim(node, queue));
    }
}
