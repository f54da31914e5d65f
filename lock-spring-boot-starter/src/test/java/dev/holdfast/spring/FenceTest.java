package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.UNCONFIGURED;
import static dev.holdfast.spring.Contexts.inMemory;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockLostException;
import dev.holdfast.fixtures.MySqlServer;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.jdbc.JdbcFence;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.dao.TransientDataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The fence and the locks' own pool, on real MySQL and on H2. */
class FenceTest {
    private static MySqlServer server;

    @AutoClose
    private final LogCapture logged = new LogCapture();

    @EnableTransactionManagement
    static class Stock {
        private final JdbcTemplate sql;

        Stock(DataSource database) {
            sql = new JdbcTemplate(database);
        }

        public void open() {
            sql.execute("CREATE TABLE stock (sold INT NOT NULL)");
            sql.execute("INSERT INTO stock VALUES (0)");
        }

        @Transactional
        @WithLock(value = "stock", waitFor = "2m", fence = true)
        public void sell() {
            sql.update("UPDATE stock SET sold = ?", sold() + 1);
        }

        @Transactional
        @WithLock(value = "stock", waitFor = "2m")
        public void sellUnfenced() {
            sql.update("UPDATE stock SET sold = ?", sold() + 1);
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @WithLock(value = "sku:#{#skus}", fence = true)
        public List<String> fencedNames(List<String> skus) {
            return sql.query(
                    "SELECT resource FROM holdfast_fence WHERE resource < X'FF' ORDER BY 1",
                    (row, i) -> new String(row.getBytes(1), UTF_8));
        }

        @WithLock(value = "stock", fence = true)
        public void needsCallersTransaction() {}

        public int sold() {
            return sql.queryForObject("SELECT sold FROM stock", Integer.class);
        }
    }

    static class NeverInATransaction {
        @Scheduled(cron = "-")
        @WithLock(value = "a", fence = true)
        public void call() {}
    }

