/** What the Redis and Redisson backends share. It has no API for applications. */
@SuppressWarnings("module") // Its readers are built after it.
module dev.holdfast.redis.common {
    requires transitive dev.holdfast;

    exports dev.holdfast.redis.common to
            dev.holdfast.redis,
            dev.holdfast.redisson;
}
