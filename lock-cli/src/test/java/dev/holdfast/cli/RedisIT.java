package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import dev.holdfast.cli.common.ExitStatus;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Server;
import java.util.List;
import org.junit.jupiter.api.Test;

class RedisIT extends BackendCommandsTestBase {
    @Override
    Server startServer() {
        return RedisServer.start("--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru");
    }

    @Override
    String productPattern() {
        return "(Redis|Valkey) \\d";
    }

    @Test
    void checkWarnsOfEviction() throws Exception {
        assertThat(CliResult.runWithUrl(url + "&lease=12s", "check").assertSuccess())
                .containsPattern("Warning +.*allkeys-lru")
                .contains("Lease in force  12 s");
    }

    @Test
    void listUsesAndReportsNamespace() throws Exception {
        try (LockClient shop = Locks.connect(url + "&namespace=shop");
                Hold held = shop.lock("cart").acquire(CliProcess.WAIT_TIMEOUT)) {
            assertThat(CliResult.runWithUrl(url, "list", "cart").assertSuccess())
                    .contains("in the default namespace");
            assertThat(CliResult.runWithUrl(url, "list", "--namespace", " shop ")
                            .assertSuccess())
                    .contains("cart");
            assertThat(CliResult.runWithUrl(url + "&namespace=shop", "list", "--namespace", "other")
                            .status())
                    .isEqualTo(ExitStatus.USAGE);
        }
    }

    @Test
    void listReportsTruncation() throws Exception {
        try (HoldGroup held = application.acquireAll(List.of("many:1", "many:2"), CliProcess.WAIT_TIMEOUT)) {
            CliResult run = CliResult.runWithUrl(url, "list", "many:", "--limit", "1");
            assertThat(run.assertErrorLine(0)).contains("--limit");
            assertThat(run.out()).hasLineCount(2);
        }
    }
}
