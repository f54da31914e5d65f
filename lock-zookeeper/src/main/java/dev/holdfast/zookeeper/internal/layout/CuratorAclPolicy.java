package dev.holdfast.zookeeper.internal.layout;

import dev.holdfast.spi.StoreException;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.proto.CreateRequest;

/** Takes ACLs from the {@code ACLProvider} of the application's Curator. */
public final class CuratorAclPolicy implements AclPolicy {
    private final CuratorFramework curator;

    public CuratorAclPolicy(CuratorFramework curator) {
        // Paths already include the namespace, and a namespaced client would block to create its namespace node.
        this.curator = curator.usingNamespace(null);
    }

    @Override
    public List<ACL> getRootAcl(String path) {
        return getAcl(path);
    }

    /**
     * Curator has no accessor for its provider, so this builds a create operation, and reads its ACL without sending
     * it.
     */
    @Override
    public List<ACL> getAcl(String path) {
        try {
            Op create = curator.transactionOp().create().forPath(path).get();
            return ((CreateRequest) create.toRequestRecord()).getAcl();
        } catch (Exception e) {
            throw StoreException.permanentFailure(
                    "Cannot get an ACL from Curator's ACLProvider for " + path + ": " + e, e);
        }
    }
}
