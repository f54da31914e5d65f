package dev.holdfast.postgresql;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockMode;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.PostgresServer;
import dev.holdfast.postgresql.internal.PostgresProvider;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** A database of one test's own, and whatever the test opens on it. Unless it is given a server, it shares one. */
final class Sandbox implements AutoCloseable {
    static final Duration WAIT = Duration.ofSeconds(60);

    /** Its guard ends it with the JVM. */
    private static final class Shared {
        static final PostgresServer SERVER = PostgresServer.start();

        static {
            Runtime.getRuntime().addShutdownHook(new Thread(SERVER::close));
        }
    }

    final PostgresServer server;
    final String database = "d" + UUID.randomUUID().toString().replace("-", "");
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();

    Sandbox() {
        this(Shared.SERVER, "");
    }

    Sandbox(String databaseOptions) {
        this(Shared.SERVER, databaseOptions);
    }

    Sandbox(PostgresServer server, String databaseOptions) {
        this.server = server;
        try {
            server.execute("CREATE DATABASE " + database + " " + databaseOptions);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    static ConditionFactory await() {
        return Awaitility.await().atMost(WAIT).pollInterval(Duration.ofMillis(20));
    }

    static Claim claim(String id, String name) {
        return Claim.of(id, name, LockMode.EXCLUSIVE, Duration.ofMinutes(5), "a test");
    }

    static long tokenOf(LockClient locks, String name) throws InterruptedException {
        try (Hold hold = locks.lock(name).acquire(WAIT)) {
            return hold.token();
        }
    }

    /** Starts so many tasks at the same moment, and returns their results. */
    static <T> List<T> together(int count, IntFunction<Callable<T>> tasks) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(count);
        try {
            CyclicBarrier start = new CyclicBarrier(count);
            List<Callable<T>> all = IntStream.range(0, count)
                    .<Callable<T>>mapToObj(i -> () -> {
                        start.await();
                        return tasks.apply(i).call();
                    })
                    .toList();
            List<T> results = new ArrayList<>();
            for (Future<T> result : threads.invokeAll(all)) {
                results.add(result.get());
            }
            return results;
        } finally {
            threads.shutdownNow();
        }
    }

    synchronized <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    String url() {
        return server.url(database, PostgresServer.USER, PostgresServer.PASSWORD);
    }

    String urlVia(InetSocketAddress proxy) {
        return url().replace(server.hostAndPort(), proxy.getHostString() + ":" + proxy.getPort());
    }

    /** Creates a role that is named as the database is, and has no rights but everyone's. */
    String urlOfPlainRole() throws SQLException {
        sql("CREATE ROLE " + database + " LOGIN PASSWORD 'plain'");
        return server.url(database, database, "plain");
    }

    /** The store timeout is long, since the tests run side by side. */
    LockClient connect(String url) {
        return own(Locks.connect(url, LockOptions.defaults().withStoreTimeout(Duration.ofSeconds(20))));
    }

    LockClient connect(DataSource dataSource) {
        return own(PostgresLocks.connect(dataSource, LockOptions.defaults().withStoreTimeout(Duration.ofSeconds(20))));
    }

    LockStore store(String url, TestContext context) {
        return own(new PostgresProvider().open(url, context));
    }

    HikariDataSource pool(Consumer<HikariDataSource> settings) {
        HikariDataSource pool = own(new HikariDataSource());
        pool.setJdbcUrl(url());
        pool.setMinimumIdle(0);
        settings.accept(pool);
        return pool;
    }

    /** Opens a connection with autocommit off. */
    Connection transaction() throws SQLException {
        Connection connection = own(DriverManager.getConnection(url()));
        connection.setAutoCommit(false);
        return connection;
    }

    List<String> sql(String text) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url())) {
            return sql(connection, text);
        }
    }

    /** Returns the first column, if there is one. */
    static List<String> sql(Connection connection, String text) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            List<String> values = new ArrayList<>();
            if (statement.execute(text)) {
                for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
                    values.add(rows.getString(1));
                }
            }
            return values;
        }
    }

    long count(String from) throws SQLException {
        return Long.parseLong(sql("SELECT count(*) FROM " + from).get(0));
    }

    long sessions(String condition) throws SQLException {
        return count(
                "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND " + condition);
    }

    @Override
    public synchronized void close() {
        while (!owned.isEmpty()) {
            try {
                owned.pop().close();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
