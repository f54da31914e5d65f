package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static dev.holdfast.jdbc.Sandbox.WAIT;
import static dev.holdfast.jdbc.Sandbox.awaitWaiters;
import static dev.holdfast.jdbc.Sandbox.exercise;
import static dev.holdfast.jdbc.Sandbox.tokenOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.fixtures.MySqlPair;
import dev.holdfast.fixtures.MySqlServer;
import dev.holdfast.spi.Marks;
import dev.holdfast.tck.TcpRelay;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A primary that is demoted while clients keep their connections to it, and only new ones reach its successor. */
@Tag("slow")
class SwitchoverTest {
    private static final LockOptions OPTIONS = LONG_TIMEOUTS.withLease(Duration.ofSeconds(6));

    @AutoClose
    private static MySqlPair pair;

    @AutoClose
    private final Sandbox sandbox = new Sandbox(pair.primary());

    private final TcpRelay address = sandbox.own(TcpRelay.to(pair.primary().address()));

    @BeforeAll
    static void startServers() throws SQLException {
        pair = MySqlPair.start();
    }

    private LockClient connect(String locking, String way) throws SQLException {
        return sandbox.connect(locking, way, sandbox.urlVia(address), 20, OPTIONS);
    }

    private void switchOver() throws SQLException {
        pair.switchOver();
        address.redirect(pair.primary().address());
    }

    @ParameterizedTest
    @ValueSource(strings = {"url", "hikari"})
    void pessimisticHoldIsLostAndWaiterMovesToNewPrimary(String way) throws Exception {
        Hold hold = connect("pessimistic", way).readWriteLock("job").readLock().acquire(WAIT);
        LockClient otherClient = connect("pessimistic", way);
        CompletableFuture<Hold> waiter = otherClient.lock("job").acquireAsync(WAIT);
        awaitWaiters(otherClient, "job", 1);

        switchOver();

        waitUntilAsserted(() -> assertThat(hold.isValid()).isFalse());
        try (Hold next = waiter.get()) {
            assertThat(next.token()).isGreaterThan(hold.token());
            assertThat(connect("pessimistic", way).lock("job").tryAcquire()).isEmpty();
        }
    }

