package dev.holdfast.cli;

import dev.holdfast.fixtures.MySqlServer;
import dev.holdfast.fixtures.Server;

class MySqlIT extends BackendCommandsTestBase {
    @Override
    Server startServer() {
        return MySqlServer.start();
    }

    @Override
    String productPattern() {
        return "(MySQL|MariaDB) \\d";
    }
}