    @BeforeAll
    static void start() {
        server = MySqlServer.start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    private static String database(String product) throws SQLException {
        String name = "d" + UUID.randomUUID().toString().replace("-", "");
        if (product.equals("H2")) {
            return "jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1";
        }
        server.execute("CREATE DATABASE " + name);
        return server.url(name, MySqlServer.USER, MySqlServer.PASSWORD);
    }

    private static HikariDataSource pool(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(4);
        pool.setConnectionTimeout(Duration.ofMinutes(3).toMillis());
        pool.setTransactionIsolation("TRANSACTION_REPEATABLE_READ");
        return pool;
    }

    private static ApplicationContextRunner shop(ApplicationContextRunner locks, DataSource database) {
        return locks.withBean(DataSource.class, () -> database)
                .withBean(DataSourceTransactionManager.class, () -> new DataSourceTransactionManager(database))
                .withBean(Stock.class);
    }

    /** Runs a sale in a transaction that reads first, and that another sale overtakes before it has the lock. */
    private static void overtaken(BeanFactory beans, Consumer<Stock> sale) {
        Stock stock = beans.getBean(Stock.class);
        new TransactionTemplate(beans.getBean(PlatformTransactionManager.class)).executeWithoutResult(transaction -> {
            stock.sold();
            CompletableFuture.runAsync(() -> sale.accept(stock)).join();
            sale.accept(stock);
        });
    }

    private static void assertOldSnapshotsAreRefused(BeanFactory beans) {
        Stock stock = beans.getBean(Stock.class);
        stock.open();
        // The fence has no row for the name at first, and has one the second time.
        for (int sold = 1; sold <= 2; sold++) {
            assertThatThrownBy(() -> overtaken(beans, Stock::sell)).isInstanceOf(TransientDataAccessException.class);
            assertThat(stock.sold()).isEqualTo(sold);
        }
        stock.sell();
        assertThat(stock.sold()).isEqualTo(3);
    }

    @Test
    void staleSnapshotWithoutFenceLosesUpdateAndWarnsOnce() throws Exception {
        shop(inMemory(), pool(database("MySQL"))).run(context -> {
            Stock stock = context.getBean(Stock.class);
            stock.open();
            stock.sellUnfenced();
            assertThat(logged.containing("REPEATABLE READ")).isEmpty();
            overtaken(context, Stock::sellUnfenced);
            overtaken(context, Stock::sellUnfenced);
            assertThat(stock.sold()).as("of five sales").isEqualTo(3);
            assertThat(logged.containing("REPEATABLE READ"))
                    .singleElement()
                    .asString()
                    .contains("sellUnfenced", "fence = true");
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"MySQL", "H2"})
    void fenceRejectsStaleSnapshotAndStaleToken(String product) throws Exception {
        DataSource database = pool(database(product));
        shop(inMemory(), database).run(context -> {
            assertOldSnapshotsAreRefused(context);
            Stock stock = context.getBean(Stock.class);
            assertThat(stock.fencedNames(List.of("b", "a"))).containsExactly("sku:a", "sku:b", "stock");
            try (Connection successor = database.getConnection()) {
                successor.setAutoCommit(false);
                context.getBean(JdbcFence.class).check(successor, "stock", Long.MAX_VALUE);
                successor.commit();
            }
            assertThatThrownBy(stock::sell).isInstanceOf(LockLostException.class);
            assertThat(stock.sold()).isEqualTo(3);
            assertThat(logged.containing("REPEATABLE READ")).isEmpty();
        });
    }

    @Test
    @Tag("slow")
    void fenceWorksWithJpaTransactionManager() throws Exception {
        DataSource database = pool(database("MySQL"));
        LocalContainerEntityManagerFactoryBean jpa = new LocalContainerEntityManagerFactoryBean();
        jpa.setDataSource(database);
        jpa.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        jpa.setPackagesToScan("no.entities");
        jpa.afterPropertiesSet();
        try (EntityManagerFactory entities = jpa.getObject()) {
            inMemory()
                    .withBean(DataSource.class, () -> database)
                    .withBean(JpaTransactionManager.class, () -> new JpaTransactionManager(entities))
                    .withBean(Stock.class)
                    .run(FenceTest::assertOldSnapshotsAreRefused);
        }
    }

    @Test
    void eachRoutingTargetGetsFenceTable() throws Exception {
        ThreadLocal<String> tenant = new ThreadLocal<>();
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return tenant.get();
            }
        };
        routing.setDefaultTargetDataSource(new DriverManagerDataSource(database("MySQL")));
        routing.setTargetDataSources(Map.of("other", new DriverManagerDataSource(database("MySQL"))));
        routing.afterPropertiesSet();
        ApplicationContextRunner locks =
                UNCONFIGURED.withPropertyValues("holdfast.backend=jdbc", "holdfast.store-timeout=20s");
        shop(locks, routing).run(context -> {
            Stock stock = context.getBean(Stock.class);
            assertThat(stock.fencedNames(List.of("a"))).containsExactly("sku:a");
            tenant.set("other");
            assertThat(stock.fencedNames(List.of("b"))).containsExactly("sku:b");
            assertThat(logged.containing("WARNING Locks share the application's DataSource"))
                    .hasSize(1);
        });
    }

    @Test
    void fenceWithoutTransactionFailsAtStartupOrCall() throws Exception {
        String url = database("H2");
        shop(inMemory(), pool(url))
                .run(context -> assertThatThrownBy(context.getBean(Stock.class)::needsCallersTransaction)
                        .hasMessageContainingAll("needsCallersTransaction", "Add @Transactional"));
        shop(inMemory(), pool(url))
                .withBean(NeverInATransaction.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("Add @Transactional"));
        inMemory()
                .withBean(DataSource.class, () -> pool(url))
                .withBean(Stock.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("transaction manager"));
    }

    @Test
    void fenceIsCreatedAfterFlywayAndOnlyIfUsed() throws Exception {
        String url = database("H2");
        String tables = "SELECT LOWER(table_name) FROM information_schema.tables WHERE table_schema = 'PUBLIC'";
        JdbcTemplate sql = new JdbcTemplate(new DriverManagerDataSource(url));
        inMemory()
                .withBean(DataSource.class, () -> pool(url))
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(sql.queryForList(tables, String.class)).isEmpty();

        Class<?> flyway = FlywayAutoConfiguration.class;
        shop(inMemory(), pool(url))
                .withConfiguration(AutoConfigurations.of(flyway))
                .withBean(FenceUser.class)
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(sql.queryForList(tables, String.class)).contains("holdfast_fence", "flyway_schema_history");
    }

