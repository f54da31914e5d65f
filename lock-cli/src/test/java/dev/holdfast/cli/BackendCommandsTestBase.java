package dev.holdfast.cli;

import static dev.holdfast.cli.CliProcess.WAIT_TIMEOUT;
import static dev.holdfast.cli.CliProcess.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.Server;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Runs every command against a real server, with an application client on the same locks. One subclass per backend. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class BackendCommandsTestBase {
    Server server;
    String url;
    LockClient application;

    abstract Server startServer();

    /** Returns a pattern for what {@code check} calls the server. */
    abstract String productPattern();

    String url(Server server) {
        return server.url();
    }

    @BeforeAll
    void start() {
        server = startServer();
        String plain = url(server);
        // A long timeout, because concurrently starting JVMs compete for CPU.
        url = plain + (plain.contains("?") ? "&" : "?") + "store-timeout=30s";
        application = Locks.connect(url, LockOptions.defaults().withClientName("the application"));
    }

    @AfterAll
    void stop() {
        try (Server last = server) {
            application.close();
        }
    }

    @Test
    void runWaitsForLockThenHoldsAndReleasesIt() throws Exception {
        Hold first = application.lock("turn").acquire(WAIT_TIMEOUT);
        try (CliProcess run =
                CliProcess.start(url, "run", "turn", "--", "sh", "-c", "echo $HOLDFAST_TOKEN; read x; exit 7")) {
            await().until(() -> application.admin().inspect("turn").waiters().size() == 1);
            assertThat(run.readOutput()).isEmpty();
            first.close();

            run.awaitOutput("\n");
            long token = Long.parseLong(run.readOutput().strip());
            assertThat(token).isGreaterThan(first.token());
            assertThat(application.lock("turn").tryAcquire()).isEmpty();

            run.writeInput("\n");
            assertThat(run.awaitExit()).isEqualTo(new CliResult(7, token + "\n", ""));
            try (Hold last = application.lock("turn").tryAcquire().orElseThrow()) {
                assertThat(last.token()).isGreaterThan(token);
            }
        }
    }

    @Test
    void runSharesLockOnlyWithSharedOption() throws Exception {
        try (Hold reader = application.readWriteLock("read").readLock().acquire(WAIT_TIMEOUT)) {
            assertThat(CliResult.runWithUrl(url, "run", "--shared", "--wait", "0", "read", "--", "echo", "ran")
                            .assertSuccess())
                    .isEqualTo("ran\n");

            CliResult busy = CliResult.runWithUrl(url, "run", "--fair", "--wait", "300ms", "read", "--", "echo", "ran");
            assertThat(busy.assertErrorLine(75)).contains("\"read\"", "the application");
            assertThat(busy.out()).isEmpty();
        }
    }

    @Test
    void releaseOfInspectedClaimStopsCommand() throws Exception {
        try (CliProcess run =
                CliProcess.start(url + "&lease=6s", "run", "stuck", "--", "sh", "-c", "echo $$; exec sleep 300")) {
            run.awaitOutput("\n");
            ProcessHandle command =
                    ProcessHandle.of(Long.parseLong(run.readOutput().strip())).orElseThrow();
            CompletableFuture<Hold> next = application.lock("stuck").acquireAsync(WAIT_TIMEOUT);
            await().until(() -> application.admin().inspect("stuck").waiters().size() == 1);

            JsonObject lock = JsonParser.parseString(CliResult.runWithUrl(url, "inspect", "stuck", "--json")
                            .assertSuccess())
                    .getAsJsonObject();
            JsonObject holder = lock.getAsJsonArray("holders").get(0).getAsJsonObject();
            assertThat(holder.get("clientName").getAsString())
                    .endsWith("(pid " + run.handle().pid() + ")");
            assertThat(lock.get("waiters").toString()).contains("the application");

            String claim = holder.get("id").getAsString();
            assertThat(CliResult.runWithUrl(url, "release", "stuck", "--claim", claim)
                            .assertSuccess())
                    .contains("Released", claim);
            assertThat(run.awaitExit().assertErrorLine(79)).contains("\"stuck\"", "stopped");
            assertThat(command.isAlive()).isFalse();

            try (Hold successor = next.get()) {
                assertThat(CliResult.runWithUrl(url, "release", "stuck", "--claim", claim)
                                .assertErrorLine(1))
                        .contains("no claim");
                assertThat(application.admin().inspect("stuck").holders()).hasSize(1);
            }
        }
    }

    @Test
    void listFiltersByPrefix() throws Exception {
        try (AutoCloseable held = application.acquireAll(List.of("job:b\n", "job:a", "jobs"), WAIT_TIMEOUT)) {
            assertThat(CliResult.runWithUrl(url, "list", "job:").assertSuccess().lines())
                    .satisfiesExactly(
                            line -> assertThat(line).matches("LOCK +STATE +MODE +FOR +CLIENT +CLAIM"),
                            line -> assertThat(line).matches("job:a +held +exclusive +\\d.*s +the application +\\S+"),
                            line -> assertThat(line).startsWith("\"job:b\\u000a\"  held"));
        }
    }

    @Test
    void checkPrintsServerReport() throws Exception {
        assertThat(CliResult.runWithUrl(url, "check").assertSuccess())
                .containsPattern("Server +" + productPattern())
                .containsPattern("Round trip +\\d+\\.\\d ms")
                .containsPattern("Lease in force +\\d")
                .contains("Warning");
    }

    @Test
    void unreachableStorePrintsOneLineAndExits69() throws Exception {
        String unusedAddress = Ports.HOST + ":" + Ports.reserve();
        String unreachable = url.replace(server.hostAndPort(), unusedAddress).replace("timeout=30s", "timeout=1s");
        CliResult run = CliResult.runWithUrl(unreachable, "run", "any", "--", "echo", "ran");
        assertThat(run.assertErrorLine(69)).contains(unusedAddress);
        assertThat(run.out()).isEmpty();
    }
}
