package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.MySqlServer;
import dev.holdfast.tck.TcpRelay;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/** An empty database of a test's own, and the things to close when the test ends. */
final class Sandbox implements AutoCloseable {
    static final Duration WAIT = Duration.ofSeconds(60);

    private static final AtomicInteger COUNT = new AtomicInteger();

    /** Started on first use. The fixture stops it with the JVM. */
    private static final class Shared {
        static final MySqlServer SERVER = MySqlServer.start();
    }

    final MySqlServer server;
    final String database = "sandbox" + COUNT.incrementAndGet();
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    Sandbox() {
        this(Shared.SERVER);
    }

    Sandbox(MySqlServer server) {
        this.server = server;
        try {
            server.execute("CREATE DATABASE " + database);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    String url() {
        return server.url(database, MySqlServer.USER, MySqlServer.PASSWORD);
    }

    /** Returns the URL of a new user, who has these rights on the database. */
    String urlWithRights(String rights) throws SQLException {
        String user = "user" + COUNT.incrementAndGet();
        server.execute(
                "CREATE USER " + user + "@'%' IDENTIFIED BY 'a-secret'",
                "GRANT " + rights + " ON " + database + ".* TO " + user + "@'%'");
        return server.url(database, user, "a-secret");
    }

    LockClient connect(String locking, String... options) {
        return own(Locks.connect(url() + "&locking=" + locking + "&" + String.join("&", options), LONG_TIMEOUTS));
    }

    LockClient connect(String locking, DataSource dataSource) {
        return connect(locking, dataSource, LONG_TIMEOUTS);
    }

    LockClient connect(String locking, DataSource dataSource, LockOptions options) {
        return own(
                locking.equals("optimistic")
                        ? JdbcLocks.optimistic(dataSource, options)
                        : JdbcLocks.pessimistic(dataSource, options));
    }

    /**
     * Connects by URL, or through a pool that has all its connections open.
     *
     * @param sourceType {@code url}, {@code hikari} or {@code druid}
     */
    LockClient connect(String locking, String sourceType, String url, int poolSize, LockOptions options)
            throws SQLException {
        if (sourceType.equals("url")) {
            return own(Locks.connect(url + "&locking=" + locking + "&pool-size=" + poolSize, options));
        }
        DataSource pool = sourceType.equals("druid")
                ? druid(url, poolSize)
                : pool(config -> {
                    config.setJdbcUrl(url);
                    config.setMaximumPoolSize(poolSize);
                    config.setMinimumIdle(poolSize);
                });
        List<Connection> all = new ArrayList<>();
        while (all.size() < poolSize) {
            all.add(pool.getConnection());
        }
        for (Connection connection : all) {
            connection.close();
        }
        return connect(locking, pool, options);
    }

    DruidDataSource druid(String url, int size) {
        DruidDataSource pool = own(new DruidDataSource());
        pool.setUrl(url);
        pool.setMaxActive(size);
        return pool;
    }

    String urlVia(TcpRelay relay) {
        return url().replace(
                        server.hostAndPort(), "127.0.0.1:" + relay.address().getPort());
    }

    /** Takes a lock and releases it. */
    static long tokenOf(LockClient client, String name) throws InterruptedException {
        try (Hold hold = client.lock(name).acquire(WAIT)) {
            return hold.token();
        }
    }

    /** Has a client find a lock busy, give up a wait, get the lock after another, and downgrade it. */
    static void exercise(LockClient client, LockClient otherClient) throws Exception {
        Hold blocker = otherClient.lock("job").acquire(WAIT);
        assertThat(client.lock("job").tryAcquire()).isEmpty();
        assertThat(client.lock("job").tryAcquire(Duration.ofMillis(50))).isEmpty();
        CompletableFuture<Hold> waiter = client.lock("job").acquireAsync(WAIT);
        awaitWaiters(client, "job", 1);
        blocker.close();
        try (Hold hold = waiter.get()) {
            assertThat(hold.token()).isGreaterThan(blocker.token());
        }

        var both = client.readWriteLock("job");
        assertThat(both.writeLock().tryLock() && both.readLock().tryLock()).isTrue();
        both.writeLock().unlock();
        otherClient.readWriteLock("job").readLock().acquire(WAIT).close();
        assertThat(otherClient.lock("job").tryAcquire()).isEmpty();
        both.readLock().unlock();
    }

    /** Has a client start a job twice, so that it makes a mark and raises it, and another skip both slots. */
    static void runJob(LockClient client, LockClient otherClient, String name) {
        Instant now = Instant.now();
        for (Instant slot : List.of(now.minusSeconds(1), now)) {
            client.job(name).tryStart(slot).orElseThrow().close();
            assertThat(client.job(name).tryStart(slot)).isEmpty();
            assertThat(otherClient.job(name).tryStart(slot)).isEmpty();
        }
    }

    /** Has enough calls overlap that some go out in batches, on new names and then on known ones. */
    static void runContendedWorkload(LockClient client) throws Exception {
        for (int round = 0; round < 2; round++) {
            List<CompletableFuture<Hold>> holds = IntStream.range(0, 40)
                    .mapToObj(i -> client.lock("crowd" + i).acquireAsync(WAIT))
                    .toList();
            CompletableFuture.allOf(holds.toArray(CompletableFuture[]::new)).get();
            assertThat(client.admin().list("crowd", 100)).hasSize(holds.size());
            List<Future<Hold>> releases = holds.stream()
                    .map(hold -> start(() -> {
                        hold.get().close();
                        return hold.get();
                    }))
                    .toList();
            for (Future<Hold> release : releases) {
                release.get();
            }
            waitUntilAsserted(
                    () -> assertThat(client.admin().list("crowd", 100)).isEmpty());
        }
    }

    static void awaitWaiters(LockClient client, String name, int count) {
        waitUntilAsserted(
                () -> assertThat(client.admin().inspect(name).waiters()).hasSize(count));
    }

    HikariDataSource pool(Consumer<HikariConfig> settings) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url());
        config.setMinimumIdle(1);
        settings.accept(config);
        return own(new HikariDataSource(config));
    }

