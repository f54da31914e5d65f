package dev.holdfast.zookeeper.internal.queue;

import dev.holdfast.spi.Backoff;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import dev.holdfast.zookeeper.internal.session.Reply;
import dev.holdfast.zookeeper.internal.session.Session;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Deletes orphans: the nodes of claims that failed, or that remained when the store closed. The engine eventually
 * stops retrying their release, but each node would block its lock for the life of the session.
 *
 * <p>An id is removed from {@link #claimIdsByLock} only after a listing behind a {@code sync} and the deletes of its
 * nodes have succeeded.
 */
public final class OrphanCleaner {
    /** Past this many locks with orphans, claims are refused. */
    static final int MAX_LOCKS = 10_000;

    private static final int LOCKS_PER_ROUND = 500;
    private static final Backoff RETRY_BACKOFF = Backoff.between(Duration.ofMillis(200), Duration.ofSeconds(1));

    /**
     * Each set is replaced and never mutated, so that {@code remove(key, value)} keeps ids that were added
     * concurrently.
     */
    private final Map<String, Set<String>> claimIdsByLock = new ConcurrentHashMap<>();

    // Confined to SessionManager's task.
    private CompletableFuture<?> round = CompletableFuture.completedFuture(true);
    private Deadline retryDeadline = Deadline.in(Duration.ZERO);
    private int failureCount;

    public boolean isEmpty() {
        return claimIdsByLock.isEmpty();
    }

    public void add(String lockPath, String id) {
        claimIdsByLock.merge(lockPath, Set.of(id), (old, added) -> {
            Set<String> ids = new HashSet<>(old);
            ids.addAll(added);
            return ids;
        });
    }

    /** Deletes the orphans of {@code lockPath} now, so that they do not make this client's next claim busy. */
    CompletableFuture<?> deleteOrphansOf(Session session, String lockPath) {
        Set<String> ids = claimIdsByLock.get(lockPath);
        if (ids == null && claimIdsByLock.size() >= MAX_LOCKS) {
            throw StoreException.notSent(
                    "Failed claims on " + MAX_LOCKS + " locks are awaiting deletion from ZooKeeper", null);
        }
        return ids == null ? CompletableFuture.completedFuture(true) : deleteAndForget(session, lockPath, ids);
    }

    /** Starts a round of deletes, unless one is in progress or the retry backoff has not passed. Does not block. */
    public void startRoundIfDue(Session session) {
        if (claimIdsByLock.isEmpty() || !round.isDone() || !retryDeadline.hasPassed() || !session.isConnected()) {
            return;
        }
        failureCount = round.isCompletedExceptionally() ? failureCount + 1 : 0;
        retryDeadline = Deadline.in(failureCount == 0 ? Duration.ZERO : RETRY_BACKOFF.after(failureCount));
        round = CompletableFuture.allOf(claimIdsByLock.entrySet().stream()
                .limit(LOCKS_PER_ROUND)
                .map(lock -> deleteAndForget(session, lock.getKey(), lock.getValue()))
                .toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<Boolean> deleteAndForget(Session session, String lockPath, Set<String> ids) {
        return deleteClaims(session, lockPath, ids).thenApply(found -> claimIdsByLock.remove(lockPath, ids));
    }

    /** Deletes the claims with {@code ids}, whichever client created them. The result is true if any existed. */
    public static CompletableFuture<Boolean> deleteClaims(Session session, String lockPath, Set<String> ids) {
        // The node may have been created through another server, so this one must catch up before the listing.
        return session.sync(lockPath)
                .thenCombine(session.getChildren(lockPath), (synced, listing) -> {
                    synced.getOrThrow();
                    return LockQueue.of(listing).contenders();
                })
                .thenCompose(queue -> anyTrue(queue.stream()
                        .filter(claim -> ids.contains(claim.id()))
                        .map(claim -> session.delete(lockPath + "/" + claim.nodeName())
                                .thenApply(Reply::nodeExists))
                        .toList()));
    }

    private static CompletableFuture<Boolean> anyTrue(List<CompletableFuture<Boolean>> deletes) {
        return deletes.stream()
                .reduce(CompletableFuture.completedFuture(false), (a, b) -> a.thenCombine(b, Boolean::logicalOr));
    }
}
