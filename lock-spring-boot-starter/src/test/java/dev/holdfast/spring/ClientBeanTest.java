package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.UNCONFIGURED;
import static dev.holdfast.spring.Contexts.inMemory;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.ClaimInfo;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.ZooKeeperServer;
import java.io.InputStream;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

class ClientBeanTest {

    @Test
    void propertiesConfigureClient() {
        inMemory()
                .withPropertyValues("holdfast.lease=PT10S", "holdfast.client-name=web-3")
                .run(context -> {
                    LockClient locks = context.getBean(LockClient.class);
                    try (Hold hold = locks.lock("a").acquire(TIMEOUT)) {
                        assertThat(locks.admin().inspect("a").holders())
                                .extracting(ClaimInfo::clientName)
                                .containsExactly("web-3");
                    }
                    assertThat(locks.admin().check().lease()).hasSeconds(10);
                });
    }

    @Test
    void missingStoreFailsStartupWithPropertyNames() {
        UNCONFIGURED.run(context -> assertThat(context)
                .getFailure()
                .rootCause()
                .hasMessageContainingAll("holdfast.url", "holdfast.backend"));
    }

    @Test
    void backendWithoutBeanOrJarFailsWithItsName() {
        ApplicationContextRunner jdbc = UNCONFIGURED.withPropertyValues("holdfast.backend=JDBC");
        jdbc.run(context -> assertThat(context).getFailure().hasMessageContaining("needs one DataSource bean"));
        jdbc.withClassLoader(new FilteredClassLoader("dev.holdfast.jdbc", "dev.holdfast.postgresql"))
                .run(context -> assertThat(context).getFailure().hasMessageContaining("dev.holdfast:lock-jdbc"));
    }

    @Test
    void applicationClientBeanTakesPrecedence() {
        LockClient own = Locks.connect("memory:");
        UNCONFIGURED
                .withBean(LockClient.class, () -> own)
                .run(context -> assertThat(context.getBean(LockClient.class)).isSameAs(own));
    }

    @Test
    void redissonBackendUsesApplicationClient() {
        try (RedisServer server = RedisServer.start()) {
            Config config = new Config().setNettyThreads(1);
            config.useSingleServer().setAddress(server.url()).setConnectionMinimumIdleSize(1);
            RedissonClient redisson = Redisson.create(config);
            try {
                UNCONFIGURED
                        .withPropertyValues("holdfast.backend=redisson", "holdfast.store-timeout=20s")
                        .withBean(RedissonClient.class, () -> redisson)
                        .run(context -> {
                            try (Hold hold = context.getBean(LockClient.class)
                                    .lock("stock")
                                    .acquire(TIMEOUT)) {
                                assertThat(redisson.getLock("stock").isLocked()).isTrue();
                            }
                        });
            } finally {
                redisson.shutdown();
            }
        }
    }

    @Test
    void zooKeeperBackendUsesApplicationCurator() {
        try (ZooKeeperServer server = ZooKeeperServer.start();
                CuratorFramework curator =
                        CuratorFrameworkFactory.newClient(server.hostAndPort(), new RetryOneTime(100))) {
            curator.start();
            UNCONFIGURED
                    .withPropertyValues(
                            "holdfast.backend=zookeeper", "holdfast.zookeeper-root=/app", "holdfast.store-timeout=20s")
                    .withBean(CuratorFramework.class, () -> curator)
                    .run(context -> {
                        try (Hold hold =
                                context.getBean(LockClient.class).lock("stock").acquire(TIMEOUT)) {
                            assertThat(curator.getChildren().forPath("/app/stock"))
                                    .hasSize(1);
                        }
                    });
        }
    }

    @Test
    void propertiesHaveMetadata() throws Exception {
        List<String> files = new ArrayList<>();
        for (URL file : Collections.list(
                getClass().getClassLoader().getResources("META-INF/spring-configuration-metadata.json"))) {
            try (InputStream in = file.openStream()) {
                files.add(new String(in.readAllBytes(), UTF_8));
            }
        }
        assertThat(files)
                .anySatisfy(json -> assertThat(json)
                        .contains(
                                "holdfast.url",
                                "holdfast.from-url",
                                "holdfast.store-timeout",
                                "How long one store call may take"));
    }

    @Test
    void clientClosesAfterSchedulerThatDrainsOnDestroy() throws Exception {
        CompletableFuture<Boolean> lockedWhileDraining = new CompletableFuture<>();
        inMemory()
                .withBean(ThreadPoolTaskScheduler.class, () -> {
                    ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();
                    scheduler.setWaitForTasksToCompleteOnShutdown(true);
                    scheduler.setAwaitTerminationSeconds(30);
                    return scheduler;
                })
                .run(context -> {
                    LockClient locks = context.getBean(LockClient.class);
                    ThreadPoolTaskScheduler scheduler = context.getBean(ThreadPoolTaskScheduler.class);
                    lockedWhileDraining.completeAsync(
                            () -> {
                                await().atMost(TIMEOUT).until(scheduler.getScheduledExecutor()::isShutdown);
                                try (Hold hold =
                                        locks.lock("nightly").tryAcquire().orElseThrow()) {
                                    return hold.isValid();
                                }
                            },
                            scheduler);
                });
        assertThat(lockedWhileDraining).succeedsWithin(TIMEOUT).isEqualTo(true);
    }

    @Test
    void otherLockOptionsBeanDoesNotReplaceProperties() {
        inMemory()
                .withPropertyValues("holdfast.client-name=web-3")
                .withBean(LockOptions.class, LockOptions::defaults)
                .run(context -> {
                    LockClient locks = context.getBean(LockClient.class);
                    try (Hold hold = locks.lock("a").acquire(Contexts.TIMEOUT)) {
                        assertThat(locks.admin()
                                        .inspect("a")
                                        .holders()
                                        .getFirst()
                                        .clientName())
                                .isEqualTo("web-3");
                    }
                });
    }
}