    @Test
    void pessimisticWriterDetectsInterveningHolderAfterFailback() throws Exception {
        Hold hold = sandbox.connect("pessimistic", "lease=1h").lock("job").acquire(WAIT);
        switchOver();
        tokenOf(connect("pessimistic", "url"), "job");
        switchOver();

        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"url", "hikari", "druid"})
    void optimisticHoldSurvivesSwitchover(String way) throws Exception {
        try (Hold hold = connect("optimistic", way).lock("job").acquire(WAIT)) {
            switchOver();

            assertThat(connect("optimistic", "url").lock("job").tryAcquire(OPTIONS.lease()))
                    .isEmpty();
            assertThat(hold.isValid()).isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource({"optimistic, url", "optimistic, hikari", "pessimistic, url", "pessimistic, hikari", "pessimistic, druid"
    })
    void firstAttemptAfterSwitchoverReachesNewPrimary(String locking, String way) throws Exception {
        LockClient client = connect(locking, way);
        client.acquireAll(List.of("a", "b", "c"), WAIT).close();

        switchOver();

        try (Hold hold = client.lock("job").tryAcquire().orElseThrow()) {
            assertThat(connect(locking, "url").lock("job").tryAcquire()).isEmpty();
        }
    }

    @OnBothVariants
    void privilegedUserCannotLockOnDemotedPrimary(String locking) throws Exception {
        LockClient client = connect(locking, "url");
        tokenOf(client, "job");
        switchOver();
        pair.replica().execute("SET GLOBAL read_only = OFF", "STOP REPLICA", "SET GLOBAL read_only = ON");

        try (Hold hold = connect(locking, "url").lock("job").acquire(WAIT)) {
            assertThat(client.lock("job").tryAcquire()).isEmpty();
        }
    }

    @OnBothVariants
    void demotedServerRejectsMarksWithOrWithoutTable(String locking) throws Exception {
        String url = sandbox.url() + "&locking=" + locking;
        Marks onOld = MarksTest.marksAt(sandbox, url, LONG_TIMEOUTS.withStoreTimeout(Duration.ofSeconds(1)));
        switchOver();
        Runnable refuses = () -> {
            assertThatThrownBy(() -> onOld.read("a")).hasMessageContaining("read-only");
            assertThatThrownBy(() -> onOld.raise("a", 2, WAIT)).hasMessageContaining("read-only");
        };
        refuses.run();

        MarksTest.marksAt(sandbox, sandbox.urlVia(address) + "&locking=" + locking)
                .raise("a", 1, WAIT);
        pair.awaitReplica();
        refuses.run();
    }

    @OnBothVariants
    void multiHostUrlFollowsPrimary(String locking) throws Exception {
        String both = sandbox.url().replace("//", "//" + pair.replica().hostAndPort() + ",");
        pair.awaitReplica();
        LockClient client = sandbox.connect(locking, "url", both, 5, OPTIONS);
        long token = tokenOf(client, "job");

        pair.switchOver();

        assertThat(tokenOf(client, "job")).isGreaterThan(token);
    }

    @Test
    void optimisticLocksAndFenceIgnoreStaleReplicaBehindShardingSphere(@TempDir Path directory) throws Exception {
        DataSource splitting = shardingSphere(directory);
        LockClient client = sandbox.connect("optimistic", splitting, OPTIONS);
        LockClient longTimeoutClient = sandbox.connect("optimistic", splitting);
        exercise(longTimeoutClient, sandbox.connect("optimistic"));
        JdbcFence fence = JdbcFence.on(splitting);
        pair.stallReplica();

        try (Hold hold = client.lock("held").acquire(WAIT)) {
            assertThat(client.admin().list("", 10)).hasSize(1);
            assertThat(sandbox.connect("optimistic").lock("held").tryAcquire(OPTIONS.lease()))
                    .isEmpty();
        }
        exercise(longTimeoutClient, sandbox.connect("optimistic"));
        Sandbox.runContendedWorkload(longTimeoutClient);
        assertThat(client.admin().check().server()).matches("(MySQL|MariaDB) .*");
        try (Connection transaction = splitting.getConnection()) {
            transaction.setAutoCommit(false);
            fence.check(transaction, "report", 2);
            transaction.commit();
            assertThatThrownBy(() -> fence.check(transaction, "report", 1)).isInstanceOf(LockLostException.class);
            transaction.rollback();
        }
    }

    @Test
    void jobsRequireKnownTableBehindShardingSphere(@TempDir Path early, @TempDir Path late) throws Exception {
        LockClient unaware = sandbox.connect("optimistic", shardingSphere(early));
        LockClient direct = sandbox.connect("optimistic");
        Sandbox.runJob(direct, direct, "hourly");

        assertThatThrownBy(() -> unaware.admin().lastStart("hourly"))
                .hasMessageContainingAll("holdfast_mark", "schema.sql");

        LockClient aware = sandbox.connect("optimistic", shardingSphere(late));
        pair.stallReplica();
        Sandbox.runJob(aware, direct, "nightly");
    }

    @Test
    void pessimisticLocksAreRejectedBehindShardingSphere(@TempDir Path directory) throws Exception {
        DataSource splitting = shardingSphere(directory);

        assertThatThrownBy(() -> sandbox.connect("pessimistic", splitting))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("sends reads to another server");
    }

    private DataSource shardingSphere(Path directory) throws Exception {
        pair.awaitReplica();
        List<String> sources = Stream.of(pair.primary(), pair.replica())
                .map(server -> server.url(sandbox.database, MySqlServer.USER, MySqlServer.PASSWORD))
                .map(url ->
                        "{dataSourceClassName: com.zaxxer.hikari.HikariDataSource, jdbcUrl: '%s', username: %s, password: %s}"
                                .formatted(url, MySqlServer.USER, MySqlServer.PASSWORD))
                .toList();
        Path rules = Files.writeString(
                directory.resolve("rules.yaml"), """
                databaseName: %s
                dataSources:
                  writer: %s
                  reader: %s
                rules:
                - !SINGLE
                  tables: ["*.*"]
                - !READWRITE_SPLITTING
                  dataSourceGroups:
                    both: {writeDataSourceName: writer, readDataSourceNames: [reader]}
                """.formatted(sandbox.database, sources.get(0), sources.get(1)));
        return sandbox.pool(config -> config.setJdbcUrl("jdbc:shardingsphere:absolutepath:" + rules));
    }
}
