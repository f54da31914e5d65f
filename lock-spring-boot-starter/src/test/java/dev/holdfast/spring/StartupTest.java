package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.UNCONFIGURED;
import static dev.holdfast.spring.Contexts.inMemory;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockClient;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.Locks;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.core.Ordered;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.transaction.TransactionExecutionListener;

/** What start-up and shutdown notice, and the order of the lock among Spring's other advice. */
class StartupTest {
    @AutoClose
    private final LogCapture logged = new LogCapture();

    static class Jobs {
        @WithLock("job")
        public void run(Runnable work) {
            work.run();
        }
    }

    record Auditor(Jobs jobs) implements BeanPostProcessor, Ordered {
        @Override
        public int getOrder() {
            return 0;
        }
    }

    @EnableCaching
    static class Prices {
        @Cacheable("prices")
        @WithLock(value = "price:#{#sku}", waitFor = "${wait:0s}")
        public int price(String sku) {
            return LOOKUPS.incrementAndGet();
        }
    }

    private static final AtomicInteger LOOKUPS = new AtomicInteger();

    @Test
    void unproxiedEarlyBeanFailsStartup() {
        inMemory()
                .withBean("jobs", Jobs.class)
                .withBean(Auditor.class)
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll("'jobs'", "no proxy"));
    }

    @Test
    void registeredMockDoesNotFailStartup() {
        inMemory()
                .withInitializer(context -> context.getBeanFactory().registerSingleton("jobs", new Jobs() {}))
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void logsStoreAndWarnsOfIgnoredUrl() {
        inMemory()
                .run(context -> assertThat(logged.containing("INFO @WithLock uses memory:"))
                        .hasSize(1));
        assertThat(logged.containing("is ignored")).isEmpty();
        inMemory()
                .withBean("own", LockClient.class, () -> Locks.connect("memory:"))
                .run(context -> {
                    assertThat(logged.containing("uses the application's LockClient bean 'own'"))
                            .hasSize(1);
                    assertThat(logged.containing("WARNING holdfast.url is ignored"))
                            .hasSize(1);
                });
    }

    @Test
    void twoClientsRequirePrimary() {
        ApplicationContextRunner one = UNCONFIGURED.withBean("a", LockClient.class, () -> Locks.connect("memory:"));
        one.withBean("b", LockClient.class, () -> Locks.connect("memory:"))
                .run(context ->
                        assertThat(context).getFailure().hasMessageContaining("[a, b]. Mark one of them @Primary"));
        one.withBean("b", LockClient.class, () -> Locks.connect("memory:"), bean -> bean.setPrimary(true))
                .run(context ->
                        assertThat(logged.containing("LockClient bean 'b'")).hasSize(1));
    }

    @Test
    void supportsImmutableTransactionListenerList() {
        TransactionExecutionListener own = new TransactionExecutionListener() {};
        DataSourceTransactionManager manager = new DataSourceTransactionManager(new DriverManagerDataSource());
        manager.setTransactionExecutionListeners(List.of(own));
        inMemory().withBean(DataSourceTransactionManager.class, () -> manager).run(context -> {
            assertThat(context).hasNotFailed();
            assertThat(manager.getTransactionExecutionListeners()).hasSize(2).contains(own);
        });
    }

    @Test
    @SuppressWarnings("FutureReturnValueIgnored") // The task reports through its own future.
    void virtualThreadSchedulerDrainsBeforeClientCloses() {
        CompletableFuture<Void> finished = new CompletableFuture<>();
        inMemory()
                .withPropertyValues("holdfast.store-timeout=100ms")
                .withBean(SimpleAsyncTaskScheduler.class)
                .withBean(Jobs.class)
                .run(context -> {
                    SimpleAsyncTaskScheduler scheduler = context.getBean(SimpleAsyncTaskScheduler.class);
                    Jobs jobs = context.getBean(Jobs.class);
                    CountDownLatch entered = new CountDownLatch(1);
                    Runnable outlastTheClientsGrace = () -> {
                        entered.countDown();
                        Hold hold = CurrentHold.get();
                        await().atMost(TIMEOUT).until(() -> !scheduler.isRunning());
                        await().atMost(TIMEOUT).pollDelay(Duration.ofSeconds(1)).until(() -> true);
                        hold.ensureValid();
                    };
                    finished.completeAsync(
                            () -> {
                                jobs.run(outlastTheClientsGrace);
                                return null;
                            },
                            task -> scheduler.schedule(task, Instant.now()));
                    entered.await();
                });
        assertThat(finished).succeedsWithin(TIMEOUT);
    }

    @Test
    void onlyCacheMissTakesLock() {
        inMemory()
                .withBean(ConcurrentMapCacheManager.class)
                .withBean(Prices.class)
                .run(context -> {
                    Prices prices = context.getBean(Prices.class);
                    int cached = prices.price("a");
                    try (HoldGroup busy =
                            context.getBean(LockClient.class).acquireAll(List.of("price:a", "price:b"), TIMEOUT)) {
                        assertThat(prices.price("a")).isEqualTo(cached);
                        assertThatThrownBy(() -> prices.price("b")).isInstanceOf(LockTimeoutException.class);
                    }
                });
    }

    @Test
    void waitingCacheMissGetsValueOfPreviousHolder() {
        inMemory()
                .withPropertyValues("wait=30s")
                .withBean(ConcurrentMapCacheManager.class)
                .withBean(Prices.class)
                .run(context -> {
                    LockClient locks = context.getBean(LockClient.class);
                    FutureTask<Integer> waiter =
                            new FutureTask<>(() -> context.getBean(Prices.class).price("a"));
                    try (Hold hold = locks.fairLock("price:a").acquire(TIMEOUT)) {
                        new Thread(waiter).start();
                        await().atMost(TIMEOUT)
                                .until(() -> !locks.admin()
                                        .inspect("price:a")
                                        .waiters()
                                        .isEmpty());
                        context.getBean(ConcurrentMapCacheManager.class)
                                .getCache("prices")
                                .put("a", -1);
                    }
                    assertThat(Contexts.get(waiter)).isEqualTo(-1);
                });
    }
}
