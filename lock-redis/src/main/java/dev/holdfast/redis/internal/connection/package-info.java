/**
 * A {@code NodePool} for each node. An owned pool is created from a URL, and an external one belongs to the
 * application's Jedis client.
 */
@NullMarked
package dev.holdfast.redis.internal.connection;

import org.jspecify.annotations.NullMarked;