    @Test
    @Tag("slow")
    void fenceRejectsEntitiesLoadedBeforeTransaction() throws Exception {
        DataSource database = pool(database("H2"));
        LocalContainerEntityManagerFactoryBean jpa = new LocalContainerEntityManagerFactoryBean();
        jpa.setDataSource(database);
        jpa.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        jpa.setManagedTypes(PersistenceManagedTypes.of(Item.class.getName()));
        jpa.afterPropertiesSet();
        new JdbcTemplate(database).execute("CREATE TABLE item (id INT PRIMARY KEY) AS SELECT 1");
        try (EntityManagerFactory entities = jpa.getObject();
                EntityManager request = entities.createEntityManager()) {
            inMemory()
                    .withBean(DataSource.class, () -> database)
                    .withBean(JpaTransactionManager.class, () -> new JpaTransactionManager(entities))
                    .withBean(Stock.class)
                    .run(context -> {
                        Stock stock = context.getBean(Stock.class);
                        stock.open();
                        // As open-in-view does.
                        TransactionSynchronizationManager.bindResource(entities, new EntityManagerHolder(request));
                        try {
                            stock.sell();
                            assertThat(request.find(Item.class, 1)).isNotNull();
                            assertThatThrownBy(stock::sell).hasMessageContaining("spring.jpa.open-in-view=false");
                            request.clear();
                            stock.sell();
                        } finally {
                            TransactionSynchronizationManager.unbindResource(entities);
                        }
                        assertThat(stock.sold()).isEqualTo(2);
                    });
        }
    }

    @Entity(name = "item")
    static class Item {
        @Id
        int id;
    }

    @Test
    void startupSucceedsWhileFenceDatabaseIsDown() throws Exception {
        DriverManagerDataSource database =
                new DriverManagerDataSource("jdbc:mysql://" + Ports.HOST + ":" + Ports.reserve() + "/shop");
        shop(inMemory(), database).run(context -> assertThat(context).hasFailed());
        shop(inMemory(), database)
                .withPropertyValues("holdfast.fail-fast=false")
                .run(context -> {
                    Stock stock = context.getBean(Stock.class);
                    database.setUrl(database("MySQL"));
                    JdbcTemplate sql = new JdbcTemplate(database);
                    await().atMost(TIMEOUT)
                            .until(() -> sql.queryForList("SHOW TABLES", String.class)
                                    .contains("holdfast_fence"));
                    assertThat(stock.fencedNames(List.of("a"))).containsExactly("sku:a");
                });
    }

    record FenceUser(JdbcFence fence) {}

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"jdbc", "jdbc-pessimistic"})
    void twoHundredCallsSharePoolOfFour(String backend) throws Exception {
        ApplicationContextRunner locks =
                UNCONFIGURED.withPropertyValues("holdfast.backend=" + backend, "holdfast.store-timeout=20s");
        String url = database("MySQL");
        shop(locks, pool(url)).run(context -> {
            Stock stock = context.getBean(Stock.class);
            stock.open();
            TransactionTemplate caller = new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
            List<FutureTask<Void>> checkouts = Stream.generate(() ->
                            new FutureTask<Void>(() -> caller.executeWithoutResult(transaction -> stock.sell()), null))
                    .limit(200)
                    .toList();
            checkouts.forEach(checkout -> new Thread(checkout).start());
            for (FutureTask<Void> checkout : checkouts) {
                checkout.get(3, TimeUnit.MINUTES);
            }
            assertThat(stock.sold()).isEqualTo(200);
        });
        JdbcTemplate sql = new JdbcTemplate(new DriverManagerDataSource(url));
        String connections = "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE()";
        await().atMost(TIMEOUT).until(() -> sql.queryForObject(connections, Integer.class) == 1);
    }
}
