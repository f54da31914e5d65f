package dev.holdfast.redisson;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static dev.holdfast.redisson.RedissonFixtures.getResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.StoreReport;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A server that is full, flushed, restarted or misconfigured. */
class RecoveryTest {
    @AutoClose
    private final RedisServer server = RedisServer.start();

    private LockClient connect() {
        return Locks.connect(RedissonFixtures.toRedissonUrl(server.url()) + "?store-timeout=10s");
    }

    @Test
    void fullServerRejectsClaimsButReleasesAndGrants() throws Exception {
        try (LockClient holder = connect();
                LockClient otherClient = connect()) {
            Hold hold = holder.lock("stock").acquire(TIMEOUT);
            Future<Hold> waiter = otherClient.lock("stock").acquireAsync(TIMEOUT);
            waitUntil(TIMEOUT, () -> holder.admin().inspect("stock").waiters().size() == 1);
            server.send("CONFIG SET maxmemory 1");

            assertThatThrownBy(holder.lock("other")::tryAcquire)
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("maxmemory");
            hold.close();
            getResult(waiter).close();
            assertThat(RedisGroup.sendCommand(server, "KEYS *stock*")).isEmpty();
        }
    }

    @Test
    void scriptsAndSubscriptionAreRestored() throws Exception {
        try (LockClient locks = connect()) {
            Hold hold = locks.lock("stock").acquire(TIMEOUT);
            waitUntil(
                    TIMEOUT,
                    () -> RedisGroup.sendCommand(server, "PUBSUB CHANNELS holdfast:*")
                                    .size()
                            == 1);
            server.send("SCRIPT FLUSH");
            assertThat(server.send("CLIENT KILL TYPE pubsub")).contains("1");

            hold.close();
            assertThat(RedisGroup.sendCommand(server, "KEYS *stock*")).isEmpty();
            waitUntil(
                    TIMEOUT,
                    () -> RedisGroup.sendCommand(server, "PUBSUB CHANNELS holdfast:*")
                                    .size()
                            == 1);
        }
    }

    @Test
    void tokensIncreaseAcrossEmptyRestart() throws Exception {
        try (LockClient locks = connect()) {
            Hold before = locks.lock("stock").acquire(TIMEOUT);
            before.close();
            server.restartEmpty();
            try (Hold after = locks.lock("stock").acquire(TIMEOUT)) {
                assertThat(after.token()).isGreaterThan(before.token());
            }
        }
    }

    @Test
    void evictedQueueLosesHoldAndFreesLock() throws Exception {
        try (LockClient locks = connect()) {
            Hold hold = locks.lock("stock").acquire(TIMEOUT);
            server.send("DEL "
                    + RedisGroup.sendCommand(server, "KEYS *:queue:stock").get(0));
            assertThat(locks.lock("stock").tryAcquire()).isEmpty();

            assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
            // If a renewal found the loss first, the release is already under way in the background.
            waitUntil(
                    TIMEOUT,
                    () -> RedisGroup.sendCommand(server, "KEYS *stock*").isEmpty());
        }
    }

    @Test
    void evictionPolicyIsLoggedOnceAndReported() {
        List<String> logged = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger("dev.holdfast");
        Handler tap = new StreamHandler() {
            @Override
            public synchronized void publish(LogRecord record) {
                if (record.getMessage().contains(server.hostAndPort() + " has maxmemory-policy allkeys-lru")) {
                    logged.add(record.getMessage());
                }
            }
        };
        logger.addHandler(tap);
        server.send("CONFIG SET maxmemory-policy allkeys-lru");
        try (LockClient locks = connect()) {
            waitUntil(
                    TIMEOUT,
                    () -> !logged.isEmpty()
                            && RedisGroup.sendCommand(server, "PUBSUB CHANNELS holdfast:*")
                                            .size()
                                    == 1);
            server.send("CLIENT KILL TYPE pubsub");
            waitUntil(
                    TIMEOUT,
                    () -> RedisGroup.sendCommand(server, "PUBSUB CHANNELS holdfast:*")
                                    .size()
                            == 1);

            StoreReport report = locks.admin().check();
            assertThat(report.server()).matches("(Redis|Valkey) \\d.*");
            assertThat(report.warnings()).anyMatch(warning -> warning.contains("allkeys-lru"));
            assertThat(logged).hasSize(1);
        } finally {
            logger.removeHandler(tap);
        }
    }
}
