/**
 * Locks on Redis and Valkey. A URL that starts with {@code redis} is all that most applications need; {@link
 * dev.holdfast.redis.RedisLocks} is for those that bring their own Jedis client.
 */
@NullMarked
package dev.holdfast.redis;

import org.jspecify.annotations.NullMarked;
