package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.UNCONFIGURED;
import static dev.holdfast.spring.Contexts.isHeld;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.MySqlServer;
import dev.holdfast.memory.MemoryFaults;
import dev.holdfast.spring.internal.hold.HoldContext;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The lock outlives the transaction, on real MySQL, with the locks in the application's own database. */
class TransactionsTest {
    private static final int THREADS = 4;
    private static final int SALES = 10;

    private static MySqlServer server;

    @EnableTransactionManagement
    static class Shop {
        private final JdbcTemplate sql;

        Shop(DataSource database) {
            sql = new JdbcTemplate(database);
        }

        /** The read takes no row lock, so only Holdfast stands between this and a lost update. */
        @Transactional
        @WithLock(value = "stock", waitFor = "2m")
        public void sell(Runnable beforeCommit) {
            sql.update("UPDATE stock SET sold = ?", sold() + 1);
            beforeCommit.run();
        }

        public int sold() {
            return sql.queryForObject("SELECT sold FROM stock", Integer.class);
        }
    }

    private interface Scenario {
        void run(Shop shop, TransactionTemplate caller, LockClient locks) throws Exception;
    }

    @BeforeAll
    static void start() throws Exception {
        server = MySqlServer.start();
        server.execute(
                "CREATE TABLE stock (sold INT NOT NULL)", "INSERT INTO stock VALUES (0)", "CREATE DATABASE other");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    private static HikariDataSource pool(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(4 * THREADS);
        pool.setMinimumIdle(1);
        return pool;
    }

    private static void run(String store, Scenario scenario) throws Exception {
        server.execute("UPDATE stock SET sold = 0");
        HikariDataSource pool = pool(server.url());
        UNCONFIGURED
                .withPropertyValues(store, "holdfast.store-timeout=20s")
                .withBean(HikariDataSource.class, () -> pool)
                .withBean(DataSourceTransactionManager.class, () -> new DataSourceTransactionManager(pool))
                .withBean(Shop.class)
                .run(context -> scenario.run(
                        context.getBean(Shop.class),
                        new TransactionTemplate(context.getBean(DataSourceTransactionManager.class)),
                        context.getBean(LockClient.class)));
    }

    private static void concurrently(Runnable sale) throws Exception {
        List<FutureTask<Void>> sellers = Stream.generate(() ->
                        new FutureTask<Void>(() -> IntStream.range(0, SALES).forEach(i -> sale.run()), null))
                .limit(THREADS)
                .toList();
        sellers.forEach(seller -> new Thread(seller).start());
        for (FutureTask<Void> seller : sellers) {
            seller.get(3, TimeUnit.MINUTES);
        }
    }

    /** Makes the commit slow, which would let the next seller in if the lock had been released before it. */
    private static void delayCommit(LockClient locks) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                assertThat(isHeld(locks, "stock")).isTrue();
                LockSupport.parkNanos(MILLISECONDS.toNanos(5));
            }
        });
    }

    @Test
    void lockIsAcquiredBeforeTransactionBegins() throws Exception {
        run("holdfast.backend=jdbc", (shop, caller, locks) -> {
            List<Boolean> lockedAtBegin = new CopyOnWriteArrayList<>();
            ((DataSourceTransactionManager) caller.getTransactionManager())
                    .addListener(new TransactionExecutionListener() {
                        @Override
                        public void beforeBegin(TransactionExecution transaction) {
                            lockedAtBegin.add(!HoldContext.getInvocations().isEmpty());
                        }
                    });
            concurrently(() -> shop.sell(() -> delayCommit(locks)));
            assertThat(shop.sold()).isEqualTo(THREADS * SALES);
            assertThat(lockedAtBegin).hasSize(THREADS * SALES).containsOnly(true);
        });
    }

    @Test
    void lockIsReleasedAfterCallerTransactionCommits() throws Exception {
        run("holdfast.backend=jdbc", (shop, caller, locks) -> {
            concurrently(() -> caller.executeWithoutResult(transaction -> {
                shop.sell(() -> {});
                shop.sell(() -> {});
                delayCommit(locks);
            }));
            assertThat(shop.sold()).isEqualTo(2 * THREADS * SALES);
            assertThat(isHeld(locks, "stock")).isFalse();
        });
    }

    @Test
    void lossRollsBackOwnAndCallerTransactions() throws Exception {
        run("holdfast.url=memory:" + UUID.randomUUID(), (shop, caller, locks) -> {
            Runnable lose =
                    () -> assertThat(MemoryFaults.of(locks).lose("stock")).isTrue();
            concurrently(() -> {
                shop.sell(() -> {});
                assertThatThrownBy(() -> shop.sell(lose)).isInstanceOf(LockLostException.class);
                assertThatThrownBy(() -> caller.executeWithoutResult(transaction -> {
                            shop.sell(() -> {});
                            lose.run();
                        }))
                        .isInstanceOf(LockLostException.class);
            });
            assertThat(shop.sold()).isEqualTo(THREADS * SALES);
        });
    }

    @Test
    void pessimisticBackendUsesApplicationDataSource() {
        String other = server.url("other", MySqlServer.USER, MySqlServer.PASSWORD);
        UNCONFIGURED
                .withPropertyValues("holdfast.backend=jdbc-pessimistic", "holdfast.store-timeout=20s")
                .withBean(HikariDataSource.class, () -> pool(other))
                .run(context -> {
                    try (Hold hold = context.getBean(LockClient.class)
                                    .lock("stock")
                                    .acquire(Contexts.TIMEOUT);
                            LockClient otherClient = Locks.connect(other + "&locking=pessimistic&store-timeout=20s")) {
                        assertThat(otherClient.lock("stock").tryAcquire()).isEmpty();
                    }
                });
    }
}
