package dev.holdfast.redis;

import static dev.holdfast.redis.LockSteps.getLockKey;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.tck.StoreFixture;
import redis.clients.jedis.UnifiedJedis;

/** The kit's hooks that are the same for a single server, Sentinel and Cluster. */
class RedisFixture implements StoreFixture {
    private final String url;
    private final UnifiedJedis jedis;

    RedisFixture(String url, UnifiedJedis jedis) {
        this.url = url;
        this.jedis = jedis;
    }

    @Override
    public String url() {
        return url;
    }

    @Override
    public String urlWithWrongPassword(String password) {
        return url.replaceFirst("://(.*@)?", "://nobody:" + password + "@");
    }

    @Override
    public LockClient connectWithSuppliedClient(LockOptions options) {
        return RedisLocks.connect(jedis, options);
    }

    @Override
    public void dropClaim(String namespace, String name) {
        assertThat(jedis.del(getLockKey(namespace, name))).isOne();
    }

    @Override
    public long countAfterCleanUp(String namespace) {
        return jedis.keys("holdfast:" + namespace + ":*").stream()
                .filter(key -> !key.matches("[^:]*:[^:]*:(layout|\\{\\d+}:token)"))
                .count();
    }
}
