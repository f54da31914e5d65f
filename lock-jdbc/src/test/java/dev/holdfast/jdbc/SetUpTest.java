package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static dev.holdfast.jdbc.Sandbox.WAIT;
import static dev.holdfast.jdbc.Sandbox.awaitWaiters;
import static dev.holdfast.jdbc.Sandbox.tokenOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockAdmin;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.StoreReport;
import dev.holdfast.fixtures.Ports;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** URLs, tables, and the choice of a variant. */
class SetUpTest {
    private static final String DML = "SELECT, INSERT, UPDATE, DELETE";

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    @OnBothVariants
    void concurrentClientsInitializeEmptyDatabase(String locking) throws Exception {
        CyclicBarrier start = new CyclicBarrier(12);
        List<Future<Long>> nodes = IntStream.range(0, start.getParties())
                .mapToObj(node -> Sandbox.start(() -> {
                    start.await();
                    return tokenOf(sandbox.connect(locking), "job");
                }))
                .toList();

        List<Long> tokens = new ArrayList<>();
        for (Future<Long> node : nodes) {
            tokens.add(node.get());
        }
        assertThat(tokens).doesNotHaveDuplicates();
    }

    @OnBothVariants
    void dmlOnlyUserGetsSchemaInstructionsAndThenConnects(String locking) throws Exception {
        String url = sandbox.urlWithRights(DML) + "&locking=" + locking;
        String file = "dev/holdfast/jdbc/mysql/schema.sql";
        assertThatThrownBy(() -> Locks.connect(url, LONG_TIMEOUTS))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining(file);

        try (InputStream ddl = JdbcLocks.class.getResourceAsStream("/" + file);
                Connection owner = DriverManager.getConnection(sandbox.url() + "&allowMultiQueries=true")) {
            owner.createStatement().execute(new String(ddl.readAllBytes(), UTF_8));
        }

        LockClient client = sandbox.own(Locks.connect(url + "&clean-up-after=100ms", LONG_TIMEOUTS));
        try (Hold hold = client.lock("job").acquire(WAIT)) {
            CompletableFuture<Hold> waiter = client.fairLock("job").acquireAsync(WAIT);
            awaitWaiters(client, "job", 1);
            waiter.cancel(false);
            awaitWaiters(client, "job", 0);
        }
        waitUntilAsserted(
                () -> assertThat(sandbox.sql("SELECT name FROM holdfast_lock UNION SELECT name FROM holdfast_row"))
                        .isEmpty());
    }

    @ParameterizedTest
    @CsvSource({"optimistic, pessimistic", "pessimistic, optimistic"})
    void variantMismatchErrorExplainsHowToSwitch(String first, String second) throws Exception {
        String namespace = "namespace=it's";
        LockClient old = sandbox.connect(first, namespace);
        long token = tokenOf(old, "job");
        assertThat(tokenOf(sandbox.connect(second, "namespace=other"), "job")).isPositive();

        String refusal = assertThatThrownBy(() -> sandbox.connect(second, namespace))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("uses " + first + " locking")
                .actual()
                .getMessage();
        sandbox.sql(refusal.substring(refusal.indexOf("UPDATE")));

        assertThat(tokenOf(sandbox.connect(second, namespace), "job")).isGreaterThan(token);
        assertThatThrownBy(old.lock("job")::lock).hasMessageContaining("uses " + second + " locking");
    }

    @Test
    void concurrentStartOfBothVariantsRejectsOne() throws Exception {
        CyclicBarrier start = new CyclicBarrier(2);
        List<Future<Boolean>> connected = List.of("optimistic", "pessimistic").stream()
                .map(locking -> Sandbox.start(() -> {
                    start.await();
                    try {
                        return tokenOf(sandbox.connect(locking), "job") > 0;
                    } catch (LockUnavailableException refused) {
                        return false;
                    }
                }))
                .toList();

        assertThat(connected.get(0).get()).isNotEqualTo(connected.get(1).get());
    }

