package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.UNCONFIGURED;
import static dev.holdfast.spring.Contexts.isHeld;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.fixtures.RedisSentinels;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.RedisTls;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Boot's Redis settings, and a store that is down at start-up. */
class RedisBackendTest {
    private static final String PASSWORD = "p@ss/w+rd%?";

    private final ApplicationContextRunner application = UNCONFIGURED
            .withConfiguration(AutoConfigurations.of(SslAutoConfiguration.class, DataRedisAutoConfiguration.class))
            .withPropertyValues("holdfast.backend=redis", "holdfast.store-timeout=20s");

    private void assertExcludes(String otherClientUrl, String... properties) {
        application.withPropertyValues(properties).run(context -> {
            try (Hold hold = context.getBean(LockClient.class).lock("a").acquire(TIMEOUT);
                    LockClient otherClient =
                            Locks.connect(otherClientUrl, LockOptions.defaults().withStoreTimeout(TIMEOUT))) {
                assertThat(otherClient.lock("a").tryAcquire()).isEmpty();
            }
        });
    }

    @Test
    void connectsWithLoginAndDatabase() {
        try (RedisServer server = RedisServer.start();
                LogCapture logged = new LogCapture()) {
            server.send("ACL SETUSER shop on >" + PASSWORD + " ~* &* +@all");
            assertExcludes(
                    server.url() + "/3",
                    "spring.data.redis.host=" + Ports.HOST,
                    "spring.data.redis.port=" + server.port(),
                    "spring.data.redis.username=shop",
                    "spring.data.redis.password=" + PASSWORD,
                    "spring.data.redis.database=3");
            assertThat(logged.containing("@WithLock uses Redis at " + server.hostAndPort()))
                    .hasSize(1);
            assertThat(logged.containing("w+rd")).isEmpty();
        }
    }

    @Test
    @Tag("slow")
    void connectsWithClientCertificateFromSslBundle(@TempDir Path directory) {
        RedisTls tls = RedisTls.create(directory, "ip:" + Ports.HOST);
        int port = Ports.reserve();
        try (RedisServer server = tls.startServer(port, "--tls-auth-clients", "yes")) {
            assertExcludes(
                    server.url(),
                    "spring.data.redis.host=" + Ports.HOST,
                    "spring.data.redis.port=" + port,
                    "spring.data.redis.ssl.bundle=redis",
                    "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + tls.caFile(),
                    "spring.ssl.bundle.pem.redis.keystore.certificate=file:" + tls.certFile(),
                    "spring.ssl.bundle.pem.redis.keystore.private-key=file:" + tls.keyFile());
        }
    }

    @Test
    @Tag("slow")
    void connectsThroughSentinel() {
        try (RedisSentinels group = RedisSentinels.start()) {
            assertExcludes(
                    group.url(),
                    "spring.data.redis.sentinel.master=" + RedisSentinels.PRIMARY_NAME,
                    "spring.data.redis.sentinel.nodes="
                            + group.sentinels().stream()
                                    .map(RedisServer::hostAndPort)
                                    .collect(Collectors.joining(",")));
        }
    }

    @Test
    @Tag("slow")
    void connectsToCluster() {
        try (RedisServer node = RedisCluster.startSingleNode()) {
            assertExcludes(
                    "redis-cluster://" + node.hostAndPort(), "spring.data.redis.cluster.nodes=" + node.hostAndPort());
        }
    }

    @Test
    void missingConnectionDetailsFailStartupWithDependencyName() {
        UNCONFIGURED
                .withPropertyValues("holdfast.backend=redis")
                .run(context ->
                        assertThat(context).getFailure().hasMessageContaining("spring-boot-starter-data-redis"));
    }

    @Test
    void startupToleratesOutageButNotWrongPassword() {
        try (RedisServer server = RedisServer.start()) {
            ApplicationContextRunner longWait = UNCONFIGURED.withPropertyValues("holdfast.fail-fast=false");
            longWait.withPropertyValues(
                            "holdfast.url=redis://nobody:wrong@" + server.hostAndPort() + "?store-timeout=20s")
                    .run(context -> assertThat(context).hasFailed());
            server.kill();
            String url = "holdfast.url=" + server.url();
            UNCONFIGURED
                    .withPropertyValues(url)
                    .run(context -> assertThat(context).hasFailed());
            longWait.withPropertyValues(url).run(context -> {
                LockClient locks = context.getBean(LockClient.class);
                DistributedLock kept = locks.lock("a");
                assertThatThrownBy(kept::tryAcquire).isInstanceOf(LockUnavailableException.class);
                assertThatThrownBy(() -> Contexts.get(kept.acquireAsync(Duration.ofDays(1))))
                        .hasCauseInstanceOf(LockUnavailableException.class);
                assertThatThrownBy(() -> locks.admin().check()).isInstanceOf(LockUnavailableException.class);

                server.restart();
                await().atMost(TIMEOUT)
                        .ignoreExceptions()
                        .until(() -> !locks.admin().check().server().isEmpty());
                try (Hold hold = kept.acquire(TIMEOUT)) {
                    assertThat(isHeld(locks, "a")).isTrue();
                }
            });
        }
    }
}
