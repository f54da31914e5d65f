/**
 * The ZooKeeper store and its provider. Not API. A claim is an ephemeral sequential node under its lock's node.
 *
 * <p>Dependencies point one way: this package uses {@code queue} and {@code marks}, which use {@code layout}, which
 * uses {@code session}.
 */
@NullMarked
package dev.holdfast.zookeeper.internal;

import org.jspecify.annotations.NullMarked;
