package dev.holdfast.zookeeper.internal.layout;

import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;

/**
 * The policy for a URL: nodes copy the root's ACL. A new root is restricted to the URL's user, or open if it has
 * none.
 */
public final class RootAclPolicy implements AclPolicy {
    private final List<ACL> newRootAcl;
    private volatile List<ACL> inheritedAcl;

    public RootAclPolicy(boolean hasUser) {
        newRootAcl = hasUser ? ZooDefs.Ids.CREATOR_ALL_ACL : ZooDefs.Ids.OPEN_ACL_UNSAFE;
        inheritedAcl = newRootAcl;
    }

    @Override
    public List<ACL> getRootAcl(String path) {
        return newRootAcl;
    }

    @Override
    public List<ACL> getAcl(String path) {
        return inheritedAcl;
    }

    @Override
    public void onRootAclRead(List<ACL> acl) {
        // ZooKeeper calls contains(null) on the list, which an immutable list rejects.
        List<ACL> copy = new ArrayList<>(acl);
        if (copy.removeIf(RootAclPolicy::isMasked) && newRootAcl.equals(ZooDefs.Ids.CREATOR_ALL_ACL)) {
            copy.addAll(newRootAcl);
        }
        inheritedAcl = copy;
    }

    /** The server masks digests for a user without the admin permission. Such entries cannot be copied. */
    private static boolean isMasked(ACL entry) {
        return entry.getId().getScheme().equals("digest")
                && entry.getId().getId().endsWith(":x");
    }
}
