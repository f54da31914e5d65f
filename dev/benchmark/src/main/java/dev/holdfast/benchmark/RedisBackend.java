package dev.holdfast.benchmark;

import static dev.holdfast.benchmark.Implementation.formatAddress;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import dev.holdfast.benchmark.Implementation.Client;
import dev.holdfast.benchmark.Implementation.Mutex;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redisson.RedissonLocks;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RPermitExpirableSemaphore;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.params.SetParams;

/** Redis: Holdfast's two backends, Redisson, Spring Integration, and a minimal {@code SET NX PX} lock. */
final class RedisBackend implements Backend {
    private static final String RLOCK = "Redisson RLock";
    private static final String FAIR = "Redisson fair";
    private static final String SPRING = "Spring RedisLockRegistry";
    private static final String COMPARE_AND_DELETE =
            "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0";

    private final RedisServer server = RedisServer.start("--appendonly", "no");

    @Override
    public RedisServer getServer() {
        return server;
    }

    @Override
    public List<Implementation> getImplementations() {
        Implementation redisson =
                new Implementation(RLOCK, RedisBackend::connectRedisson).extendTo(Workload.ASYNC::equals);
        Predicate<Workload> holdfastWorkloads = workload -> workload == Workload.ASYNC || workload.isHighConcurrency();
        Predicate<Workload> exclusive = workload -> workload != Workload.READ_HEAVY;
        return List.of(
                new Implementation("lock-redis", address -> Client.of(connectHoldfast(address)), RLOCK, SPRING)
                        .extendTo(holdfastWorkloads),
                new Implementation("lock-redis fair", RedisBackend::connectHoldfastFair, FAIR).restrictTo(exclusive),
                new Implementation("lock-redisson", RedisBackend::connectHoldfastOnRedisson, RLOCK)
                        .extendTo(holdfastWorkloads),
                redisson,
                redisson.createControl(),
                new Implementation(FAIR, RedisBackend::connectRedissonFair).restrictTo(exclusive),
                new Implementation(SPRING, RedisBackend::connectSpring),
                new Implementation("SET NX PX", RedisBackend::connectSetNx, "lock-redis")
                        .restrictTo(Workload.SOLO::equals),
                createMigrating("shift", "shift:%d:%2$s?namespace=shifted"),
                createMigrating("bridge", "move:%d:%2$s?namespace=new&from-url=%2$s"),
                Implementation.forHoldfastSemaphore("lock-redis", address -> "redis://" + formatAddress(address)),
                Implementation.forHoldfastSemaphore("lock-redisson", address -> "redisson://" + formatAddress(address)),
                Implementation.forSemaphore(
                        "Redisson RPermitExpirableSemaphore", RedisBackend::connectRedissonSemaphore));
    }

    /** Both stores of the bridge are on this server, so its ratio shows the bridge's overhead. */
    private static Implementation createMigrating(String name, String url) {
        return new Implementation(
                        name,
                        address ->
                                Client.of(Locks.connect(url.formatted(1L << 45, "redis://" + formatAddress(address)))),
                        "lock-redis")
                .restrictTo(Set.of(Workload.SOLO, Workload.CROWD, Workload.HOT_1MS)::contains);
    }

    private static Client connectRedissonSemaphore(InetSocketAddress address) {
        RedissonClient redisson = createRedissonClient(address);
        return new Client(
                name -> {
                    RPermitExpirableSemaphore semaphore = redisson.getPermitExpirableSemaphore("redisson-" + name);
                    semaphore.trySetPermits(SemaphoreBenchmark.PERMIT_COUNT);
                    return Mutex.of(() -> {
                        String permit = semaphore.acquire(30, TimeUnit.SECONDS);
                        return () -> semaphore.release(permit);
                    });
                },
                redisson::shutdown);
    }

    private static LockClient connectHoldfast(InetSocketAddress address) {
        return Locks.connect("redis://" + formatAddress(address));
    }

