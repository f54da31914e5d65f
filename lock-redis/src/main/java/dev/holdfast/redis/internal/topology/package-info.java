/** Finds the primary for each slot: at a single address, through Sentinel, or in a Cluster. */
@NullMarked
package dev.holdfast.redis.internal.topology;

import org.jspecify.annotations.NullMarked;
