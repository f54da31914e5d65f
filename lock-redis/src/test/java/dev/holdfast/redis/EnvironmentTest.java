package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static dev.holdfast.redis.LockSteps.enqueueWaiter;
import static dev.holdfast.redis.LockSteps.getLockKey;
import static dev.holdfast.redis.LockSteps.getResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.Gson;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redis.common.Script;
import dev.holdfast.redis.common.ServerErrors;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.pool2.ObjectPool;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.Logger;
import redis.clients.authentication.core.Token;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;

/** Unusual server settings, client settings, proxies and clocks. */
@Execution(ExecutionMode.CONCURRENT)
class EnvironmentTest {

    @Test
    @Tag("slow")
    void unusualServerAndPoolSettingsDoNotAffectLocks() throws InterruptedException {
        String serverArguments =
                "--timeout 1 --tcp-keepalive 1 --hz 1 --dynamic-hz no --databases 1 --appendfsync always"
                        + " --hash-max-ziplist-entries 0 --notify-keyspace-events KEA --lua-time-limit 1000"
                        + " --lazyfree-lazy-user-del yes --lazyfree-lazy-expire yes --lazyfree-lazy-server-del yes"
                        + " --replica-read-only no --replica-serve-stale-data no --io-threads 2 --proto-max-bulk-len 1mb"
                        + " --client-query-buffer-limit 1mb --acl-pubsub-default resetchannels --slowlog-log-slower-than 0"
                        + " --rename-command CONFIG hidden1 --rename-command SCRIPT hidden2 --rename-command KEYS hidden3"
                        + " --rename-command WAIT hidden4 --rename-command INFO hidden5";
        ConnectionPoolConfig pool = new ConnectionPoolConfig();
        pool.setMaxTotal(2);
        pool.setMaxIdle(0);
        pool.setLifo(false);
        pool.setTestOnBorrow(true);
        pool.setTestOnReturn(true);
        LockOptions options = LockOptions.defaults().withLease(Duration.ofSeconds(4));
        String name = "Ünï \uD83D\uDD12 {x}";
        try (RedisServer server = RedisServer.start(serverArguments.split(" "));
                RedisClient jedis = RedisClient.builder()
                        .hostAndPort(Ports.HOST, server.port())
                        .clientConfig(DefaultJedisClientConfig.builder()
                                .protocol(RedisProtocol.RESP3)
                                .socketTimeoutMillis(0)
                                .blockingSocketTimeoutMillis(5000)
                                .build())
                        .poolConfig(pool)
                        .build();
                LockClient byUrl = Locks.connect(server.url(), options);
                LockClient supplied = RedisLocks.connect(jedis, options);
                LockClient idle = Locks.connect(server.url(), options)) {
            Hold first = acquire(byUrl, name);
            CompletableFuture<Hold> second = enqueueWaiter(supplied, name);

            Thread.sleep(5000); // Past the lease, and long past the server's limit for idle connections.

            assertThat(first.isValid()).isTrue();
            assertThat(second).isNotDone();
            assertThat(idle.lock(name).tryAcquire()).isEmpty();
            first.close();
            assertThat(getResult(second).token()).isGreaterThan(first.token());
            assertThat(byUrl.lock(name).tryAcquire()).isEmpty();
            getResult(second).close();
            idle.lock(name).tryAcquire().orElseThrow().close();
            assertThat(byUrl.admin().list("", 10)).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED"})
    void adminOnlyClientWritesNothing(ClientType clientType) {
        try (RedisServer server = RedisServer.start();
                ClientType.Client client = clientType.connect(
                        server.address(), LockOptions.defaults().withAdminOnly(), 0)) {
            assertThat(client.locks().admin().list("", 10)).isEmpty();
            assertThat(client.locks().admin().inspect("a").holders()).isEmpty();
            assertThat(sendCommand(server, "INFO persistence")).contains("rdb_changes_since_last_save:0");
        }
    }

    @Test
    void renewSucceedsOnShardedServerBehindOneAddress() {
        try (RedisServer server = RedisCluster.startSingleNode();
                StoreHarness harness = new StoreHarness(server.url())) {
            List<Claim> claims = IntStream.range(0, 200)
                    .mapToObj(i -> harness.claim("{" + i + "}", State.HELD))
                    .toList();
            assertThat(harness.getStore().renew(claims))
                    .extracting(ClaimStatus::state)
                    .hasSize(200)
                    .containsOnly(State.HELD);
            assertThat(harness.getStore().list("", 1000)).hasSize(200);
        }
    }

    /** Moving what is stored five minutes ahead looks to the scripts as if the clock had stepped back. */
    @Test
    void backwardClockStepKeepsWaitersPollingAndTokensIncreasing() {
        long stepMicros = Duration.ofMinutes(5).toNanos() / 1000;
        try (RedisServer server = RedisServer.start();
                Jedis admin = new Jedis(Ports.HOST, server.port());
                StoreHarness harness = new StoreHarness(server.url())) {
            Claim holder = harness.claim("a", State.HELD);
            Claim waiter = harness.claim("a", State.WAITING);
            String key = getLockKey("", "a");
            String[] head = admin.hget(key, "head").split(" ", -1);
            for (int fieldIndex : new int[] {1, 3, 4}) {
                head[fieldIndex] = Long.toString(Long.parseLong(head[fieldIndex]) + stepMicros);
            }
            admin.hset(key, "head", String.join(" ", head));
            admin.set(key.replace("lock:a", "token"), head[3]);

            assertThat(harness.renew(waiter).askAgainIn().orElseThrow()).isGreaterThan(harness.lease());
            assertThat(harness.getStore().inspect("a").holders().get(0).age()).isZero();
            harness.release(holder);
            assertThat(harness.renew(waiter).token()).isGreaterThan(Long.parseLong(head[3]));
        }
    }

    /** Some proxies read a script before they pass it on, and refuse one whose commands they cannot see. */
    @Test
    void scriptsUseOnlyLiteralCommandNames() {
        Stream<Script> own = Stream.of("claim", "renew", "release", "downgrade")
                .map(name -> Script.load(RedisLocks.class, "/lock-redis/" + name + ".lua"));
        assertThat(Stream.concat(own, Stream.of(Script.INSPECT, Script.LAYOUT, Script.MARK)))
                .allSatisfy(script -> assertThat(script.source())
                        .contains("redis.call('")
                        .doesNotContainPattern("redis\\.p?call(?!\\('[A-Z]+'[,)])"));
    }

    @Test
    void layoutScriptRejectsServerOlderThan62() {
        // Before 6.2, scripts saw no version, and SET took GET for a syntax error.
        String legacyPrelude = "local redis = { call = redis.call, error_reply = redis.error_reply,"
                + " pcall = function() return { err = 'ERR syntax error' } end }\n";
        try (RedisServer server = RedisServer.start();
                Jedis jedis = new Jedis(Ports.HOST, server.port())) {
            assertThatThrownBy(() -> jedis.eval(legacyPrelude + Script.LAYOUT.source(), 1, "m", "1"))
                    .hasMessageContaining("Redis 6.2 or later")
                    .matches(error -> !ServerErrors.classify("Redis", String.valueOf(error.getMessage()))
                            .isTransient());
        }
    }

    @Test
    @Tag("slow")
    void connectSucceedsWhenClassLoadingExceedsStoreTimeout() throws Exception {
        URL[] jars = Stream.of(
                        Locks.class,
                        RedisLocks.class,
                        Script.class,
                        Jedis.class,
                        ObjectPool.class,
                        Logger.class,
                        Gson.class,
                        Token.class)
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                .toArray(URL[]::new);
        Thread thread = Thread.currentThread();
        ClassLoader originalLoader = thread.getContextClassLoader();
        try (RedisServer server = RedisServer.start();
                URLClassLoader slow = new URLClassLoader(jars, ClassLoader.getPlatformClassLoader()) {
                    @Override
                    protected Class<?> findClass(String name) throws ClassNotFoundException {
                        LockSupport.parkNanos(Duration.ofMillis(40).toNanos());
                        return super.findClass(name);
                    }
                }) {
            thread.setContextClassLoader(slow);
            try (AutoCloseable locks = (AutoCloseable) slow.loadClass(Locks.class.getName())
                    .getMethod("connect", String.class)
                    .invoke(null, server.url() + "?store-timeout=500ms&connect-timeout=2m")) {
                thread.setContextClassLoader(originalLoader);
                assertThat(sendCommand(server, "GET holdfast::layout")).containsExactly("1");
                waitUntil(() -> sendCommand(server, "PUBSUB CHANNELS").size() == 1);
            }
        } finally {
            thread.setContextClassLoader(originalLoader);
        }
    }
}
