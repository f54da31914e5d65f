/** Marks as persistent nodes, and the deletion of expired marks. Not API. */
@NullMarked
package dev.holdfast.zookeeper.internal.marks;

import org.jspecify.annotations.NullMarked;