    private static Client connectHoldfastFair(InetSocketAddress address) {
        LockClient locks = connectHoldfast(address);
        return new Client(name -> Mutex.of(locks.fairLock(name)), locks::close);
    }

    private static Client connectHoldfastOnRedisson(InetSocketAddress address) {
        RedissonClient redisson = createRedissonClient(address);
        Client locks = Client.of(RedissonLocks.connect(redisson));
        return new Client(locks.plain(), locks.read(), locks.write(), locks.async(), () -> {
            locks.close().run();
            redisson.shutdown();
        });
    }

    /**
     * Skips the replica check, because there is no replica, and uses one Netty thread per core, because more are
     * slower.
     */
    private static RedissonClient createRedissonClient(InetSocketAddress address) {
        int cores = Runtime.getRuntime().availableProcessors();
        Config config =
                new Config().setNettyThreads(cores).setUseScriptCache(true).setCheckLockSyncedSlaves(false);
        config.useSingleServer().setAddress("redis://" + formatAddress(address));
        return Redisson.create(config);
    }

    private static Client connectRedisson(InetSocketAddress address) {
        RedissonClient redisson = createRedissonClient(address);
        return new Client(
                name -> Mutex.of(redisson.getLock(name)),
                name -> Mutex.of(redisson.getReadWriteLock(name).readLock()),
                name -> Mutex.of(redisson.getReadWriteLock(name).writeLock()),
                name -> {
                    RLock lock = redisson.getLock(name);
                    // Each lock name has one user, so a constant thread id is sufficient.
                    return () -> lock.lockAsync(1).thenApply(locked -> () -> lock.unlockAsync(1));
                },
                redisson::shutdown);
    }

    private static Client connectRedissonFair(InetSocketAddress address) {
        RedissonClient redisson = createRedissonClient(address);
        return new Client(name -> Mutex.of(redisson.getFairLock(name)), redisson::shutdown);
    }

    private static Client connectSpring(InetSocketAddress address) {
        LettuceConnectionFactory connectionFactory =
                new LettuceConnectionFactory(address.getHostString(), address.getPort());
        connectionFactory.afterPropertiesSet();
        RedisLockRegistry registry = new RedisLockRegistry(connectionFactory, "spring");
        registry.setRedisLockType(RedisLockRegistry.RedisLockType.PUB_SUB_LOCK);
        return new Client(name -> Mutex.of(registry.obtain(name)), () -> {
            registry.destroy();
            connectionFactory.destroy();
        });
    }

    private static Client connectSetNx(InetSocketAddress address) {
        RedisClient jedis = RedisClient.create(address.getHostString(), address.getPort());
        String script = jedis.scriptLoad(COMPARE_AND_DELETE);
        String owner = UUID.randomUUID().toString();
        SetParams ifAbsent = SetParams.setParams().nx().px(30_000);
        return new Client(
                name -> new Mutex(
                        () -> Objects.requireNonNull(jedis.set(name, owner, ifAbsent), "The lock was busy"),
                        () -> jedis.evalsha(script, 1, name, owner)),
                jedis::close);
    }

    /** Uses {@code MONITOR}, because the server's counters include the commands that scripts call. */
    @Override
    public long countRequestsDuring(Implementation.Action action) throws Exception {
        try (Socket socket = new Socket(server.address().getHostString(), server.port())) {
            BufferedReader lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            socket.getOutputStream().write("MONITOR\r\n".getBytes(UTF_8));
            lines.readLine();
            FutureTask<Long> requestCount = new FutureTask<>(() -> lines.lines()
                    .takeWhile(line -> !line.endsWith("\"counted\""))
                    .filter(line -> !line.contains(" lua] "))
                    .count());
            new Thread(requestCount, "monitor").start();
            action.run();
            server.send("ECHO counted");
            return requestCount.get();
        }
    }
}
