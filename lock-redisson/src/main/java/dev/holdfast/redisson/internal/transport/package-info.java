/**
 * Connections through Redisson. {@code RedissonTransport} reads the primaries from Redisson, and keeps a {@code
 * RedissonNode} for each. Only this package uses Redisson's internal classes, so review it on each Redisson upgrade.
 */
@NullMarked
package dev.holdfast.redisson.internal.transport;

import org.jspecify.annotations.NullMarked;
