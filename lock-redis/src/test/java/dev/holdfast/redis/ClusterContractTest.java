package dev.holdfast.redis;

import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.tck.CoordinationContract;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.StoreFixture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Isolated;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.RedisClusterClient;

@Isolated
@Tag("slow")
class ClusterContractTest extends LockContract {
    @AutoClose
    private static RedisCluster cluster;

    @AutoClose
    private static RedisClusterClient jedis;

    @BeforeAll
    static void start() {
        cluster = RedisCluster.start();
        jedis = newJedisClient(cluster);
    }

    static RedisClusterClient newJedisClient(RedisCluster cluster) {
        return RedisClusterClient.create(
                new HostAndPort(Ports.HOST, cluster.primaries().get(0).port()));
    }

    @Override
    protected StoreFixture fixture() {
        return new GroupFixture(cluster, jedis);
    }

    @Nested
    class Coordination extends CoordinationContract {
        @Override
        protected StoreFixture fixture() {
            return ClusterContractTest.this.fixture();
        }
    }
}
