package dev.holdfast.zookeeper.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.spi.StoreException;
import dev.holdfast.zookeeper.internal.session.Reply;
import dev.holdfast.zookeeper.internal.session.Session;
import dev.holdfast.zookeeper.internal.session.SessionOperation;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;

/** Creates and validates the root and the other ancestors of lock nodes. */
public final class ParentNodes {
    private final ZooKeeperLayout layout;
    private final AclPolicy aclPolicy;

    public ParentNodes(ZooKeeperLayout layout, AclPolicy aclPolicy) {
        this.layout = layout;
        this.aclPolicy = aclPolicy;
    }

    /**
     * Returns whether the root exists, and throws if it has another layout version. It writes no version node: a root
     * without one has version 1, and the node would permanently block a Curator mutex on the root's path.
     */
    public boolean checkRoot(SessionOperation operation) {
        var aclFuture = operation.session.getAcl(layout.root());
        String path = layout.versionPath();
        // Uses a bulk read, as renewal does, so that a server older than 3.6 fails at connect and not during a hold.
        Reply<Session.NodeData> version =
                operation.await(operation.session.bulk.getData(Set.of(path)).get(path));
        if (!operation.await(aclFuture).nodeExists()) {
            return false;
        }
        aclPolicy.onRootAclRead(operation.await(aclFuture).getOrThrow());
        String storedVersion =
                version.nodeExists() ? new String(version.getOrThrow().data(), UTF_8) : ZooKeeperLayout.VERSION;
        if (!storedVersion.equals(ZooKeeperLayout.VERSION)) {
            throw StoreException.permanentFailure(
                    "The locks under " + layout.root() + " have "
                            + (storedVersion.matches("\\d{1,9}")
                                    ? "layout version " + storedVersion
                                    : "an unknown layout")
                            + ", but this client supports only version " + ZooKeeperLayout.VERSION
                            + ". Upgrade it, or use another root",
                    null);
        }
        return true;
    }

    /** Checks the root, and creates it if it is absent. */
    public void prepareRoot(SessionOperation operation) {
        while (!checkRoot(operation)) {
            createRecursively(operation, layout.root());
        }
    }

    /** Creates the missing ancestors of {@code lockPath}, and returns the containers that it created, deepest first. */
    public List<String> createParentsOf(SessionOperation operation, String lockPath) {
        prepareRoot(operation);
        String parent = getParent(lockPath);
        return isUnderRoot(parent) ? createRecursively(operation, parent) : List.of();
    }

    /** Tries {@code path} first and then its ancestors, because the user may have no permission on those that exist. */
    private List<String> createRecursively(SessionOperation operation, String path) {
        Session session = operation.session;
        List<String> createdAncestors = List.of();
        while (true) {
            Reply<?> created = isUnderRoot(path)
                    ? operation.await(session.createContainer(path, aclPolicy.getAcl(path)))
                    : operation.await(
                            session.create(path, new byte[0], aclPolicy.getRootAcl(path), CreateMode.PERSISTENT));
            if (!created.isMissing()) {
                created.requireOkOr(Code.NODEEXISTS);
                return created.isOk() && isUnderRoot(path) ? prepend(path, createdAncestors) : createdAncestors;
            }
            if (getParent(path).equals("/")) {
                throw StoreException.permanentFailure("The chroot in Curator's connect string does not exist", null);
            }
            createdAncestors = createRecursively(operation, getParent(path));
        }
    }

    /** @param path a lock's path, or an ancestor of one */
    private boolean isUnderRoot(String path) {
        return path.length() > layout.root().length();
    }

    public static String getParent(String path) {
        return ZKPaths.getPathAndNode(path).getPath();
    }

    public static List<String> prepend(String path, List<String> others) {
        return Stream.concat(Stream.of(path), others.stream()).distinct().toList();
    }
}
