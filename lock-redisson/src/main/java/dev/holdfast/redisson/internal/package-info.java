/**
 * A leased queue in front of Redisson's own lock. {@code RedissonProvider} opens a {@code RedissonStore}, which runs
 * the scripts in the resource directory {@code lock-redisson} on the keys of {@code RedissonLayout}.
 */
@NullMarked
package dev.holdfast.redisson.internal;

import org.jspecify.annotations.NullMarked;
