package dev.holdfast.cli;

import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Server;

class RedissonIT extends BackendCommandsTestBase {
    @Override
    Server startServer() {
        return RedisServer.start();
    }

    @Override
    String productPattern() {
        return "(Redis|Valkey) \\d";
    }

    @Override
    String url(Server server) {
        return "redisson://" + server.hostAndPort();
    }
}
