/** The life cycle of claim nodes: creation, watches, renewal and cleanup. Not API. */
@NullMarked
package dev.holdfast.zookeeper.internal.queue;

import org.jspecify.annotations.NullMarked;
