package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Plans, and the mistakes that an operator can make in following one. */
class MoveCommandTest {
    private final String oldUrl = "memory:old-" + UUID.randomUUID();
    private final String newUrl = "memory:new-" + UUID.randomUUID();

    @Test
    void plannedSettingsKeepTokensIncreasing() {
        String plan = runCli("move plan --from OLD --to NEW").assertSuccess();
        String n = findValues(plan, "N = (\\d+)").get(0);
        List<String> urls = findValues(plan, "HOLDFAST_URL='(.*)'");

        assertThat(urls).containsExactly("move:" + n + ":" + newUrl, "shift:" + n + ":" + newUrl);
        assertThat(findValues(plan, "holdfast\\.url=(.*)")).isEqualTo(urls);
        assertThat(findValues(plan, "HOLDFAST_FROM_URL='(.*)'")).containsExactly(oldUrl);
        assertThat(findValues(plan, "holdfast\\.from-url=(.*)")).containsExactly(oldUrl);
        assertThat(List.of(
                        acquireToken(oldUrl),
                        acquireToken(urls.get(0)),
                        acquireToken(urls.get(1)),
                        acquireToken(urls.get(0))))
                .isSorted()
                .doesNotHaveDuplicates();
    }

    @Test
    void plannedCommandsSucceedWithoutCutOver() {
        String plan = runCli("move plan --from OLD --to NEW --namespace shop").assertSuccess();
        List<String> commands = findValues(plan, "(?m)^ +holdfast (.*)");

        assertThat(commands).hasSize(5).allMatch(command -> command.endsWith("?namespace=shop'"));
        assertThat(findValues(plan, "HOLDFAST_\\w*URL='(.*)'"))
                .hasSize(3)
                .allMatch(url -> url.endsWith("?namespace=shop"));
        commands.forEach(command -> runCli(command.replace("'", "")).assertSuccess());
        runCli("check --namespace shop --url "
                        + findValues(plan, "HOLDFAST_URL='(shift.*)'").get(0))
                .assertSuccess();
        assertThat(runCli(commands.get(0).replace("'", "")).assertSuccess()).contains("before the cut-over");
    }

    @Test
    void repairPlanRaisesTokensAboveGivenToken() {
        long highest = acquireToken(newUrl) + (1L << 60);
        String plan = runCli("move plan --to NEW --above " + highest).assertSuccess();

        assertThat(findValues(plan, "HOLDFAST_URL='(.*)'"))
                .singleElement()
                .satisfies(url -> assertThat(acquireToken(url)).isGreaterThan(highest));
    }

