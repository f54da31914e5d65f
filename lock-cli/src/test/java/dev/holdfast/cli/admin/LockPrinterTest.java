package dev.holdfast.cli.admin;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class LockPrinterTest {
    private static final ClaimInfo HOLDER = ClaimInfo.of("c1", "web-3", LockMode.SHARED, Duration.ofSeconds(41));
    private static final ClaimInfo WAITER = ClaimInfo.of("c2", "a\tb", LockMode.EXCLUSIVE, Duration.ofMillis(5));

    @Test
    void tableAlignsColumnsByDisplayWidth() {
        List<LockInfo> locks = List.of(
                LockInfo.of("订单", List.of(HOLDER), List.of(WAITER)), LockInfo.of("a ", List.of(HOLDER), List.of()));
        assertThat(render(locks)).isEqualTo("""
                LOCK  STATE    MODE       FOR   CLIENT    CLAIM
                订单  held     shared     41 s  web-3     c1
                订单  waiting  exclusive  5 ms  a\\u0009b  c2
                "a "  held     shared     41 s  web-3     c1
                """);
    }

    @Test
    void jsonMatchesDocumentedFormat() {
        assertThat(render(List.of(LockInfo.of("a", List.of(HOLDER), List.of())), "--json"))
                .isEqualTo("""
                [{"name":"a","holders":[{"id":"c1","clientName":"web-3","mode":"shared","ageMillis":41000}],"waiters":[]}]
                """);
    }

    @Test
    void jsonEscapesControlCharactersLosslessly() {
        String name = "\"\\\n\033\177\233" + Character.toString(0x202e) + Character.toString(0xe0001);
        String json = render(List.of(LockInfo.of(name, List.of(HOLDER), List.of())), "--json");
        assertThat(json).matches("[ -~]+\n");
        assertThat(JsonParser.parseString(json)
                        .getAsJsonArray()
                        .get(0)
                        .getAsJsonObject()
                        .get("name")
                        .getAsString())
                .isEqualTo(name);
    }

    @Test
    void emptyListPrintsMessageOrEmptyArray() {
        assertThat(render(List.of())).isEqualTo("None.\n");
        assertThat(render(List.of(), "--json")).isEqualTo("[]\n");
    }

    private static String render(List<LockInfo> locks, String... options) {
        StringWriter out = new StringWriter();
        CommandLine.populateCommand(new LockPrinter(), options).print(new PrintWriter(out), locks, "None.");
        return out.toString();
    }
}
