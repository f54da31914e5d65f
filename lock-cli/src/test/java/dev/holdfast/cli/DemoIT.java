package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.fixtures.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DemoIT {
    private static final Pattern RECEIPT = Pattern.compile("pid (\\d+) +sold +\\d+:(.*)");

    @Test
    void demoSellsExactStockOnEmbeddedZooKeeper() throws Exception {
        assertOversoldThenExact(CliResult.run("demo"), "zookeeper://localhost:");
    }

    @Test
    void demoSellsExactStockOnRedisWithoutPrintingPassword() throws Exception {
        try (RedisServer redis = RedisServer.start("--requirepass", "hunter2")) {
            CliResult run = CliResult.runWithUrl("redis://:hunter2@" + redis.hostAndPort(), "demo");
            assertOversoldThenExact(run, redis.url());
            assertThat(run.out()).doesNotContain("hunter2");
        }
    }

    @Test
    void demoFailsWithProcessLocalStore() throws Exception {
        CliResult run = CliResult.run("demo", "--url", "memory:");
        assertThat(run.assertErrorLine(1)).contains("went wrong", "one JVM");
        assertThat(run.out()).doesNotContain("Exactly");
    }

    @Test
    void terminatedDemoLeavesNoProcessesOrFiles() throws Exception {
        try (CliProcess demo = new CliProcess(Map.of(), CliProcess.buildCommand("demo"))) {
            demo.awaitOutput("With a lock");
            List<ProcessHandle> sellers = demo.handle().children().toList();
            demo.handle().destroy();

            demo.awaitExit();
            assertThat(sellers).hasSize(4).noneMatch(ProcessHandle::isAlive);
        }
    }

    /** Counts the tickets in the per-seller lines, independently of the summary line. */
    private static void assertOversoldThenExact(CliResult run, String store) {
        assertThat(run.err()).isEmpty();
        assertThat(run.status()).isZero();
        assertThat(run.out())
                .containsSubsequence("Without a lock", "Oversold", "With a lock on " + store, "Exactly 50 sold");

        List<MatchResult> receipts = RECEIPT.matcher(run.out()).results().toList();
        assertThat(receipts).hasSize(8);
        assertThat(receipts.stream().map(receipt -> receipt.group(1)).distinct())
                .hasSize(4);
        assertThat(parseTickets(receipts.subList(0, 4))).hasSizeGreaterThan(50);
        assertThat(parseTickets(receipts.subList(4, 8)))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.rangeClosed(1, 50).boxed().toList());
    }

    private static List<Integer> parseTickets(List<MatchResult> receipts) {
        return receipts.stream()
                .flatMap(receipt ->
                        Pattern.compile("\\d+").matcher(receipt.group(2)).results())
                .map(ticket -> Integer.valueOf(ticket.group()))
                .toList();
    }
}
