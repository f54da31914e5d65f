package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static dev.holdfast.redis.LockSteps.enqueueWaiter;
import static dev.holdfast.redis.LockSteps.getResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Waits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.providers.ConnectionProvider;

class SuppliedClientTest {
    @AutoClose
    private final RedisServer server = RedisServer.start();

    @ParameterizedTest
    @ValueSource(strings = {"RESP2", "RESP3"})
    void sharesLocksWithUrlClientAndReturnsAllConnections(RedisProtocol protocol) {
        try (RedisClient jedis = newJedisClient(protocol);
                LockClient byUrl = Locks.connect(server.url() + "/2")) {
            try (LockClient supplied = RedisLocks.connect(jedis)) {
                Hold hold = acquire(byUrl, "a");
                CompletableFuture<Hold> waiter = enqueueWaiter(supplied, "a");
                hold.close();
                try (Hold next = getResult(waiter)) {
                    assertThat(byUrl.lock("a").tryAcquire()).isEmpty();
                    assertThat(supplied.admin().list("", 10)).hasSize(1);
                    assertThat(supplied.admin().check().warnings()).isEmpty();
                }
                assertThat(sendCommand(server, "PUBSUB CHANNELS")).hasSize(2);
            }
            waitUntil(() -> sendCommand(server, "PUBSUB CHANNELS").size() == 1);
            assertThat(jedis.getPool().getNumActive()).isZero();
            assertThat(jedis.get("holdfast::layout")).isEqualTo("1");
        }
    }

    @Test
    void holdersAndWaitersSurviveRestart() {
        try (RedisClient jedis = newJedisClient(RedisProtocol.RESP3);
                LockClient locks = RedisLocks.connect(jedis)) {
            Hold hold = acquire(locks, "a");
            CompletableFuture<Hold> waiter = enqueueWaiter(locks, "a");
            server.restart();
            hold.close();
            getResult(waiter).close();
            waitUntil(() -> sendCommand(server, "PUBSUB CHANNELS").size() == 1);
        }
    }

    @Test
    void connectValidatesAndAppliesReplicaCount() {
        try (RedisClient jedis = newJedisClient(RedisProtocol.RESP3)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> RedisLocks.connect(jedis, LockOptions.defaults(), -1))
                    .withMessageContaining("from 0 to 100");
            try (LockClient locks = RedisLocks.connect(jedis, LockOptions.defaults(), 1)) {
                assertThatExceptionOfType(LockUnavailableException.class)
                        .isThrownBy(() -> locks.lock("a").tryAcquire())
                        .withMessageContaining("0 of the 1 required replicas");
            }
        }
    }

    @Test
    void lockSucceedsWithPoolOfOneConnection() {
        try (RedisClient jedis = newJedisClient(RedisProtocol.RESP3)) {
            jedis.getPool().setMaxTotal(1);
            try (LockClient locks = RedisLocks.connect(jedis)) {
                Hold hold = locks.fairLock("a").tryAcquire().orElseThrow();
                CompletableFuture<Hold> waiter = enqueueWaiter(locks, "a");
                hold.close();
                getResult(waiter).close();
                assertThat(sendCommand(server, "PUBSUB CHANNELS")).hasSize(1);
            }
        }
    }

    @Test
    void timedOutCallsDoNotAccumulateInExhaustedPool() {
        try (RedisClient jedis = newJedisClient(RedisProtocol.RESP3)) {
            jedis.getPool().setMaxTotal(1);
            try (LockClient locks =
                    RedisLocks.connect(jedis, LockOptions.defaults().withStoreTimeout(Duration.ofSeconds(1)))) {
                try (Connection taken = jedis.getPool().getResource()) {
                    IntStream.range(0, 20)
                            .mapToObj(i -> locks.lock("n" + i).acquireAsync(Duration.ofSeconds(1)))
                            .toList()
                            .forEach(attempt -> assertThat(attempt).failsWithin(Waits.TIMEOUT));
                    assertThat(jedis.getPool().getNumWaiters()).isLessThanOrEqualTo(1);
                }
                acquire(locks, "a").close();
            }
        }
    }

    @Test
    void connectRejectsClientWithCustomConnectionProvider() {
        try (ConnectionPool pool = new ConnectionPool(
                        new HostAndPort(Ports.HOST, server.port()),
                        DefaultJedisClientConfig.builder().build());
                RedisClient jedis = RedisClient.builder()
                        .connectionProvider(new CustomProvider(pool))
                        .build()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> RedisLocks.connect(jedis))
                    .withMessageContaining("custom ConnectionProvider");
        }
    }

    private record CustomProvider(ConnectionPool pool) implements ConnectionProvider {
        @Override
        public Connection getConnection() {
            return pool.getResource();
        }

        @Override
        public Connection getConnection(CommandArguments command) {
            return getConnection();
        }

        @Override
        public void close() {}
    }

    private RedisClient newJedisClient(RedisProtocol protocol) {
        return RedisClient.builder()
                .hostAndPort(Ports.HOST, server.port())
                .clientConfig(DefaultJedisClientConfig.builder()
                        .protocol(protocol)
                        .database(2)
                        .build())
                .build();
    }
}
