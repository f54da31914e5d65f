package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the command line does for jobs and permits without starting a command. */
class JobCommandsTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    --slot 1h --gap 1h      | Give --slot or --gap, not both
                    --slot 1h --shared      | Give --shared or --slot, not both
                    --gap 1h --permits 2    | Give --permits or --gap, not both
                    --permits 2 --fair      | Give --fair or --permits, not both
                    --slot 1h --wait 5s     | Give --wait or --slot, not both
                    --gap 1h --wait 0       | Give --wait or --gap, not both
                    --slot 60               | --slot must be a duration
                    --slot 0s               | from 1s to 1d
                    --slot 1500ms           | whole number of seconds
                    --slot PT-1H            | from 1s to 1d
                    --slot 7d               | use --slot 1d
                    --gap soon              | --gap must be a duration
                    --permits 2.5           | --permits must be a whole number
                    """)
    void invalidOptionsAreRejectedBeforeConnecting(String options, String cause) {
        assertThat(CliResult.runInProcess(("run " + options + " a -- true").split(" "))
                        .assertErrorLine(64))
                .contains(cause);
    }

    @Test
    void inspectPrintsLastStartOnlyForJob() {
        String url = "memory:inspected-jobs";
        Instant slot = Instant.now().truncatedTo(ChronoUnit.MINUTES);
        try (LockClient locks = Locks.connect(url)) {
            locks.job("backup").tryStart(slot).orElseThrow().close();
        }

        assertThat(CliResult.runInProcess("inspect", "backup", "--url", url).assertSuccess())
                .isEqualTo("Lock \"backup\" is free.\nLast start: " + slot + "\n");
        assertThat(CliResult.runInProcess("inspect", "backup", "--url", url, "--json")
                        .assertSuccess())
                .isEqualTo("{\"name\":\"backup\",\"holders\":[],\"waiters\":[],\"lastStart\":\"" + slot + "\"}\n");
        assertThat(CliResult.runInProcess("inspect", "a", "--url", url, "--json")
                        .assertSuccess())
                .isEqualTo("{\"name\":\"a\",\"holders\":[],\"waiters\":[]}\n");
    }
}
