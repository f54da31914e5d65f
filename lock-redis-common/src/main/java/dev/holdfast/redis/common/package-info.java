/**
 * The code that both Redis backends share: {@code QueueStore}, the queue's Lua scripts, URL parsing and reply decoding.
 * It is not an API for applications, and may change in any release.
 */
@NullMarked
package dev.holdfast.redis.common;

import org.jspecify.annotations.NullMarked;
