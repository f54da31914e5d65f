package dev.holdfast.zookeeper.internal;

import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreFactory;
import dev.holdfast.spi.StoreUrl;
import dev.holdfast.zookeeper.internal.layout.AclPolicy;
import dev.holdfast.zookeeper.internal.layout.CuratorAclPolicy;
import dev.holdfast.zookeeper.internal.layout.RootAclPolicy;
import dev.holdfast.zookeeper.internal.layout.ZooKeeperLayout;
import dev.holdfast.zookeeper.internal.session.OwnedCurator;
import dev.holdfast.zookeeper.internal.session.SessionManager;
import org.apache.curator.framework.CuratorFramework;

/** Opens {@code zookeeper://[user:password@]host:port,host:port/root[?names=paths]}. */
public final class ZooKeeperProvider implements LockProvider {
    private static final String DEFAULT_ROOT = "/holdfast";

    @Override
    public boolean accepts(String url) {
        return url.startsWith("zookeeper:");
    }

    @Override
    public String urlForms() {
        return "zookeeper://";
    }

    @Override
    public LockStore open(String url, StoreContext context) {
        StoreUrl parts = StoreUrl.parse(url);
        parts.allowOnly("names");
        if (parts.user().isPresent() != parts.password().isPresent()) {
            throw new IllegalArgumentException(
                    "ZooKeeper needs a user and a password, or neither: write zookeeper://user:password@host:2181");
        }
        boolean namesArePaths = parseNamesOption(parts);
        String path = parts.path();
        String root = ZooKeeperLayout.resolveRoot(
                "", path.replace("/", "").isEmpty() && !namesArePaths ? DEFAULT_ROOT : path, namesArePaths);
        ZooKeeperLayout layout = new ZooKeeperLayout(root, context.namespace(), namesArePaths);
        AclPolicy aclPolicy = new RootAclPolicy(parts.user().isPresent());
        return new ZooKeeperStore(OwnedCurator.start(parts, context), true, layout, aclPolicy, context).open();
    }

    private static boolean parseNamesOption(StoreUrl url) {
        String names = url.option("names").orElse("encoded");
        if (!names.equalsIgnoreCase("paths") && !names.equalsIgnoreCase("encoded")) {
            throw new IllegalArgumentException("The option \"names\" must be encoded or paths");
        }
        return names.equalsIgnoreCase("paths");
    }

    /** Returns a factory of stores that use the application's client. */
    public static StoreFactory createFactory(CuratorFramework curator, String root) {
        return createFactory(curator, root, false);
    }

    /** Returns a factory of stores that use the application's client, and whose names may be paths. */
    public static StoreFactory createFactory(CuratorFramework curator, String root, boolean namesArePaths) {
        String fullRoot = ZooKeeperLayout.resolveRoot(curator.getNamespace(), root, namesArePaths);
        return context -> {
            SessionManager.requireStarted(curator);
            ZooKeeperLayout layout = new ZooKeeperLayout(fullRoot, context.namespace(), namesArePaths);
            return new ZooKeeperStore(curator, false, layout, new CuratorAclPolicy(curator), context).open();
        };
    }
}