    @Test
    void planFromShiftedStoreKeepsTokensIncreasing() {
        String shifted = "shift:" + (1L << 52) + ":" + oldUrl;
        long before = acquireToken(shifted);
        String plan = runCli("move plan --to NEW --from " + shifted).assertSuccess();

        assertThat(findValues(plan, "HOLDFAST_FROM_URL='(.*)'")).containsExactly(shifted);
        assertThat(acquireToken(findValues(plan, "HOLDFAST_URL='(shift.*)'").get(0)))
                .isGreaterThan(before);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    move                                                      | subcommand
                    move plan --to NEW                                        | pass --from URL
                    move plan --from OLD                                      | pass --to URL
                    move plan --from OLD --to NEW --above 1                   | not both
                    move plan --from OLD --to OLD                             | same store and namespace
                    move plan --from OLD?lease=9s --to OLD?lease=8s           | same store and namespace
                    move plan --from OLD --to shift:5:NEW                     | do not nest
                    move plan --from move:5:OLD --to NEW                      | Finish that move
                    move plan --to NEW --above 9223372036854775807            | overflow
                    move plan --to NEW --above 9223372036854775808            | below 2^63
                    move plan --to NEW --above -1                             | must not be negative
                    move plan --to NEW --above redis://:hunter2@h             | whole number
                    move plan --to NEW jdbc:oracle:thin:app/hunter2@h         | Unmatched argument
                    move plan --to NEW shift:1:other:?password=hunter2        | Unmatched argument
                    check --from-url OLD --url move:NEW                       | move:N:URL
                    check --from-url OLD --url move:redis://:hunter2@h        | move:N:URL
                    check --url shift:-5:NEW                                  | shift:N:URL
                    check --url shift:0:NEW                                   | must be from 1 to
                    check --url shift:99999999999999999999:NEW                | overflow
                    check --url move:5:NEW                                    | HOLDFAST_FROM_URL
                    check --from-url OLD --url move:5:shift:4:NEW             | do not nest
                    check --from-url OLD --url move:5:OLD                     | same store and namespace
                    check --from-url OLD --url NEW                            | Add the prefix
                    list --from-url OLD --url NEW                             | Add the prefix
                    inspect a --from-url OLD --url NEW                        | Add the prefix
                    release a --claim b --from-url OLD --url NEW              | Add the prefix
                    run --from-url OLD --url NEW a -- true                    | Add the prefix
                    """)
    void invalidCommandIsRejectedWithCause(String command, String cause) {
        CliResult run = runCli(command);
        assertThat(run.assertErrorLine(64)).contains(cause).doesNotContain("hunter2");
        assertThat(run.out()).isEmpty();
    }

    @Test
    void tooSmallTokenOffsetIsRejected() {
        CliResult run = runCli("check --url move:5:NEW --from-url shift:" + (1L << 52) + ":OLD");
        assertThat(run.assertErrorLine(69)).contains("N of 5 is too small");
    }

    @Test
    void checkReportsMissingPrefixAndChangedOffset() {
        acquireToken("shift:500:" + newUrl);

        assertThat(runCli("check --url NEW").assertSuccess()).contains("Start it with shift:500:");
        assertThat(runCli("check --url shift:499:NEW").assertSuccess()).contains("used with 500", "too low");
        assertThat(runCli("check --url shift:501:NEW").assertSuccess())
                .contains("used with 500", "Unless this is a repair");
        assertThat(runCli("check --url shift:500:NEW").assertSuccess()).doesNotContain("used with", "Start it");
    }

    @Test
    void targetUrlNamespaceDoesNotApplyToSourceStore() {
        try (LockClient straggler = Locks.connect(oldUrl);
                Hold hold = straggler.lock("left-behind").tryAcquire().orElseThrow()) {
            assertThat(runCli("list --url move:5:NEW?namespace=shop --from-url OLD")
                            .assertSuccess())
                    .contains("left-behind");
            assertThat(runCli("list --url move:5:NEW --from-url OLD --namespace shop")
                            .assertSuccess())
                    .doesNotContain("left-behind");
        }
    }

    @Test
    void unreachableStoreErrorHasAddressWithoutPassword() {
        String unusedAddress = Ports.HOST + ":" + Ports.reserve();
        String url = "redis://:hunter2@" + unusedAddress + "?store-timeout=1s";
        for (String command : List.of("move plan --to NEW --from ", "list --url move:5:NEW --from-url ")) {
            assertThat(runCli(command + url).assertErrorLine(69))
                    .contains(unusedAddress)
                    .doesNotContain("hunter2");
        }
    }

    private CliResult runCli(String command) {
        return CliResult.runInProcess(
                command.replace("OLD", oldUrl).replace("NEW", newUrl).split(" "));
    }

    private long acquireToken(String url) {
        LockOptions options = LockOptions.defaults().withMovingFrom(url.startsWith("move:") ? oldUrl : "");
        try (LockClient locks = Locks.connect(url, options);
                Hold hold = locks.lock("a").tryAcquire().orElseThrow()) {
            return hold.token();
        }
    }

    static List<String> findValues(String plan, String pattern) {
        return Pattern.compile(pattern)
                .matcher(plan)
                .results()
                .map(found -> found.group(1))
                .toList();
    }
}