    @Test
    void connectRejectsUnknownLayout() throws Exception {
        sandbox.connect("optimistic", "namespace=newer");
        sandbox.sql("UPDATE holdfast_namespace SET layout = 2");

        assertThatThrownBy(() -> sandbox.connect("optimistic")).hasMessageContaining("layout 2");
    }

    @OnBothVariants
    void checkReportsServerAndUnsafeSettings(String locking) throws Exception {
        LockClient client = sandbox.connect(locking);
        sandbox.sql("ALTER TABLE holdfast_namespace ENGINE = MyISAM");

        StoreReport report = client.admin().check();

        assertThat(report.server()).matches("(MySQL|MariaDB) \\d+\\.\\d+\\.\\d+");
        assertThat(report.warnings())
                .satisfiesExactly(
                        warning -> assertThat(warning).contains("innodb_flush_log_at_trx_commit is 2"),
                        warning -> assertThat(warning).contains("holdfast_namespace uses MyISAM"));
    }

    @Test
    void connectAcceptsCommonUrlForms() throws Exception {
        String url = " " + sandbox.url().replace("jdbc:mysql", "JDBC:MySQL") + "& Locking = PESSIMISTIC &pool-size= 5 ";
        sandbox.own(Locks.connect(url, LONG_TIMEOUTS));

        assertThat(sandbox.sql("SELECT locking FROM holdfast_namespace")).containsExactly("pessimistic");
    }

