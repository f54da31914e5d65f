package dev.holdfast.benchmark;

import static dev.holdfast.benchmark.Implementation.formatAddress;

import dev.holdfast.Locks;
import dev.holdfast.benchmark.Implementation.Client;
import dev.holdfast.fixtures.MySqlServer;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** MySQL: Holdfast's two variants, each in a database of its own, and Spring Integration. */
final class MySqlBackend implements Backend {
    private static final String SPRING = "Spring JdbcLockRegistry";
    private static final String SPRING_LARGE_POOL = SPRING + ", 64 connections";
    private static final String SPRING_TABLE_DDL = """
            CREATE TABLE spring.INT_LOCK (
              LOCK_KEY CHAR(36) NOT NULL, REGION VARCHAR(100) NOT NULL, CLIENT_ID CHAR(36),
              CREATED_DATE DATETIME(6) NOT NULL, EXPIRED_AFTER DATETIME(6) NOT NULL, PRIMARY KEY (LOCK_KEY, REGION))""";

    private final MySqlServer server = MySqlServer.start("--innodb-flush-log-at-trx-commit=1", "--log-bin=binlog");

    MySqlBackend() throws SQLException {
        server.execute(
                "CREATE DATABASE optimistic",
                "CREATE DATABASE pessimistic",
                "CREATE DATABASE spring",
                SPRING_TABLE_DDL);
    }

    @Override
    public MySqlServer getServer() {
        return server;
    }

    @Override
    public List<Implementation> getImplementations() {
        Implementation spring = new Implementation(SPRING, address -> connectSpring(address, 16));
        Implementation springLargePool = new Implementation(SPRING_LARGE_POOL, address -> connectSpring(address, 64))
                .restrictTo(Workload.CROWD::equals);
        return List.of(
                createHoldfast("optimistic", SPRING).extendTo(Workload::isHighConcurrency),
                createHoldfast("pessimistic", SPRING, SPRING_LARGE_POOL),
                spring,
                spring.createControl(),
                springLargePool,
                createSemaphore("optimistic"),
                createSemaphore("pessimistic"));
    }

    private Implementation createSemaphore(String variant) {
        return Implementation.forHoldfastSemaphore(
                variant, address -> buildUrl(address, variant) + "&locking=" + variant);
    }

    private Implementation createHoldfast(String variant, String... baselines) {
        return new Implementation(
                variant,
                address -> Client.of(Locks.connect(buildUrl(address, variant) + "&locking=" + variant)),
                baselines);
    }

    /** Disables TLS for all implementations. The driver would otherwise use it even on loopback. */
    String buildUrl(InetSocketAddress address, String database) {
        return "jdbc:mysql://%s/%s?user=%s&password=%s&sslMode=DISABLED&allowPublicKeyRetrieval=true"
                .formatted(formatAddress(address), database, MySqlServer.USER, MySqlServer.PASSWORD);
    }

    /** Uses the driver settings that HikariCP recommends. {@code poolSize} matches that of the compared variant. */
    private Client connectSpring(InetSocketAddress address, int poolSize) {
        return SpringJdbcClients.connect(
                buildUrl(address, "spring")
                        + "&cachePrepStmts=true&useServerPrepStmts=true&useLocalSessionState=true&elideSetAutoCommits=true",
                poolSize);
    }

    @Override
    public long countRequestsDuring(Implementation.Action action) throws Exception {
        try (Connection connection = server.connect();
                Statement statement = connection.createStatement()) {
            long before = readStatementCount(statement);
            action.run();
            return readStatementCount(statement) - before;
        }
    }

    private static long readStatementCount(Statement statement) throws SQLException {
        try (ResultSet row = statement.executeQuery("SHOW GLOBAL STATUS LIKE 'Questions'")) {
            row.next();
            return row.getLong(2);
        }
    }
}
