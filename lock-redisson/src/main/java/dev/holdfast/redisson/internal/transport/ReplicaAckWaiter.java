package dev.holdfast.redisson.internal.transport;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.redis.common.ConnectionPolicy;
import dev.holdfast.redis.common.QueueProtocol;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Waits for replicas to acknowledge the writes of one connection. {@code WAIT} blocks that connection, so at most one
 * is in flight, and all calls that arrive meanwhile share the next.
 */
final class ReplicaAckWaiter {
    private static final Duration REPLICA_COUNT_LIFETIME = Duration.ofSeconds(1);

    private final String server;
    private final SharedConnection<?> connection;
    private final ReplicaAckPolicy ackPolicy;
    private final StoreContext context;

    // Guarded by this object's monitor.
    private CompletableFuture<?> lastWait = completedFuture(null);
    private @Nullable CompletableFuture<Optional<StoreException>> queuedWait;

    // Used by one wait at a time.
    private CompletableFuture<Integer> onlineReplicaCount = completedFuture(0);
    private Deadline replicaCountExpiry = Deadline.in(Duration.ZERO);

    ReplicaAckWaiter(String server, SharedConnection<?> connection, ReplicaAckPolicy ackPolicy, StoreContext context) {
        this.server = server;
        this.connection = connection;
        this.ackPolicy = ackPolicy;
        this.context = context;
    }

    /** Counts the replicas in {@code INFO replication}, except those loading, which acknowledge nothing. */
    static int countOnlineReplicas(Object info) {
        return (int) QueueProtocol.decodeText(info)
                .lines()
                .filter(line -> line.contains(",state=online"))
                .count();
    }

    /** Completes with a failure if too few replicas acknowledge the writes that have completed so far. */
    @SuppressWarnings("FutureReturnValueIgnored") // That stage only starts the next.
    synchronized CompletableFuture<Optional<StoreException>> awaitAcks() {
        if (queuedWait != null) {
            return queuedWait;
        }
        CompletableFuture<Void> previousDone = new CompletableFuture<>();
        CompletableFuture<Optional<StoreException>> next = previousDone
                .thenCompose(now -> startQueuedWait())
                .exceptionally(failure -> Optional.of(RedissonErrors.toStoreException(failure, server, context)));
        CompletableFuture<?> previousWait = lastWait;
        lastWait = next;
        queuedWait = next;
        previousWait.thenRun(() -> previousDone.complete(null));
        return next;
    }

    private synchronized CompletableFuture<Optional<StoreException>> startQueuedWait() {
        queuedWait = null;
        // One store timeout must cover a WAIT before the call's script, another before its own, its own, and a
        // withdrawal.
        Duration timeout = context.timeout().dividedBy(4);
        int requiredAcks = ackPolicy.getRequiredAcks();
        if (requiredAcks > 0) {
            return sendWait(requiredAcks, timeout);
        }
        Duration nativeTimeout = Collections.min(
                List.of(timeout, ackPolicy.getNativeSyncTimeout().orElse(timeout)));
        if (replicaCountExpiry.hasPassed() || onlineReplicaCount.isCompletedExceptionally()) {
            replicaCountExpiry = Deadline.in(REPLICA_COUNT_LIFETIME);
            onlineReplicaCount = withFallbackIfDenied(
                    connection
                            .send(context.deadline(), "INFO", "replication")
                            .thenApply(ReplicaAckWaiter::countOnlineReplicas),
                    0);
        }
        return onlineReplicaCount.thenCompose(replicas -> replicas == 0
                ? completedFuture(Optional.empty())
                : withFallbackIfDenied(sendWait(1, nativeTimeout), Optional.empty()));
    }

    private CompletableFuture<Optional<StoreException>> sendWait(int requiredAcks, Duration timeout) {
        long timeoutMillis = Math.max(1, timeout.toMillis()); // WAIT treats 0 as no timeout.
        return connection
                .send(context.deadline(), "WAIT", requiredAcks, timeoutMillis)
                .thenApply(acks ->
                        ConnectionPolicy.checkReplicaAcks(server, (Long) acks, requiredAcks, timeoutMillis, ""));
    }

    /** Returns {@code fallback} if the command is unknown or denied, because native locks then skip the wait too. */
    private <T> CompletableFuture<T> withFallbackIfDenied(CompletableFuture<T> result, T fallback) {
        return result.exceptionallyCompose(failure ->
                RedissonErrors.toStoreException(failure, server, context).isTransient()
                        ? result
                        : completedFuture(fallback));
    }
}
