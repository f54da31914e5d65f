package dev.holdfast.zookeeper.internal.layout;

import java.util.List;
import org.apache.zookeeper.data.ACL;

/** Chooses the ACL of each new node, because ZooKeeper nodes do not inherit ACLs. */
public sealed interface AclPolicy permits RootAclPolicy, CuratorAclPolicy {

    /** Returns the ACL for the root, or for a node above it. */
    List<ACL> getRootAcl(String path);

    /** Returns the ACL for a node under the root. */
    List<ACL> getAcl(String path);

    /** Called with the root's ACL each time that it is read from the server. */
    default void onRootAclRead(List<ACL> acl) {}
}
