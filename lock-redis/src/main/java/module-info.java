/** Locks on Redis and Valkey, through Jedis. */
module dev.holdfast.redis {
    requires transitive dev.holdfast;
    requires transitive redis.clients.jedis;
    requires dev.holdfast.redis.common;

    // Jedis is an automatic module, so it cannot ask for these itself.
    requires com.google.gson;
    requires org.apache.commons.pool2;
    requires org.slf4j;

    exports dev.holdfast.redis;

    provides dev.holdfast.spi.LockProvider with
            dev.holdfast.redis.internal.RedisProvider;
}
