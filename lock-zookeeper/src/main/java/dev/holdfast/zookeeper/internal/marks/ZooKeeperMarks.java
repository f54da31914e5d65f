package dev.holdfast.zookeeper.internal.marks;

import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreException;
import dev.holdfast.zookeeper.internal.layout.AclPolicy;
import dev.holdfast.zookeeper.internal.layout.MarkData;
import dev.holdfast.zookeeper.internal.layout.ParentNodes;
import dev.holdfast.zookeeper.internal.layout.ZooKeeperLayout;
import dev.holdfast.zookeeper.internal.session.Reply;
import dev.holdfast.zookeeper.internal.session.ServerClock;
import dev.holdfast.zookeeper.internal.session.Session;
import dev.holdfast.zookeeper.internal.session.SessionManager;
import dev.holdfast.zookeeper.internal.session.SessionOperation;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.Stat;

/**
 * Stores marks as persistent nodes, and raises them by compare-and-set. Each operation first reads the server's time.
 * That is a write, which passes through the leader and a quorum, so the reads that follow it are not stale.
 *
 * <p>A node that is deleted and recreated repeats its version numbers (the ABA problem). So {@link MarkSweeper}
 * increments the version of a mark's parent, its bucket, with each delete, and {@link #raise} checks both versions.
 */
public final class ZooKeeperMarks implements Marks {
    private final SessionManager sessions;
    private final ZooKeeperLayout layout;
    private final AclPolicy aclPolicy;
    private final ParentNodes parentNodes;
    private final MarkSweeper sweeper;

    public ZooKeeperMarks(
            SessionManager sessions, ZooKeeperLayout layout, AclPolicy aclPolicy, ParentNodes parentNodes) {
        this.sessions = sessions;
        this.layout = layout;
        this.aclPolicy = aclPolicy;
        this.parentNodes = parentNodes;
        sweeper = new MarkSweeper(layout);
    }

    @Override
    public Mark read(String key) {
        SessionOperation operation = beginOperation();
        long nowMillis = readServerMillis(operation);
        MarkData stored = decode(operation.await(operation.session.getData(layout.markPath(key), null)));
        return Mark.of(stored.getValueAt(nowMillis), Instant.ofEpochMilli(nowMillis));
    }

    @Override
    public Mark raise(String key, long value, Duration retention) {
        SessionOperation operation = beginOperation();
        Session session = operation.session;
        String path = layout.markPath(key);
        String bucketPath = ParentNodes.getParent(path);
        while (true) {
            // Read on each attempt, or a mark that has expired since the last one would keep its value.
            long nowMillis = readServerMillis(operation);
            var bucketFuture = session.getStat(bucketPath);
            Reply<Session.NodeData> node = operation.await(session.getData(path, null));
            Reply<Stat> bucket = operation.await(bucketFuture);
            if (!bucket.nodeExists()) {
                createBucket(operation, bucketPath);
                continue;
            }
            MarkData stored = decode(node);
            long previousValue = stored.getValueAt(nowMillis);
            byte[] raised = new MarkData(
                            Math.max(previousValue, value),
                            Math.max(stored.expiryMillis(), nowMillis + retention.toMillis()))
                    .encode(layout.markId(key));
            Op write = node.isOk()
                    ? Op.setData(path, raised, node.getOrThrow().stat().getVersion())
                    : Op.create(path, raised, aclPolicy.getAcl(path), CreateMode.PERSISTENT);
            Reply<Boolean> written = operation.await(session.multi(
                    path, List.of(Op.check(bucketPath, bucket.getOrThrow().getVersion()), write)));
            if (written.isOk()) {
                sweeper.sweepIfDue(session, nowMillis);
                return Mark.of(previousValue, Instant.ofEpochMilli(nowMillis));
            }
            if (!isWriteConflict(written.code())) {
                throw written.toException();
            }
        }
    }

    private static boolean isWriteConflict(Code code) {
        return code == Code.BADVERSION || code == Code.NODEEXISTS || code == Code.NONODE;
    }

    private SessionOperation beginOperation() {
        SessionOperation operation = sessions.beginOperation();
        operation.session.requireCanAwaitReply();
        return operation;
    }

    /** Reads the time under the marks' node or, before the first raise, under its nearest existing ancestor. */
    private long readServerMillis(SessionOperation operation) {
        List<String> fallbackPaths = List.of(layout.marksPath(), layout.clockPath(), layout.root());
        for (String parent = layout.marksPath(); ; parent = ParentNodes.getParent(parent)) {
            Reply<Long> time = ServerClock.readTimeMillis(operation, parent, fallbackPaths);
            if (!time.isMissing() || parent.equals("/")) {
                return time.getOrThrow();
            }
        }
    }

    private void createBucket(SessionOperation operation, String bucketPath) {
        parentNodes.prepareRoot(operation);
        // Checked first, because the user may have no create permission on the root if an operator created this node.
        if (!operation.await(operation.session.getStat(layout.marksPath())).nodeExists()) {
            createIfAbsent(operation, layout.marksPath());
        }
        createIfAbsent(operation, bucketPath);
    }

    private void createIfAbsent(SessionOperation operation, String path) {
        operation
                .await(operation.session.create(path, new byte[0], aclPolicy.getAcl(path), CreateMode.PERSISTENT))
                .requireOkOr(Code.NODEEXISTS);
    }

    private static MarkData decode(Reply<Session.NodeData> node) {
        return node.nodeExists()
                ? MarkData.decode(node.getOrThrow().data())
                        .orElseThrow(() -> StoreException.permanentFailure(
                                "The node " + node.path() + " has data that Holdfast did not write", null))
                : MarkData.NONE;
    }
}
