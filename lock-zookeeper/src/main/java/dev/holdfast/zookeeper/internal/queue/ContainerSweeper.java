package dev.holdfast.zookeeper.internal.queue;

import dev.holdfast.zookeeper.internal.session.Session;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * An LRU cache of lock paths. On eviction it deletes the container nodes that this client created for the lock,
 * because the server removes only 10,000 idle containers a minute, and new names can arrive faster. It never deletes
 * a node that another client created, which may be persistent and have data or an ACL of its own.
 */
public final class ContainerSweeper {
    static final int MAX_RECENT_LOCKS = 4096;

    /** The containers created for one claim, deepest first, in transaction {@code zxid} or earlier. */
    private record Containers(List<String> paths, long zxid) {
        static final Containers NONE = new Containers(List.of(), 0);
    }

    /** By the lock's path, least recently used first. Guarded by this. */
    private final Map<String, Containers> recent = new LinkedHashMap<>(16, 0.75f, true);

    /** Returns true if the lock's node probably exists. A wrong result costs one extra request. */
    synchronized boolean isRecent(String lockPath) {
        return recent.get(lockPath) != null;
    }

    void onClaimCreated(ClaimNode node) {
        recordUse(node, Containers.NONE);
    }

    /** Records the containers that were created for {@code node}, for deletion on eviction or close. */
    public void onClaimDeleted(ClaimNode node) {
        recordUse(node, new Containers(node.containers, node.token));
    }

    /** Deletes all recorded containers. The result completes when the deletes have been sent. */
    public CompletableFuture<?> close(Session session) {
        List<Containers> all;
        synchronized (this) {
            all = List.copyOf(recent.values());
            recent.clear();
        }
        return CompletableFuture.allOf(all.stream()
                .map(containers -> deleteContainers(session, containers))
                .toArray(CompletableFuture<?>[]::new));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The server removes a container whose delete fails.
    private void recordUse(ClaimNode node, Containers created) {
        Containers oldest;
        synchronized (this) {
            recent.merge(node.lockPath, created, (old, added) -> added.paths.isEmpty() ? old : added);
            if (recent.size() <= MAX_RECENT_LOCKS) {
                return;
            }
            var byAge = recent.values().iterator();
            oldest = byAge.next();
            byAge.remove();
        }
        deleteContainers(node.session, oldest);
    }

    /** Deletes each container unless its {@code czxid} shows that the path has since been recreated. */
    @SuppressWarnings("FutureReturnValueIgnored") // NOTEMPTY is expected for a container that is in use.
    private static CompletableFuture<?> deleteContainers(Session session, Containers created) {
        return CompletableFuture.allOf(created.paths.stream()
                .map(path -> session.getStat(path).thenAccept(node -> {
                    if (node.isOk() && node.getOrThrow().getCzxid() <= created.zxid) {
                        session.delete(path);
                    }
                }))
                .toArray(CompletableFuture<?>[]::new));
    }
}