    Connection connection() throws SQLException {
        return DriverManager.getConnection(url());
    }

    /** Runs a statement on a new connection that sees uncommitted rows. Returns the first column, if it has one. */
    List<String> sql(String text, Object... values) throws SQLException {
        try (Connection connection = connection()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
            return sql(connection, text, values);
        }
    }

    static List<String> sql(Connection connection, String text, Object... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(text)) {
            for (int i = 0; i < values.length; i++) {
                statement.setObject(i + 1, values[i]);
            }
            List<String> column = new ArrayList<>();
            if (statement.execute()) {
                for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
                    column.add(rows.getString(1));
                }
            }
            return column;
        }
    }

    long number(String text, Object... values) throws SQLException {
        return Long.parseLong(sql(text, values).get(0));
    }

    static <T> Future<T> start(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }

    /** Waits until a statement with this start, which is a pattern for LIKE, is running in the database. */
    void awaitStatement(String start) {
        String running = "SELECT id FROM information_schema.processlist WHERE db = ? AND info LIKE ?";
        waitUntilAsserted(() -> assertThat(sql(running, database, start + "%")).isNotEmpty());
    }

    /** Waits until a pessimistic waiter is in its long wait, whose time MariaDB hides in a prepared statement. */
    void awaitBlockedOnQueueLock() {
        String blocked = "SELECT id FROM information_schema.processlist WHERE db = ? AND state = 'User lock'"
                + " AND info NOT LIKE '%CONNECTION_ID%'";
        waitUntilAsserted(() -> assertThat(sql(blocked, database)).isNotEmpty());
    }

    /** Kills every connection to the database, and waits until they have gone. */
    void killConnections() throws SQLException {
        String connected = "SELECT id FROM information_schema.processlist WHERE db = ?";
        try (Connection outside = server.connect()) {
            List<String> ids = sql(outside, connected, database);
            for (String id : ids) {
                try {
                    sql(outside, "KILL " + id);
                } catch (SQLException e) {
                    assertThat(e.getMessage()).contains("Unknown thread id");
                }
            }
            waitUntilAsserted(
                    () -> assertThat(sql(outside, connected, database)).noneMatch(ids::contains));
        }
    }

    synchronized <T extends AutoCloseable> T own(T resource) {
        opened.push(resource);
        return resource;
    }

    @Override
    public synchronized void close() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }
}