    @ParameterizedTest
    @CsvSource({
        "jdbc:postgresql://127.0.0.1/shop?password=hush-hush, Add the dependency dev.holdfast:lock-postgresql",
        "jdbc:mariadb://127.0.0.1/shop?password=hush-hush, Write jdbc:mysql: in place of jdbc:mariadb:",
        "jdbc:mysql:loadbalance://127.0.0.1/shop?password=hush-hush, in place of jdbc:mysql:loadbalance:",
        "jdbc:mysql:replication://127.0.0.1/shop?password=hush-hush, in place of jdbc:mysql:replication:",
        "URL&name-space=hush-hush, Write namespace",
        "URL&NameSpaces=hush-hush, Write namespace",
        "URL&amp;namespace=hush-hush, Write namespace",
        "URL&namepsace=hush-hush, Write namespace",
        "URL&lockng=pessimistic, Write locking",
        "URL&locking_mode=pessimistic, Write locking",
        "jdbc:h2:mem:shop;password=hush-hush, No backend accepts jdbc: URLs",
        "jdbc:mysql://127.0.0.1:1/shop?user=app;password=hush-hush, password inside another part",
        "jdbc:mysql://127.0.0.1:1/shop?user=app?password=hush-hush, password inside another part",
        "jdbc:mysql://127.0.0.1:1/shop&user=app&password=hush-hush, password inside another part",
        "URL&locking=hopeful, optimistic or pessimistic",
        "URL&pool-size=many, pool-size must be a whole number",
        "URL&locking=pessimistic&pool-size=2, from 3 to",
        "URL&clean-up-after=1ms, from 100 ms",
        "URL&password=hush-hush%zz, percent-encode",
        "URL&=hush-hush, cannot read the URL"
    })
    void invalidUrlErrorNamesCauseWithoutPassword(String url, String cause) {
        assertThatThrownBy(() -> Locks.connect(url.replace("URL", sandbox.url())))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause)
                .hasMessageNotContaining("hush-hush")
                .hasNoCause();
    }

    @Test
    void misspelledOptionProducesWarning() {
        LockClient client = sandbox.connect("optimistic", "storeTimeout=5s&poolsize=4&leese=1m&logger=StandardLogger");

        assertThat(client.admin().check().warnings())
                .filteredOn(warning -> warning.contains("URL"))
                .satisfiesExactly(
                        warning -> assertThat(warning).contains("storeTimeout", "store-timeout"),
                        warning -> assertThat(warning).contains("poolsize", "pool-size"),
                        warning -> assertThat(warning).contains("leese", "lease"));
    }

    @OnBothVariants
    void connectSkipsUnreachableHost(String locking) throws Exception {
        String url = sandbox.url().replace("//", "//" + Ports.HOST + ":" + Ports.reserve() + ",");

        Sandbox.exercise(
                sandbox.own(Locks.connect(url + "&locking=" + locking, LONG_TIMEOUTS)), sandbox.connect(locking));
    }

    @OnBothVariants
    void inspectingEmptyDatabaseCreatesNothing(String locking) throws Exception {
        for (String way : List.of("url", "hikari")) {
            LockAdmin admin = sandbox.connect(locking, way, sandbox.url(), 3, LONG_TIMEOUTS.withAdminOnly())
                    .admin();

            assertThat(admin.list("", 10)).isEmpty();
            assertThat(admin.inspect("job").holders()).isEmpty();
            assertThat(admin.forceRelease("job", "some-id")).isFalse();
            assertThat(sandbox.sql("SHOW TABLES")).isEmpty();
        }
    }

    @OnBothVariants
    void inspectionRegistersNoNamespaceAndNeedsOnlySelect(String locking) throws Exception {
        sandbox.connect(locking, "namespace=other");
        String url = sandbox.urlWithRights("SELECT") + "&locking=" + locking;
        LockAdmin admin =
                sandbox.own(Locks.connect(url, LONG_TIMEOUTS.withAdminOnly())).admin();
        assertThat(sandbox.sql("SELECT namespace FROM holdfast_namespace")).containsExactly("other");

        try (Hold hold = sandbox.connect(locking).lock("job").acquire(WAIT)) {
            assertThat(admin.list("", 10)).hasSize(1);
        }
    }

    @OnBothVariants
    void inspectionByRegularClientRecreatesNoTable(String locking) throws Exception {
        LockAdmin admin = sandbox.connect(locking, "clean-up-after=24h").admin();
        sandbox.sql("DROP TABLE " + String.join(", ", sandbox.sql("SHOW TABLES")));

        assertThat(admin.list("", 10)).isEmpty();
        assertThat(admin.inspect("job").holders()).isEmpty();
        assertThat(sandbox.sql("SHOW TABLES")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"8.0.11-TiDB-v8.5.0, TiDB", "8.0.40-Vitess, Vitess"})
    void connectRejectsWireCompatibleProduct(String version, String product) {
        PlainPool pool = sandbox.own(new PlainPool(() -> {
            Connection real = sandbox.connection();
            return PlainPool.proxy(Connection.class, (proxy, method, arguments) -> {
                if (method.getName().equals("prepareStatement")) {
                    arguments[0] = arguments[0].toString().replace("VERSION()", "'" + version + "'");
                }
                return PlainPool.forward(real, method, arguments);
            });
        }));

        assertThatThrownBy(() -> sandbox.connect("optimistic", pool.dataSource()))
                .hasMessageContaining("leads to " + product);
        assertThatThrownBy(() -> JdbcFence.on(pool.dataSource())).hasMessageContaining("leads to " + product);
    }

    @Test
    void urlWithoutUsableDatabaseReportsCause() {
        assertThatThrownBy(() -> Locks.connect(sandbox.url().replace(sandbox.database, ""), LONG_TIMEOUTS))
                .hasMessageContaining("Name one in the URL");
        assertThatThrownBy(() -> Locks.connect(sandbox.url().replace(sandbox.database, "absent"), LONG_TIMEOUTS))
                .hasMessageContainingAll(sandbox.server.hostAndPort(), "Unknown database 'absent'");
    }

    @Test
    void connectRejectsDataSourceOfAnotherProduct() {
        PlainPool pool = sandbox.own(new PlainPool(() -> {
            Connection real = sandbox.connection();
            Object postgres = PlainPool.proxy(DatabaseMetaData.class, (proxy, method, none) -> "PostgreSQL");
            return PlainPool.proxy(
                    Connection.class,
                    (proxy, method, arguments) -> method.getName().equals("getMetaData")
                            ? postgres
                            : PlainPool.forward(real, method, arguments));
        }));

        assertThatThrownBy(() -> JdbcLocks.optimistic(pool.dataSource()))
                .hasMessageContaining("leads to PostgreSQL, but lock-jdbc works only with MySQL");
    }
}
