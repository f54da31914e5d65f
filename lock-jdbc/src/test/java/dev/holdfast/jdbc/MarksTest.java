package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedJob;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.jdbc.internal.MySqlProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Marks;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is peculiar to marks in MySQL. The kit checks the rest. */
class MarksTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    static Marks marksAt(Sandbox sandbox, String url) {
        return marksAt(sandbox, url, LONG_TIMEOUTS);
    }

    static Marks marksAt(Sandbox sandbox, String url, LockOptions options) {
        List<LockStore> opened = new ArrayList<>();
        sandbox.own(Locks.connect(
                context -> {
                    opened.add(new MySqlProvider().open(url, context));
                    return opened.get(0);
                },
                options));
        return opened.get(0).marks().orElseThrow();
    }

    private boolean hasTable() throws SQLException {
        return sandbox.sql("SHOW TABLES").contains("holdfast_mark");
    }

    @OnBothVariants
    void onlyRaiseCreatesOrRecreatesTable(String locking) throws Exception {
        LockClient client = sandbox.connect(locking);
        client.admin().check();
        assertThat(client.admin().lastStart("job")).isEmpty();
        assertThat(hasTable()).isFalse();

        Instant slot = Instant.now();
        client.job("job").tryStart(slot).orElseThrow().close();
        assertThat(client.job("job").tryStart(slot)).isEmpty();

        sandbox.sql("DROP TABLE holdfast_mark");
        assertThat(client.admin().lastStart("job")).isEmpty();
        assertThat(hasTable()).isFalse();
        client.job("job").tryStart(slot).orElseThrow().close();
        assertThat(client.admin().lastStart("job")).isPresent();
    }

    @Test
    void userWithoutMarkPrivilegesPassesCheckAndJobErrorNamesRemedy() throws Exception {
        List<String> expectedWarnings =
                sandbox.connect("optimistic").admin().check().warnings();
        String url = sandbox.urlWithRights("USAGE");
        String user = url.replaceFirst(".*user=(\\w+).*", "$1");
        for (String table : List.of("holdfast_namespace", "holdfast_lock")) {
            sandbox.server.execute("GRANT SELECT, INSERT, UPDATE, DELETE ON %s.%s TO %s@'%%'"
                    .formatted(sandbox.database, table, user));
        }
        LockClient client = sandbox.own(Locks.connect(url, LONG_TIMEOUTS));

        assertThat(client.admin().check().warnings()).isEqualTo(expectedWarnings);
        assertThatThrownBy(() -> client.job("job").tryStart(Instant.now()))
                .hasMessageContainingAll("holdfast_mark", "schema.sql");
    }

    @Test
    void userWithoutCreatePrivilegeReadsZeroAndRaisesOnceTableExists() throws Exception {
        Marks owner = marksAt(sandbox, sandbox.url());
        Marks marks = marksAt(sandbox, sandbox.urlWithRights("SELECT, INSERT, UPDATE, DELETE"));

        assertThat(marks.read("a").value()).isZero();
        assertThatThrownBy(() -> marks.raise("a", 1, HOUR)).hasMessageContainingAll("holdfast_mark", "schema.sql");

        owner.raise("a", 1, HOUR);
        assertThat(marks.raise("a", 2, HOUR).value()).isOne();
    }

    @Test
    void variantsHaveSeparateMarks() throws Exception {
        Marks optimistic = marksAt(sandbox, sandbox.url());
        optimistic.raise("a", 5, HOUR);
        sandbox.sql("UPDATE holdfast_namespace SET locking = 'pessimistic'");

        assertThat(marksAt(sandbox, sandbox.url() + "&locking=pessimistic")
                        .raise("a", 9, HOUR)
                        .value())
                .isZero();
        assertThat(optimistic.read("a").value()).isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"useAffectedRows=false", "useAffectedRows=true&useServerPrepStmts=false"})
    void concurrentFirstRaisesOfLargeValuesReturnPreviousValue(String driver) throws Exception {
        Marks marks = marksAt(sandbox, sandbox.url() + "&" + driver);
        List<Future<Long>> raises = LongStream.range(0, 8)
                .mapToObj(i -> Sandbox.start(() ->
                        marks.raise("a", Long.MAX_VALUE - 1, Marks.FOREVER).value()))
                .toList();
        List<Long> replaced = new ArrayList<>();
        for (Future<Long> raise : raises) {
            replaced.add(raise.get());
        }

        assertThat(replaced).containsOnly(0L, Long.MAX_VALUE - 1).containsOnlyOnce(0L);
        assertThat(marks.raise("a", 1, HOUR).value()).isEqualTo(Long.MAX_VALUE - 1);
        assertThat(marks.raise("a", Long.MAX_VALUE, HOUR).value()).isEqualTo(Long.MAX_VALUE - 1);
        assertThat(marks.read("a").value()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void markThatExpiresDuringRaiseIsNotRevived() throws Exception {
        PlainPool pool = sandbox.own(new PlainPool(sandbox::connection));
        DistributedJob job = sandbox.connect("optimistic", pool.dataSource()).job("a");
        Marks marks = marksAt(sandbox, sandbox.url());
        Instant slot = Instant.now();
        // The job finds no mark, and another client's greater one comes before it raises and expires before it writes.
        boolean ran = job.runUntilDone(slot, HOUR, hold -> {
            marks.raise("job:a", Long.MAX_VALUE, Duration.ofSeconds(1));
            pool.hook = statement -> {
                if (statement.startsWith("UPDATE holdfast_mark")) {
                    waitUntilAsserted(
                            () -> assertThat(marks.read("job:a").value()).isZero());
                }
            };
        });

        assertThat(ran).isTrue();
        assertThat(marks.read("job:a").value()).isEqualTo(slot.toEpochMilli());
    }

    @Test
    void firstRaiseDeletesExpiredMarks() throws Exception {
        Marks gone = marksAt(sandbox, sandbox.url());
        gone.raise("first", 1, HOUR);
        gone.raise("old", 1, Duration.ofMillis(1));
        waitUntilAsserted(() -> assertThat(gone.read("old").value()).isZero());

        marksAt(sandbox, sandbox.url()).raise("live", 1, HOUR);

        assertThat(sandbox.sql("SELECT name FROM holdfast_mark")).containsExactlyInAnyOrder("first", "live");
    }

    @OnBothVariants
    void cleanUpDeletesExpiredMarks(String locking) throws Exception {
        Marks marks = marksAt(sandbox, sandbox.url() + "&clean-up-after=100ms&locking=" + locking);
        marks.raise("live", 1, HOUR);
        marks.raise("old", 1, Duration.ofMillis(1));

        waitUntilAsserted(
                () -> assertThat(sandbox.sql("SELECT name FROM holdfast_mark")).containsExactly("live"));
    }
}
