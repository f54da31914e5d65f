package dev.holdfast.cli;

import static dev.holdfast.cli.MoveCommandTest.findValues;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.cli.common.StoreCommand;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Server;
import dev.holdfast.fixtures.ZooKeeperServer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Follows a plan from a real Redis to a real ZooKeeper, with the settings in the environment. */
@Tag("slow")
class MoveIT {
    private static final String TIMEOUT_QUERY = "?store-timeout=30s";

    @Test
    void tokensIncreaseAndJobRunsOnceAcrossBothDeployments() throws Exception {
        try (Server redis = RedisServer.start();
                Server zooKeeper = ZooKeeperServer.start()) {
            String oldUrl = redis.url() + TIMEOUT_QUERY;
            String newUrl = "zookeeper://app:hunter2@" + zooKeeper.hostAndPort() + "/moved" + TIMEOUT_QUERY;
            String plan = runCli(newUrl, oldUrl, "move", "plan").assertSuccess();
            assertThat(plan).doesNotContain("hunter2").contains("Put back");
            List<String> urls = findValues(plan.replace("***", "app:hunter2"), "HOLDFAST_URL='(.*)'");

            String[] job = {"run", "--gap", "1h", "report", "--", "echo", "ran"};
            assertThat(runCli(oldUrl, "", job).assertSuccess()).isEqualTo("ran\n");
            long plain = acquireToken(oldUrl, "");
            assertThat(runCli(urls.get(0), oldUrl, job).assertSuccess()).isEmpty();
            assertThat(runCli(urls.get(0), oldUrl, "demo").assertSuccess()).contains("moving from redis://");
            long dualWriteToken = acquireToken(urls.get(0), oldUrl);
            assertThat(runCli(urls.get(1), "", job).assertSuccess()).isEmpty();
            assertThat(List.of(plain, dualWriteToken, acquireToken(urls.get(1), "")))
                    .isSorted()
                    .doesNotHaveDuplicates();

            assertThat(runCli(newUrl, oldUrl, job).assertErrorLine(64)).contains("Add the prefix");
            assertThat(runCli("shift:5:" + newUrl, "", "run", "a", "--", "true").assertErrorLine(69))
                    .contains("too low")
                    .doesNotContain("hunter2");
        }
    }

    private static long acquireToken(String url, String fromUrl) throws Exception {
        return Long.parseLong(runCli(url, fromUrl, "run", "a", "--", "sh", "-c", "echo $HOLDFAST_TOKEN")
                .assertSuccess()
                .strip());
    }

    private static CliResult runCli(String url, String fromUrl, String... args) throws Exception {
        return CliResult.run(
                Map.of(StoreCommand.URL_VARIABLE, url, StoreCommand.FROM_URL_VARIABLE, fromUrl),
                CliProcess.buildCommand(args));
    }
}
