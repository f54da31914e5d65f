package dev.holdfast.redisson;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.fixtures.RedisServer;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** An application's own Redisson clients, and the pairs of lock kinds that must exclude each other. */
final class RedissonFixtures {
    /** Shorter than the default lease, so that an expiry cannot pass for a release. */
    static final Duration TIMEOUT = Duration.ofSeconds(20);

    enum LockKind {
        PLAIN(LockClient::lock, RedissonClient::getLock),
        FAIR(LockClient::fairLock, RedissonClient::getFairLock),
        READ(
                (locks, name) -> locks.readWriteLock(name).readLock(),
                (redisson, name) -> redisson.getReadWriteLock(name).readLock()),
        WRITE(
                (locks, name) -> locks.readWriteLock(name).writeLock(),
                (redisson, name) -> redisson.getReadWriteLock(name).writeLock());

        @SuppressWarnings("ImmutableEnumChecker")
        private final BiFunction<LockClient, String, DistributedLock> holdfastFactory;

        @SuppressWarnings("ImmutableEnumChecker")
        private final BiFunction<RedissonClient, String, RLock> nativeFactory;

        LockKind(
                BiFunction<LockClient, String, DistributedLock> holdfastFactory,
                BiFunction<RedissonClient, String, RLock> nativeFactory) {
            this.holdfastFactory = holdfastFactory;
            this.nativeFactory = nativeFactory;
        }

        DistributedLock getLock(LockClient locks, String name) {
            return holdfastFactory.apply(locks, name);
        }

        RLock getLock(RedissonClient redisson, String name) {
            return nativeFactory.apply(redisson, name);
        }
    }

    private RedissonFixtures() {}

    /** Returns settings with Redisson's default codec, timeout and retries, and no server yet. */
    static Config newConfig() {
        return new Config().setThreads(2).setNettyThreads(2);
    }

    static Config newConfig(RedisServer server) {
        Config config = newConfig();
        config.useSingleServer().setAddress("redis://" + server.hostAndPort()).setConnectionMinimumIdleSize(1);
        return config;
    }

    static String toRedissonUrl(String redisUrl) {
        return redisUrl.replaceFirst("^redis", "redisson");
    }

    static String newName() {
        return "name-" + UUID.randomUUID();
    }

    /** Waits until the hold has outlived a whole lease from now, which only renewals can make it do. */
    static void assertValidForLease(Hold hold, Duration lease) {
        await().during(lease)
                .atMost(lease.plus(TIMEOUT))
                .failFast(() -> !hold.isValid())
                .until(hold::isValid);
    }

    static <T> T getResult(Future<T> future) throws Exception {
        return future.get(TIMEOUT.toSeconds(), SECONDS);
    }
}
