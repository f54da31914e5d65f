package dev.holdfast.shedlock;

import dev.holdfast.fixtures.Server;
import dev.holdfast.fixtures.ZooKeeperServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class ZooKeeperTest extends AbstractProviderTest {
    private static Server server;

    @BeforeAll
    static void startServer() {
        server = ZooKeeperServer.start();
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @Override
    String getStoreUrl() {
        return server.url() + "?store-timeout=30s";
    }
}
