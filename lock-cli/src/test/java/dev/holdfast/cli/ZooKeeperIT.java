package dev.holdfast.cli;

import dev.holdfast.fixtures.Server;
import dev.holdfast.fixtures.ZooKeeperServer;

class ZooKeeperIT extends BackendCommandsTestBase {
    @Override
    Server startServer() {
        return ZooKeeperServer.start();
    }

    @Override
    String productPattern() {
        return "ZooKeeper";
    }
}
