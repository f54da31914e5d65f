package dev.holdfast.redisson.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.redis.common.QueueProtocol;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.redisson.client.RedisClient;
import org.redisson.connection.SentinelConnectionManager;

/**
 * Detects that a majority of the sentinels is unreachable. They may then have promoted a replica without Redisson's
 * knowledge, while the old primary keeps renewing. Until they reply again, every replica must acknowledge each write,
 * which proves that none has been promoted. Losing only the sentinels, or only a replica, loses no hold.
 */
final class SentinelMonitor {
    private final SentinelConnectionManager manager;
    private final String primaryName;
    private final RedissonTransport transport;
    private final ReplicaAckPolicy ackPolicy;
    private final StoreContext context;

    /** The number of online replicas at the last check that reached a majority. */
    private volatile int replicaCount;

    // Guarded by this object's monitor.
    private CompletableFuture<Boolean> lastPoll = CompletableFuture.completedFuture(false);
    private long lastPollNanos = System.nanoTime();

    SentinelMonitor(
            SentinelConnectionManager manager,
            String primaryName,
            RedissonTransport transport,
            ReplicaAckPolicy ackPolicy,
            StoreContext context) {
        this.manager = manager;
        this.primaryName = primaryName;
        this.transport = transport;
        this.ackPolicy = ackPolicy;
        this.context = context;
    }

    /** Counts the replicas, and polls the sentinels. */
    void check(Deadline deadline) {
        // Count first: if the later poll reaches a majority, no partition can have lowered the count.
        CompletableFuture<Object> info =
                transport.getPrimary(0).getCommandChannel().connection().send(deadline, "INFO", "replication");
        Optional<Integer> online =
                RedissonErrors.tryGetResult(info, deadline.halfway()).map(ReplicaAckWaiter::countOnlineReplicas);
        if (RedissonErrors.tryGetResult(pollSince(System.nanoTime()), deadline).orElse(false)) {
            online.ifPresent(count -> replicaCount = count);
        }
    }

    /** Completes when {@code ackPolicy} reflects a poll after {@code sinceNanos}, if one could change it. */
    CompletableFuture<?> refreshPolicySince(long sinceNanos) {
        return ackPolicy.getRequiredAcks() >= replicaCount
                ? CompletableFuture.completedFuture(null)
                : pollSince(sinceNanos);
    }

    /** Completes with whether a majority replied in time. The renewals of one batch share a poll. */
    private synchronized CompletableFuture<Boolean> pollSince(long sinceNanos) {
        if (lastPollNanos - sinceNanos <= 0) {
            lastPollNanos = System.nanoTime();
            lastPoll = pollSentinels().thenApply(majorityReached -> {
                ackPolicy.setPartitionAcks(majorityReached ? 0 : replicaCount);
                return majorityReached;
            });
        }
        return lastPoll;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure counts as no reply.
    private CompletableFuture<Boolean> pollSentinels() {
        CompletableFuture<Boolean> majorityReached = new CompletableFuture<>();
        long timeoutMillis =
                Math.min(context.timeout().toMillis() / 4, context.lease().toMillis() / 10);
        manager.getServiceManager().newTimeout(timer -> majorityReached.complete(false), timeoutMillis, MILLISECONDS);
        AtomicInteger replyCount = new AtomicInteger();
        for (RedisClient sentinel : manager.getSentinels()) {
            if (!sentinel.isShutdown()) {
                transport
                        .getNode(sentinel)
                        .getCommandChannel()
                        .connection()
                        .send(context.deadline(), "SENTINEL", "MASTER", primaryName)
                        .thenAccept(reply -> {
                            if (2 * replyCount.incrementAndGet() > parseSentinelCount((List<?>) reply)) {
                                majorityReached.complete(true);
                            }
                        });
            }
        }
        return majorityReached;
    }

    private static int parseSentinelCount(List<?> reply) {
        List<String> fields = reply.stream().map(QueueProtocol::decodeText).toList();
        return 1 + Integer.parseInt(fields.get(fields.indexOf("num-other-sentinels") + 1));
    }
}
