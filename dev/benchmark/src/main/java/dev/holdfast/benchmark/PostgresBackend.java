package dev.holdfast.benchmark;

import static dev.holdfast.benchmark.Implementation.formatAddress;

import dev.holdfast.Locks;
import dev.holdfast.benchmark.Implementation.Client;
import dev.holdfast.fixtures.PostgresServer;
import java.net.InetSocketAddress;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;

/** PostgreSQL: Holdfast and Spring Integration, in one database. */
final class PostgresBackend implements Backend {
    private static final String SPRING = "Spring JdbcLockRegistry";
    private static final String SPRING_LARGE_POOL = SPRING + ", 64 connections";
    private static final String SPRING_TABLE_DDL = """
            CREATE TABLE INT_LOCK (
              LOCK_KEY CHAR(36) NOT NULL, REGION VARCHAR(100) NOT NULL, CLIENT_ID CHAR(36),
              CREATED_DATE TIMESTAMP NOT NULL, EXPIRED_AFTER TIMESTAMP NOT NULL, PRIMARY KEY (LOCK_KEY, REGION))""";
    private static final Pattern LOGGED_STATEMENT = Pattern.compile("LOG: +(execute|statement)");

    private final PostgresServer server = PostgresServer.start("fsync=on");

    PostgresBackend() throws SQLException {
        server.execute(SPRING_TABLE_DDL);
    }

    @Override
    public PostgresServer getServer() {
        return server;
    }

    @Override
    public List<Implementation> getImplementations() {
        Implementation holdfast = new Implementation(
                "PostgreSQL", address -> Client.of(Locks.connect(buildUrl(address))), SPRING, SPRING_LARGE_POOL);
        Implementation spring = new Implementation(SPRING, address -> SpringJdbcClients.connect(buildUrl(address), 16));
        Implementation springLargePool = new Implementation(
                        SPRING_LARGE_POOL, address -> SpringJdbcClients.connect(buildUrl(address), 64))
                .restrictTo(Workload.CROWD::equals);
        return List.of(
                holdfast.extendTo(Workload::isHighConcurrency),
                spring,
                spring.createControl(),
                springLargePool,
                Implementation.forHoldfastSemaphore("PostgreSQL", this::buildUrl));
    }

    private String buildUrl(InetSocketAddress address) {
        return server.url().replace(server.hostAndPort(), formatAddress(address));
    }

    /** The server has no counter of statements, so they are counted in its log. */
    @Override
    public long countRequestsDuring(Implementation.Action action) throws Exception {
        long before = countLoggedStatements();
        setLogStatement("all");
        try {
            action.run();
        } finally {
            setLogStatement("none");
        }
        return countLoggedStatements() - before;
    }

    private void setLogStatement(String level) throws SQLException {
        server.execute("ALTER SYSTEM SET log_statement = '" + level + "'", "SELECT pg_reload_conf()");
    }

    private long countLoggedStatements() {
        return LOGGED_STATEMENT.matcher(server.readLog()).results().count();
    }
}
