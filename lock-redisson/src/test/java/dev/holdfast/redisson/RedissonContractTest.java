package dev.holdfast.redisson;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.tck.CoordinationContract;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.StoreFixture;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;

class RedissonContractTest extends LockContract {
    private static final String PASSWORD = "s3cretPassw0rd";

    private static RedisServer server;
    private static RedissonClient supplied;

    @BeforeAll
    static void start() {
        server = RedisServer.start(("--appendonly yes --user locker on >" + PASSWORD + " ~* &* +@all"
                        + " --user visitor on >" + PASSWORD + " ~* &* +@all -@write")
                .split(" "));
        supplied = Redisson.create(RedissonFixtures.newConfig(server));
    }

    @AfterAll
    static void stop() {
        supplied.shutdown();
        server.close();
    }

    @Override
    protected StoreFixture fixture() {
        return new StoreFixture() {
            @Override
            public String url() {
                return "redisson://locker:" + PASSWORD + "@" + server.hostAndPort();
            }

            // Each client starts and stops Redisson's thread pools, and two dozen of those starve two cores.
            @Override
            public int parallelChecks() {
                return 12;
            }

            @Override
            public InetSocketAddress serverAddress() {
                return server.address();
            }

            @Override
            public String urlWithWrongPassword(String password) {
                return url().replace(PASSWORD, password);
            }

            @Override
            public String urlWithoutPermission() {
                return url().replace("locker", "visitor");
            }

            @Override
            public LockClient connectWithSuppliedClient(LockOptions options) {
                return RedissonLocks.connect(supplied, options);
            }

            @Override
            public void dropClaim(String namespace, String name) {
                supplied.getLock("holdfast-redisson:" + namespace + ":lock:" + name)
                        .forceUnlock();
            }

            @Override
            public long countAfterCleanUp(String namespace) {
                return RedisGroup.sendCommand(server, "KEYS *holdfast-redisson:" + namespace + ":*").stream()
                        .filter(key -> !key.endsWith("}:token") && !key.endsWith(":layout"))
                        .count();
            }

            @Override
            public void restartKeepingData() {
                server.restart();
            }

            @Override
            public void restartEmpty() {
                server.restartEmpty();
            }
        };
    }

    @Nested
    class Coordination extends CoordinationContract {
        @Override
        protected StoreFixture fixture() {
            return RedissonContractTest.this.fixture();
        }
    }
}
