/**
 * The Redis backend. {@code RedisProvider} opens a {@code RedisStore}, whose operations are Lua scripts on the keys of
 * {@code RedisLayout}. {@code JedisTransport} sends each to the node that a {@code Topology} selects, and {@code
 * RedisSubscription} receives grants.
 */
@NullMarked
package dev.holdfast.redis.internal;

import org.jspecify.annotations.NullMarked;
