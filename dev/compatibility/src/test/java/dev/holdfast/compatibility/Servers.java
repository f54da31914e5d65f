package dev.holdfast.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.fixtures.MySqlServer;
import dev.holdfast.fixtures.PostgresServer;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Server;
import dev.holdfast.fixtures.ZooKeeperServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** At most one server of each product, started on first use. */
final class Servers implements AutoCloseable {
    private final Map<Class<?>, Server> running = new HashMap<>();
    private int storeCount;

    /** Returns the URL of an empty store. On Redis this deletes the data of the previous store. */
    String createStore(Backend backend) throws SQLException {
        String name = "store" + storeCount++;
        return switch (backend) {
            case REDIS -> flushRedis().url();
            case REDISSON -> "redisson://" + flushRedis().hostAndPort();
            case ZOOKEEPER ->
                "zookeeper://%s/%s"
                        .formatted(
                                getServer(ZooKeeperServer.class, ZooKeeperServer::start)
                                        .hostAndPort(),
                                name);
            case MYSQL_OPTIMISTIC -> createMySqlDatabase(name);
            case MYSQL_PESSIMISTIC -> createMySqlDatabase(name) + "&locking=pessimistic";
            case POSTGRESQL -> {
                PostgresServer server = getServer(PostgresServer.class, PostgresServer::start);
                server.execute("CREATE DATABASE " + name);
                yield server.url(name, PostgresServer.USER, PostgresServer.PASSWORD);
            }
        };
    }

    /** Returns the number of MySQL sessions that wait in {@code GET_LOCK}. */
    int countMySqlLockWaiters() {
        try (Connection connection = getMySql().connect();
                Statement statement = connection.createStatement();
                ResultSet count = statement.executeQuery(
                        "SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User lock'")) {
            count.next();
            return count.getInt(1);
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot read MySQL's process list", e);
        }
    }

    private RedisServer flushRedis() {
        RedisServer server = getServer(RedisServer.class, RedisServer::start);
        assertThat(server.send("FLUSHALL")).contains("OK");
        assertThat(server.send("SCRIPT FLUSH")).contains("OK");
        return server;
    }

    private String createMySqlDatabase(String name) throws SQLException {
        getMySql().execute("CREATE DATABASE " + name);
        return getMySql().url(name, MySqlServer.USER, MySqlServer.PASSWORD);
    }

    private MySqlServer getMySql() {
        return getServer(MySqlServer.class, MySqlServer::start);
    }

    private <S extends Server> S getServer(Class<S> type, Supplier<S> factory) {
        return type.cast(running.computeIfAbsent(type, _ -> factory.get()));
    }

    @Override
    public void close() {
        running.values().forEach(Server::close);
    }
}
