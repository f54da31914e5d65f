package dev.holdfast.zookeeper;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.zookeeper.internal.ZooKeeperProvider;
import org.apache.curator.framework.CuratorFramework;

/** Connects through a Curator client that the application owns. */
public final class ZooKeeperLocks {

    private ZooKeeperLocks() {}

    /** Connects with the default options, as {@link #connect(CuratorFramework, String, LockOptions)} describes. */
    public static LockClient connect(CuratorFramework curator, String root) {
        return connect(curator, root, LockOptions.defaults());
    }

    /**
     * Connects with the session, credentials and {@code ACLProvider} of {@code curator}. A crashed holder keeps its
     * locks for that session's timeout, not for the lease (rule 6.2). Closing the returned client leaves
     * {@code curator} open (rule 10.3).
     *
     * @param curator a started client
     * @param root the parent node of the locks, relative to Curator's namespace; created if absent
     * @throws IllegalArgumentException if {@code root} is not a valid path, or resolves to {@code /}
     * @throws dev.holdfast.LockUnavailableException if ZooKeeper is unreachable, or denies access
     */
    public static LockClient connect(CuratorFramework curator, String root, LockOptions options) {
        return Locks.connect(ZooKeeperProvider.createFactory(curator, root), options);
    }

    /** Connects with the default options, as {@link #connectByPath(CuratorFramework, LockOptions)} describes. */
    public static LockClient connectByPath(CuratorFramework curator) {
        return connectByPath(curator, LockOptions.defaults());
    }

    /**
     * Connects as {@link #connect(CuratorFramework, String, LockOptions)} does, but each lock's name is a path within
     * Curator's namespace. So {@code lock(path)} and {@code new InterProcessMutex(curator, path)} exclude each other.
     * Locking a name that is no legal path throws {@link dev.holdfast.LockUnavailableException}.
     *
     * @throws IllegalArgumentException if the options have a namespace, which a mutex would not see
     */
    public static LockClient connectByPath(CuratorFramework curator, LockOptions options) {
        return Locks.connect(ZooKeeperProvider.createFactory(curator, "/", true), options);
    }
}
