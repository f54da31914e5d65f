package dev.holdfast.zookeeper.internal.queue;

import dev.holdfast.LockMode;
import dev.holdfast.zookeeper.internal.layout.ClaimData;
import dev.holdfast.zookeeper.internal.layout.Contender;
import dev.holdfast.zookeeper.internal.session.Session;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;

/**
 * Keeps a watch on each node that blocks a waiter of this client, and on no other. The server has one watch per
 * session and node, so waiters with the same blocker share it.
 *
 * <p>{@link #waitersByWatch} and {@link #watchByWaiter} are inverse maps, and no set in the first is empty. No
 * ZooKeeper request is sent while the monitor is held, because a closed session runs its callbacks on the calling
 * thread.
 */
final class WatchRegistry {
    private final Consumer<List<ClaimNode>> onBlockerChanged;

    // Guarded by this.
    private final Map<Watch, Set<ClaimNode>> waitersByWatch = new HashMap<>();
    private final Map<ClaimNode, Watch> watchByWaiter = new HashMap<>();

    /** @param onBlockerChanged receives the waiters of one blocker that was deleted or changed; must not block */
    WatchRegistry(Consumer<List<ClaimNode>> onBlockerChanged) {
        this.onBlockerChanged = onBlockerChanged;
    }

    void watch(ClaimNode node, Contender blocker) {
        Watch watch = new Watch(this, node.session, node.pathOf(blocker), blocker);
        Optional<Watch> unused;
        synchronized (this) {
            if (node.state() != ClaimNode.State.WAITING || watch.equals(watchByWaiter.get(node))) {
                return;
            }
            unused = detach(node);
            watchByWaiter.put(node, watch);
            waitersByWatch.computeIfAbsent(watch, key -> new HashSet<>()).add(node);
        }
        unused.ifPresent(Watch::remove);
        registerWatch(watch);
    }

    synchronized Optional<Contender> findBlocker(ClaimNode node) {
        return Optional.ofNullable(watchByWaiter.get(node)).map(Watch::blocker);
    }

    /** Stops watching for a claim that no longer waits. */
    void unwatch(ClaimNode node) {
        detach(node).ifPresent(Watch::remove);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A reply is never exceptional.
    private void registerWatch(Watch watch) {
        watch.session.getData(watch.path, watch).thenAccept(reply -> {
            if (reply.isMissing()) {
                onWatchFired(watch);
            } else if (!reply.isOk()) {
                // The engine's next renewal registers the watch again.
                removeWaiters(watch);
            } else if (!hasWaiters(watch)) {
                watch.remove();
            } else if (watch.blocker.mode()
                    != ClaimData.decode(watch.blocker, reply.getOrThrow().data())
                            .mode()) {
                // It was downgraded before the watch was set.
                notifyWaiters(getSharedWaiters(watch));
            }
        });
    }

    private void onWatchFired(Watch watch) {
        notifyWaiters(removeWaiters(watch));
    }

    private void notifyWaiters(List<ClaimNode> nodes) {
        if (!nodes.isEmpty()) {
            onBlockerChanged.accept(nodes);
        }
    }

    /** Removes a waiter from its watch, and returns that watch if no other waiter needs it. */
    private synchronized Optional<Watch> detach(ClaimNode node) {
        Watch watch = watchByWaiter.remove(node);
        if (watch == null) {
            return Optional.empty();
        }
        Set<ClaimNode> others = Objects.requireNonNull(waitersByWatch.get(watch));
        others.remove(node);
        if (!others.isEmpty()) {
            return Optional.empty();
        }
        waitersByWatch.remove(watch);
        return Optional.of(watch);
    }

    private synchronized List<ClaimNode> removeWaiters(Watch watch) {
        Set<ClaimNode> nodes = waitersByWatch.remove(watch);
        if (nodes == null) {
            return List.of();
        }
        nodes.forEach(watchByWaiter::remove);
        return List.copyOf(nodes);
    }

    private synchronized List<ClaimNode> getSharedWaiters(Watch watch) {
        return waitersByWatch.getOrDefault(watch, Set.of()).stream()
                .filter(node -> node.claim.mode() == LockMode.SHARED)
                .toList();
    }

    private synchronized boolean hasWaiters(Watch watch) {
        return waitersByWatch.containsKey(watch);
    }

    /** A record, so that ZooKeeper's client deduplicates repeated registrations by {@code equals}. */
    private record Watch(WatchRegistry owner, Session session, String path, Contender blocker) implements Watcher {

        @Override
        public void process(WatchedEvent event) {
            switch (event.getType()) {
                case NodeDeleted, NodeDataChanged -> owner.onWatchFired(this);
                case DataWatchRemoved -> {
                    // Another store on this session removed the watch, or its removal raced with a new waiter.
                    if (owner.hasWaiters(this)) {
                        owner.registerWatch(this);
                    }
                }
                default -> {
                    // A connection event. ZooKeeper's client restores its watches when it reconnects.
                }
            }
        }

        void remove() {
            session.removeWatches(path);
        }
    }
}
