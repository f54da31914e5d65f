package dev.holdfast.zookeeper.internal.queue;

import dev.holdfast.LockMode;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.zookeeper.internal.layout.ClaimData;
import dev.holdfast.zookeeper.internal.layout.Contender;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;

/** Grants or ends this client's waiting claims as their queues change, and keeps a watch on each one's blocker. */
public final class WaiterUpdater {
    private final StoreContext context;
    private final WatchRegistry watches;

    public WaiterUpdater(StoreContext context) {
        this.context = context;
        watches = new WatchRegistry(this::onBlockerChanged);
    }

    /**
     * Grants {@code node}, ends it, or watches its blocker. {@code queue} must have been listed after the node was
     * created.
     */
    CompletableFuture<ClaimNode> updateClaim(ClaimNode node, LockQueue queue) {
        OptionalInt index = queue.indexOf(node.contender);
        if (index.isEmpty()) {
            endClaim(node);
            return CompletableFuture.completedFuture(node);
        }
        Contender blocker = queue.findBlocker(index.getAsInt()).orElse(null);
        if (blocker == null) {
            return CompletableFuture.completedFuture(grantClaim(node));
        }
        if (node.claim.mode() == LockMode.EXCLUSIVE || !queue.mayHaveDowngraded(blocker)) {
            return CompletableFuture.completedFuture(watchBlocker(node, blocker));
        }
        return node.session.getData(node.pathOf(blocker), null).thenApply(head -> {
            boolean blocks = head.nodeExists()
                    && ClaimData.decode(blocker, head.getOrThrow().data()).mode() == LockMode.EXCLUSIVE;
            return blocks ? watchBlocker(node, blocker) : grantClaim(node);
        });
    }

    /** Returns the claim that a waiter is watching, unless its watch has fired or failed. */
    Optional<Contender> findWatchedBlocker(ClaimNode node) {
        return watches.findBlocker(node);
    }

    public void endClaim(ClaimNode node) {
        node.markGone();
        watches.unwatch(node);
    }

    private ClaimNode grantClaim(ClaimNode node) {
        node.markHeld();
        watches.unwatch(node);
        return node;
    }

    private ClaimNode watchBlocker(ClaimNode node, Contender blocker) {
        if (node.claim.mayWait()) {
            watches.watch(node, blocker);
        }
        return node;
    }

    /**
     * Lists the queue again, directly from the event thread. The blocker's deletion alone does not grant the lock: it
     * may have been a waiter that timed out, and an operator may have deleted this client's own node.
     */
    @SuppressWarnings(
            "FutureReturnValueIgnored") // After a failure, the engine's next poll does the same and reports it.
    private void onBlockerChanged(List<ClaimNode> nodes) {
        ClaimNode first = nodes.getFirst();
        first.session.getChildren(first.lockPath).thenAccept(listing -> {
            LockQueue queue = LockQueue.of(listing);
            nodes.forEach(node -> updateClaim(node, queue).thenAccept(this::notifyEngine));
        });
    }

    private void notifyEngine(ClaimNode node) {
        ClaimNode.State state = node.state();
        if (state == ClaimNode.State.HELD) {
            context.granted(node.claim.id(), node.token);
        } else if (state == ClaimNode.State.GONE) {
            context.renewNow(node.claim.id());
        }
    }
}
