package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.fixtures.PostgresServer;
import dev.holdfast.fixtures.Server;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class PostgresIT extends BackendCommandsTestBase {
    @Override
    Server startServer() {
        return PostgresServer.start();
    }

    @Override
    String productPattern() {
        return "PostgreSQL \\d";
    }

    @Test
    @Tag("slow")
    void demoSellsExactStock() throws Exception {
        assertThat(CliResult.runWithUrl(url, "demo").assertSuccess())
                .contains("With a lock on jdbc:postgresql://" + server.hostAndPort())
                .doesNotContain(PostgresServer.PASSWORD);
    }
}
