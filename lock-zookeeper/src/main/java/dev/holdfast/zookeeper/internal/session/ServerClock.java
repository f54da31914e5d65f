package dev.holdfast.zookeeper.internal.session;

import java.util.List;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.Stat;

/**
 * Reads the clock that timestamps the nodes. That requires a write, so later reads in the session are also up to
 * date.
 */
public final class ServerClock {
    private ServerClock() {}

    /**
     * Reads the time from a temporary child of {@code parent}. The reply is NONODE if {@code parent} does not exist.
     *
     * @param fallbackPaths nodes to try an empty write on, if the user may not create that child; nodes with data are
     *     skipped
     */
    public static Reply<Long> readTimeMillis(SessionOperation operation, String parent, List<String> fallbackPaths) {
        Session.PendingRequest<Long> request = operation.session.new PendingRequest<>(parent);
        operation.session.sendMulti(
                createStampOps(parent),
                (code, _, _, results) ->
                        request.onReply(code, () -> getStamp(results).getMtime()));
        Reply<Long> time = operation.await(request);
        if (time.code() == Code.NOAUTH) {
            for (String path : fallbackPaths) {
                Reply<Stat> written = touchEmptyNode(operation, path);
                if (written.isOk()) {
                    return written.withValue(written.getOrThrow().getMtime());
                }
            }
        }
        return time;
    }

    /**
     * Returns operations that create, write and delete a child. In a transaction, only a write returns a
     * {@link Stat}.
     */
    static List<Op> createStampOps(String parent) {
        // The leading dot keeps the name apart from every encoded lock name.
        String child = ZKPaths.makePath(parent, ".now");
        return List.of(
                Op.create(child, Session.NO_DATA, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT),
                Op.setData(child, Session.NO_DATA, Session.ANY_VERSION),
                Op.delete(child, Session.ANY_VERSION));
    }

    /** Returns the time and zxid of a transaction that ended with {@link #createStampOps}. */
    static Stat getStamp(List<OpResult> results) {
        return ((OpResult.SetDataResult) results.get(results.size() - 2)).getStat();
    }

    private static Reply<Stat> touchEmptyNode(SessionOperation operation, String path) {
        while (true) {
            Reply<Stat> node = operation.await(operation.session.getStat(path));
            if (node.code() == Code.NOAUTH
                    || !node.nodeExists()
                    || node.getOrThrow().getDataLength() > 0) {
                return new Reply<>(node.servers(), path, Code.NOAUTH, null);
            }
            // The version check keeps this from erasing data that an application has just written.
            Reply<Stat> written = operation.await(operation.session.setData(
                    path, new byte[0], node.getOrThrow().getVersion()));
            if (written.code() != Code.BADVERSION) {
                return written;
            }
        }
    }
}
