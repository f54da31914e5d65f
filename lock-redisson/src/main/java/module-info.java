/** Locks that exclude Redisson's own. */
module dev.holdfast.redisson {
    requires transitive dev.holdfast;
    requires transitive redisson;
    requires dev.holdfast.redis.common;
    requires io.netty.common;
    requires io.netty.handler;
    requires io.netty.transport;

    // Redisson is an automatic module, so it cannot ask for these itself.
    requires io.netty.resolver.dns;
    requires org.slf4j;
    requires org.yaml.snakeyaml;

    exports dev.holdfast.redisson;

    provides dev.holdfast.spi.LockProvider with
            dev.holdfast.redisson.internal.RedissonProvider;
}
