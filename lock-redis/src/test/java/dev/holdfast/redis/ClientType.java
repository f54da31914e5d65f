package dev.holdfast.redis;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.Waits;
import java.net.InetSocketAddress;
import java.net.URL;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;

/** The ways to connect to a single address. */
enum ClientType {
    URL,
    SUPPLIED,
    /** With no socket timeout, and no check of idle connections. */
    SUPPLIED_WITHOUT_TIMEOUTS;

    private static final int CONNECTIONS = 16;

    /** A lock client, and its supplied Jedis client if it has one. */
    record Client(LockClient locks, @Nullable RedisClient jedis) implements AutoCloseable {
        @Override
        public void close() {
            locks.close();
            if (jedis != null) {
                jedis.close();
            }
        }
    }

    /** Returns a client with several idle connections, as after a burst of calls. */
    Client connect(InetSocketAddress address, LockOptions options, int replicas) {
        if (this == URL) {
            String url = "redis://" + Ports.HOST + ":" + address.getPort() + "?replicas=" + replicas;
            LockClient locks = Locks.connect(url, options);
            Runnable call = () -> Awaitility.await()
                    .pollInSameThread()
                    .atMost(Waits.TIMEOUT)
                    .ignoreException(LockUnavailableException.class)
                    .until(() -> locks.admin().inspect("warm").holders().isEmpty());
            List<CompletableFuture<Void>> calls = IntStream.range(0, CONNECTIONS)
                    .mapToObj(i -> CompletableFuture.runAsync(call, task -> new Thread(task).start()))
                    .toList();
            calls.forEach(LockSteps::getResult);
            return new Client(locks, null);
        }
        ConnectionPoolConfig pool = new ConnectionPoolConfig();
        pool.setMaxTotal(CONNECTIONS);
        pool.setMaxIdle(CONNECTIONS);
        DefaultJedisClientConfig.Builder config = DefaultJedisClientConfig.builder();
        if (this == SUPPLIED_WITHOUT_TIMEOUTS) {
            config.socketTimeoutMillis(0);
            pool.setTestWhileIdle(false);
        }
        RedisClient jedis = RedisClient.builder()
                .hostAndPort(Ports.HOST, address.getPort())
                .clientConfig(config.build())
                .poolConfig(pool)
                .build();
        jedis.getPool().addObjects(CONNECTIONS);
        return new Client(RedisLocks.connect(jedis, options, replicas), jedis);
    }
}
