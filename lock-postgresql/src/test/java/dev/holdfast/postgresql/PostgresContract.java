package dev.holdfast.postgresql;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.PgBouncer;
import dev.holdfast.fixtures.PostgresServer;
import dev.holdfast.fixtures.Server;
import dev.holdfast.tck.CoordinationContract;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.StoreFixture;
import java.net.InetSocketAddress;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.parallel.Isolated;

/** Both classes of the kit, on a server of their own, because they restart it. */
@Isolated("The kit times what it checks, and runs its own checks side by side")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class PostgresContract extends LockContract implements StoreFixture {
    static final String READER = "reader";

    private PostgresServer server;
    private Server entrance;
    private HikariDataSource supplied;

    /** Returns what clients connect to. */
    abstract Server entranceTo(PostgresServer server);

    @BeforeAll
    void startServer() throws SQLException {
        server = PostgresServer.start();
        server.execute(
                "CREATE ROLE " + READER + " LOGIN PASSWORD '" + PostgresServer.PASSWORD + "' IN ROLE pg_read_all_data");
        entrance = entranceTo(server);
        supplied = new HikariDataSource();
        supplied.setJdbcUrl(url() + (entrance instanceof PgBouncer ? "&prepareThreshold=0" : ""));
        supplied.setAutoCommit(false);
    }

    @AfterAll
    void stopServer() {
        supplied.close();
        entrance.close();
        server.close();
    }

    @Override
    protected StoreFixture fixture() {
        return this;
    }

    @Nested
    class Coordination extends CoordinationContract {
        @Override
        protected StoreFixture fixture() {
            return PostgresContract.this;
        }
    }

    @Override
    public String url() {
        return entrance.url();
    }

    @Override
    public InetSocketAddress serverAddress() {
        return entrance.address();
    }

    @Override
    public String urlWithWrongPassword(String password) {
        return url().replace(PostgresServer.PASSWORD, password);
    }

    @Override
    public String urlWithoutPermission() {
        return url().replace("user=" + PostgresServer.USER, "user=" + READER);
    }

    @Override
    public LockClient connectWithSuppliedClient(LockOptions options) {
        return PostgresLocks.connect(supplied, options);
    }

    @Override
    public void dropClaim(String namespace, String name) throws SQLException {
        server.execute("DELETE FROM holdfast.lock WHERE namespace = '%s' AND name = '%s'".formatted(namespace, name));
    }

    @Override
    public long countAfterCleanUp(String namespace) throws Exception {
        try (LockClient sweeping = Locks.connect(url() + "&clean-up-after=100ms&store-timeout=20s")) {
            Thread.sleep(400);
            return Long.parseLong(
                    server.queryValue("SELECT count(*) FROM holdfast.lock WHERE namespace = '" + namespace + "'"));
        }
    }

    @Override
    public void restartKeepingData() {
        server.restart();
    }

    /** Setting a server up anew can take longer than a lease, so this one only loses the schema. */
    @Override
    public void restartEmpty() throws SQLException {
        server.restart();
        server.execute("DROP SCHEMA holdfast CASCADE");
    }
}
