package dev.holdfast.redisson;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockOptions;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redisson.RedissonFixtures.LockKind;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.NameMapper;

/** Pins what the scripts assume of Redisson's keys and channels, and what they store beside them. */
class RedissonLayoutTest {
    @AutoClose
    private final RedisServer server = RedisServer.start();

    @AutoClose("shutdown")
    private final RedissonClient redisson = Redisson.create(RedissonFixtures.newConfig(server));

    private List<String> sendCommand(String command) {
        return RedisGroup.sendCommand(server, command);
    }

    private String formatOwner(long id) {
        return redisson.getId() + ":" + id;
    }

    @Test
    void nativeLocksUseExpectedHashes() throws Exception {
        for (LockKind kind : LockKind.values()) {
            RedissonFixtures.getResult(kind.getLock(redisson, kind.name()).lockAsync(7));
        }
        RedissonFixtures.getResult(LockKind.READ.getLock(redisson, "a{b}").lockAsync(7));

        assertThat(sendCommand("HGETALL PLAIN")).containsExactly(formatOwner(7), "1");
        assertThat(sendCommand("HGETALL FAIR")).containsExactly(formatOwner(7), "1");
        assertThat(sendCommand("HGETALL READ")).containsExactly("mode", "read", formatOwner(7), "1");
        assertThat(sendCommand("HGETALL WRITE")).containsExactly("mode", "write", formatOwner(7) + ":write", "1");
        assertThat(sendCommand("KEYS *rwlock_timeout*"))
                .containsExactlyInAnyOrder(
                        "{READ}:" + formatOwner(7) + ":rwlock_timeout:1",
                        "a{b}:" + formatOwner(7) + ":rwlock_timeout:1");
    }

    @Test
    void nativeWaitersUseExpectedChannels() {
        server.send("HSET stock mode write someone:write 1");
        server.send("EXPIRE stock 600");
        List<?> waiters = Stream.of(LockKind.values())
                .map(kind -> kind.getLock(redisson, "stock").lockAsync(7))
                .toList();
        waitUntil(
                TIMEOUT,
                () -> sendCommand("PUBSUB CHANNELS *").size() >= 2
                        && sendCommand("PUBSUB CHANNELS *:7").size() == 1);

        assertThat(waiters).hasSize(4);
        assertThat(sendCommand("PUBSUB CHANNELS *"))
                .isSubsetOf(
                        "redisson_lock__channel:{stock}",
                        "redisson_lock__channel:{stock}:" + formatOwner(7),
                        "redisson_rwlock:{stock}");
        assertThat(sendCommand("LRANGE redisson_lock_queue:{stock} 0 -1")).containsExactly(formatOwner(7));
    }

    @Test
    void keysMatchLayoutVersionOne() throws Exception {
        try (LockClient locks = RedissonLocks.connect(redisson);
                LockClient shop =
                        RedissonLocks.connect(redisson, LockOptions.defaults().withNamespace("a:{b}"));
                Hold writer = locks.lock("stock").acquire(TIMEOUT);
                Hold reader = shop.readWriteLock("stock").readLock().acquire(TIMEOUT)) {
            String writerId = locks.admin().inspect("stock").holders().get(0).id();
            String readerId = shop.admin().inspect("stock").holders().get(0).id();
            String hidden = "holdfast-redisson:a%3A%7Bb%7D:lock:stock";

            assertThat(sendCommand("HGETALL stock"))
                    .containsExactly("mode", "write", "holdfast:" + writerId + ":write", "1");
            assertThat(sendCommand("KEYS *"))
                    .containsExactlyInAnyOrder(
                            "stock",
                            "holdfast-redisson::layout",
                            "holdfast-redisson::{9465}:queue:stock",
                            "holdfast-redisson::{9465}:token",
                            hidden,
                            "{" + hidden + "}:holdfast:" + readerId + ":rwlock_timeout:1",
                            "holdfast-redisson:a%3A%7Bb%7D:layout",
                            "holdfast-redisson:a%3A%7Bb%7D:{10128}:queue:stock",
                            "holdfast-redisson:a%3A%7Bb%7D:{10128}:token");
        }
    }

    @Test
    void nameEqualToInternalKeyIsSeparateLock() throws Exception {
        try (LockClient locks = RedissonLocks.connect(redisson);
                LockClient shop =
                        RedissonLocks.connect(redisson, LockOptions.defaults().withNamespace("shop"));
                Hold hold = shop.lock("stock").acquire(TIMEOUT)) {
            for (String key : sendCommand("KEYS *")) {
                assertThat(locks.lock(key).tryAcquire())
                        .as(key)
                        .isPresent()
                        .get()
                        .satisfies(Hold::close);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @SuppressWarnings("deprecation") // Applications still set the mapper on the server configuration.
    void nameMapperAppliesToKeys(boolean onServerConfig) throws Exception {
        Config config = RedissonFixtures.newConfig(server);
        if (onServerConfig) {
            config.useSingleServer().setNameMapper(new PrefixMapper("{app}:"));
        } else {
            config.setNameMapper(new PrefixMapper("{app}:"));
        }
        RedissonClient mapped = Redisson.create(config);
        try (LockClient locks = RedissonLocks.connect(mapped);
                LockClient unmapped = RedissonLocks.connect(redisson);
                Hold hold = locks.lock("stock").acquire(TIMEOUT)) {
            assertThat(sendCommand("KEYS {app}*")).containsExactly("{app}:stock");
            assertThat(mapped.getLock("stock").tryLock()).isFalse();
            assertThat(locks.admin().list("", 10)).extracting(LockInfo::name).containsExactly("stock");
            assertThat(unmapped.admin().list("", 10)).isEmpty();
        } finally {
            mapped.shutdown();
        }
    }

    private record PrefixMapper(String prefix) implements NameMapper {
        @Override
        public String map(String name) {
            return prefix + name;
        }

        @Override
        public String unmap(String name) {
            return name.substring(prefix.length());
        }
    }
}
