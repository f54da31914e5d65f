package dev.holdfast.cli;

import static dev.holdfast.cli.CliProcess.WAIT_TIMEOUT;
import static dev.holdfast.cli.CliProcess.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import dev.holdfast.cli.common.StoreCommand;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code run --slot}, {@code --gap} and {@code --permits}, which are the same on every backend. */
class JobsAndPermitsIT {
    private static RedisServer redis;
    private static String url;
    private static LockClient application;

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        url = redis.url() + "?store-timeout=30s";
        application = Locks.connect(url);
    }

    @AfterAll
    static void stop() {
        try (RedisServer last = redis) {
            application.close();
        }
    }

    @Test
    void runWithinGapIsSkippedWithoutOutputAfterFailedRun() throws Exception {
        String[] args = {"run", "--gap", "1h", "report", "--", "sh", "-c", "echo ran; exit 7"};

        assertThat(CliResult.runWithUrl(url, args)).isEqualTo(new CliResult(7, "ran\n", ""));
        assertThat(CliResult.runWithUrl(url, args)).isEqualTo(new CliResult(0, "", ""));
    }

    @Test
    @Tag("slow")
    void hostsInThreeZonesRunEachSlotOnce() throws Exception {
        List<CliProcess> hosts = new ArrayList<>();
        Instant before = getCurrentDaySlot();
        try {
            for (String zone : List.of("UTC", "Asia/Kathmandu", "Pacific/Kiritimati")) {
                hosts.add(new CliProcess(
                        Map.of(StoreCommand.URL_VARIABLE, url, "TZ", zone),
                        CliProcess.buildCommand("run", "--slot", "1d", "backup", "--", "echo", "ran")));
            }
            StringBuilder output = new StringBuilder();
            for (CliProcess host : hosts) {
                output.append(host.awaitExit().assertSuccess());
            }
            // The test itself may straddle the border between two slots.
            long slots = Stream.of(before, getCurrentDaySlot()).distinct().count();
            assertThat(output.toString().lines().count()).isBetween(1L, slots);
            assertThat(application.admin().lastStart("backup").orElseThrow()).isIn(before, getCurrentDaySlot());
        } finally {
            hosts.forEach(CliProcess::close);
        }
    }

    private static Instant getCurrentDaySlot() {
        long day = Duration.ofDays(1).toSeconds();
        return Instant.ofEpochSecond((Instant.now().getEpochSecond() + 30) / day * day);
    }

    @Test
    @Tag("slow")
    void runIsSkippedWhileLockIsHeldAndVerboseReportsIt() throws Exception {
        try (Hold running = application.lock("long").acquire(WAIT_TIMEOUT)) {
            CliResult run = CliResult.runWithUrl(url, "run", "--verbose", "--slot", "1m", "long", "--", "echo", "ran");

            assertThat(run.status()).isZero();
            assertThat(run.out()).isEmpty();
            assertThat(run.err()).contains("holdfast: Skipped job \"long\"");
        }
    }

    @Test
    void inspectPrintsLockWhenReplicaRejectsMarkRead() {
        try (RedisServer replica = RedisServer.start()) {
            assertThat(replica.send("REPLICAOF " + Ports.HOST + " " + Ports.reserve()))
                    .isEqualTo("+OK");
            CliResult run = CliResult.runInProcess("inspect", "a", "--url", replica.url() + "?store-timeout=30s");

            assertThat(run.assertErrorLine(0)).contains("No last start is shown");
            assertThat(run.out()).isEqualTo("Lock \"a\" is free.\n");
        }
    }

    @Test
    void runWithPermitsHoldsOnePermit() throws Exception {
        try (Hold first = application.semaphore("pool", 2).acquire(WAIT_TIMEOUT);
                CliProcess run =
                        CliProcess.start(url, "run", "--permits", "2", "pool", "--", "sh", "-c", "echo in; read x")) {
            run.awaitOutput("in");
            assertThat(application.semaphore("pool", 2).tryAcquire()).isEmpty();

            run.writeInput("\n");
            assertThat(run.awaitExit().assertSuccess()).isEqualTo("in\n");
            assertThat(application.admin().inspect("pool").holders()).hasSize(1);
        }
    }

    @Test
    @Tag("slow")
    void permitWaitEndsOnTimeoutOrSignal() throws Exception {
        try (Hold only = application.semaphore("full", 1).acquire(WAIT_TIMEOUT)) {
            CliResult busy =
                    CliResult.runWithUrl(url, "run", "--permits", " 1 ", "--wait", "0", "full", "--", "echo", "ran");
            assertThat(busy.assertErrorLine(75)).contains("\"full\"", "in use");

            try (CliProcess run = CliProcess.start(url, "run", "--permits", "1", "full", "--", "echo", "ran")) {
                await().until(() ->
                        application.admin().inspect("full").holders().size() == 2);
                run.sendSignal("TERM");
                assertThat(run.awaitExit()).isEqualTo(new CliResult(143, "", ""));
            }
            assertThat(application.admin().inspect("full").holders()).hasSize(1);
        }
    }

    @ParameterizedTest
    @Tag("slow")
    @CsvSource(delimiter = '|', textBlock = """
                    --permits=0 | 1 to 1,000 permits
                    --gap=0s    | from 1 ms to 366 days
                    """)
    void outOfRangeValueIsRejected(String option, String cause) throws Exception {
        assertThat(CliResult.runWithUrl("memory:", "run", option, "a", "--", "true")
                        .assertErrorLine(64))
                .contains(cause);
    }
}
