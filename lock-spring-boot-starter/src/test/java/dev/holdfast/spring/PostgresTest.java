package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.UNCONFIGURED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.fixtures.PostgresServer;
import dev.holdfast.spring.internal.hold.HoldContext;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** {@code holdfast.backend=jdbc} and the fence on PostgreSQL, with and without lock-jdbc. */
class PostgresTest {
    private static PostgresServer server;

    @EnableTransactionManagement
    static class Orders {
        @Transactional
        @WithLock(value = "order", fence = true)
        public long update() {
            return HoldContext.getInnermost().holds().getFirst().token();
        }
    }

    /** An application on a pool, which can run in a class loader of its own. */
    public static final class Application implements Consumer<String> {
        @Override
        public void accept(String url) {
            try (HikariDataSource pool = new HikariDataSource()) {
                pool.setJdbcUrl(url);
                locksAndFences(pool);
            }
        }
    }

    @BeforeAll
    static void start() {
        server = PostgresServer.start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void hikariUrlSelectsBackend() throws SQLException {
        new Application().accept(database("pooled"));
    }

    @Test
    void detectsDatabaseProductOfNonHikariDataSource() throws SQLException {
        locksAndFences(new DriverManagerDataSource(database("plain")));
    }

    @Test
    @SuppressWarnings("unchecked")
    void worksWithoutLockJdbcAndMySqlDriver() throws Exception {
        List<URL> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!entry.isEmpty() && !entry.matches(".*/(lock-jdbc|mysql-connector-j)/.*")) {
                entries.add(new File(entry).toURI().toURL());
            }
        }
        ClassLoader defaults = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader loader =
                new URLClassLoader(entries.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            assertThatThrownBy(() -> loader.loadClass("dev.holdfast.jdbc.JdbcFence"))
                    .isInstanceOf(ClassNotFoundException.class);
            String url = database("alone");
            Thread.currentThread().setContextClassLoader(loader);
            Class.forName("org.postgresql.Driver", true, loader);
            ((Consumer<String>) loader.loadClass(Application.class.getName())
                            .getConstructor()
                            .newInstance())
                    .accept(url);
        } finally {
            Thread.currentThread().setContextClassLoader(defaults);
        }
    }

    private static String database(String name) throws SQLException {
        server.execute("CREATE DATABASE " + name);
        return server.url(name, PostgresServer.USER, PostgresServer.PASSWORD);
    }

    private static void locksAndFences(DataSource database) {
        JdbcTemplate sql = new JdbcTemplate(database);
        UNCONFIGURED
                .withPropertyValues("holdfast.backend=jdbc")
                .withBean(DataSource.class, () -> database)
                .withBean(DataSourceTransactionManager.class, () -> new DataSourceTransactionManager(database))
                .withBean(Orders.class)
                .run(context -> {
                    assertThat(context.getBean(LockClient.class).admin().check().server())
                            .startsWith("PostgreSQL");
                    long token = context.getBean(Orders.class).update();
                    assertThat(sql.queryForObject(
                                    "SELECT token FROM holdfast.fence WHERE resource = 'order'", Long.class))
                            .isEqualTo(token);

                    sql.update("UPDATE holdfast.fence SET token = ?", Long.MAX_VALUE);
                    assertThatThrownBy(context.getBean(Orders.class)::update).isInstanceOf(LockLostException.class);
                });
    }
}
