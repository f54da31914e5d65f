/**
 * Locks on ZooKeeper. A {@code zookeeper://} URL needs nothing from this package, and {@link
 * dev.holdfast.zookeeper.ZooKeeperLocks} connects through an application's own Curator client.
 */
@NullMarked
package dev.holdfast.zookeeper;

import org.jspecify.annotations.NullMarked;
