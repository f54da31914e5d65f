package dev.holdfast.redis;

import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisSentinels;
import dev.holdfast.tck.CoordinationContract;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.StoreFixture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Isolated;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.RedisSentinelClient;

@Isolated
@Tag("slow")
class SentinelContractTest extends LockContract {
    @AutoClose
    private static RedisSentinels group;

    @AutoClose
    private static RedisSentinelClient jedis;

    @BeforeAll
    static void start() {
        group = RedisSentinels.start();
        jedis = newJedisClient(group);
    }

    static RedisSentinelClient newJedisClient(RedisSentinels group) {
        return RedisSentinelClient.builder()
                .masterName(RedisSentinels.PRIMARY_NAME)
                .sentinels(group.sentinels().stream()
                        .map(sentinel -> new HostAndPort(Ports.HOST, sentinel.port()))
                        .collect(Collectors.toSet()))
                .build();
    }

    @Override
    protected StoreFixture fixture() {
        return new GroupFixture(group, jedis);
    }

    @Nested
    class Coordination extends CoordinationContract {
        @Override
        protected StoreFixture fixture() {
            return SentinelContractTest.this.fixture();
        }
    }
}
