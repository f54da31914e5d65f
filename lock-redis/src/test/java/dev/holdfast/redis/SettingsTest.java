package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import dev.holdfast.StoreReport;
import dev.holdfast.fixtures.RedisServer;
import org.junit.jupiter.api.Test;

class SettingsTest {
    @Test
    void checkReportsVersionAndNoWarningForSafeServer() {
        try (RedisServer server = RedisServer.start();
                LockClient locks = Locks.connect(server.url())) {
            StoreReport report = locks.admin().check();
            assertThat(report.server()).matches("(Redis|Valkey) \\d+\\.\\d+\\.\\d+");
            assertThat(report.warnings()).isEmpty();
        }
    }

    @Test
    void checkReportsEvictionAndMissingPersistence() {
        try (RedisServer server = RedisServer.start("--maxmemory-policy", "volatile-lru", "--appendonly", "no");
                LockClient locks = Locks.connect(server.url())) {
            assertThat(locks.admin().check().warnings())
                    .satisfiesExactly(
                            first -> assertThat(first).contains("volatile-lru", "noeviction"),
                            second -> assertThat(second).contains("appendonly"));
        }
    }

    @Test
    void evictionPolicyIsLoggedOnce() {
        try (RedisServer server = RedisServer.start("--maxmemory-policy", "allkeys-lru");
                LogCapture logged = new LogCapture(server.hostAndPort() + " has maxmemory-policy allkeys-lru")) {
            try (LockClient locks = Locks.connect(server.url())) {
                assertThat(logged.getWarnings()).hasSize(1);
                sendCommand(server, "CLIENT KILL TYPE normal");
                sendCommand(server, "CLIENT KILL TYPE pubsub");
                waitUntil(
                        () -> sendCommand(server, "CLIENT LIST").stream().anyMatch(line -> line.contains("cmd=info")));
                acquire(locks, "a").close();
            }
            assertThat(logged.getWarnings()).hasSize(1);
        }
    }
}
