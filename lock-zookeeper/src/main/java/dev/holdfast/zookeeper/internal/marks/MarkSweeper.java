package dev.holdfast.zookeeper.internal.marks;

import static dev.holdfast.spi.SharedLogger.LOGGER;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toSet;

import dev.holdfast.spi.Deadline;
import dev.holdfast.zookeeper.internal.layout.MarkData;
import dev.holdfast.zookeeper.internal.layout.ZooKeeperLayout;
import dev.holdfast.zookeeper.internal.session.BulkRequests;
import dev.holdfast.zookeeper.internal.session.Session;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.zookeeper.Op;

/**
 * Deletes the expired marks of all namespaces, because servers disable TTL nodes by default. Only a raise adds a
 * mark, so each raise starts an asynchronous sweep of one random bucket, at most once per
 * {@link #MIN_SWEEP_INTERVAL}.
 */
final class MarkSweeper {

    private static final Duration MIN_SWEEP_INTERVAL = Duration.ofSeconds(1);
    private static final int DELETES_PER_SWEEP = 500;

    /** 64 hex digits and a 4-byte length prefix. */
    private static final int BYTES_PER_NAME = 68;

    private final ZooKeeperLayout layout;
    private final AtomicBoolean warnedOfSize = new AtomicBoolean();

    // Guarded by this.
    private CompletableFuture<?> lastSweep = completedFuture(true);
    private Deadline nextSweepDeadline = Deadline.in(Duration.ZERO);

    MarkSweeper(ZooKeeperLayout layout) {
        this.layout = layout;
    }

    /** @param nowMillis a recent reading of the server's clock */
    synchronized void sweepIfDue(Session session, long nowMillis) {
        if (lastSweep.isDone() && nextSweepDeadline.hasPassed()) {
            nextSweepDeadline = Deadline.in(MIN_SWEEP_INTERVAL);
            lastSweep = session.getChildren(layout.marksPath())
                    .thenApply(buckets -> layout.marksPath() + "/" + pickRandom(buckets.getOrThrow()))
                    .thenCompose(bucket -> findExpired(session, bucket, nowMillis)
                            .thenCompose(ops -> ops.isEmpty() ? completedFuture(null) : session.multi(bucket, ops)))
                    .whenComplete((swept, failure) -> {
                        if (failure != null) {
                            LOGGER.log(Level.DEBUG, "Could not sweep the marks", failure);
                        }
                    });
        }
    }

    private static String pickRandom(List<String> names) {
        return names.get(ThreadLocalRandom.current().nextInt(names.size()));
    }

    /** Returns the transaction that deletes a bucket's expired marks. It fails after a concurrent raise or sweep. */
    CompletableFuture<List<Op>> findExpired(Session session, String bucket, long nowMillis) {
        return session.getStat(bucket).thenCompose(stat -> {
            // A listing above jute.maxbuffer would drop the connection, and could lose the session's holds.
            if (stat.getOrThrow().getNumChildren() > session.getMaxReplyBytes() / BYTES_PER_NAME * 9 / 10) {
                if (!warnedOfSize.getAndSet(true)) {
                    LOGGER.log(
                            Level.WARNING,
                            "The expired marks under " + bucket + " are not deleted, because it has too many"
                                    + " nodes to list: increase this client's jute.maxbuffer");
                }
                return completedFuture(List.of());
            }
            return session.getChildren(bucket).thenCompose(names -> {
                var nodes = session.bulk.getData(names.getOrThrow().stream()
                        .map(name -> bucket + "/" + name)
                        .collect(toSet()));
                return CompletableFuture.allOf(nodes.namesArePaths().values().toArray(CompletableFuture<?>[]::new))
                        .thenApply(
                                read -> buildDeleteOps(bucket, stat.getOrThrow().getVersion(), nodes, nowMillis));
            });
        });
    }

    private static List<Op> buildDeleteOps(
            String bucket, int version, BulkRequests.Replies<Session.NodeData> nodes, long nowMillis) {
        List<Op> ops = new ArrayList<>();
        nodes.namesArePaths().values().stream()
                .map(CompletableFuture::join)
                .filter(node -> node.isOk()
                        && MarkData.decode(node.getOrThrow().data())
                                .filter(mark -> mark.hasExpired(nowMillis))
                                .isPresent())
                .limit(DELETES_PER_SWEEP)
                .forEach(node ->
                        ops.add(Op.delete(node.path(), node.getOrThrow().stat().getVersion())));
        if (!ops.isEmpty()) {
            ops.add(Op.setData(bucket, new byte[0], version));
        }
        return ops;
    }
}
