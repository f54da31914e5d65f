/** The connection to ZooKeeper: asynchronous requests, deadlines, heartbeats and failover. Not API. */
@NullMarked
package dev.holdfast.zookeeper.internal.session;

import org.jspecify.annotations.NullMarked;
