package dev.holdfast.zookeeper.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.fixtures.ZooKeeperServer;
import dev.holdfast.tck.CoordinationContract;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.StoreFixture;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.parallel.Isolated;

/** The whole contract, on a server of its own and under a root that needs a password. */
@Isolated("The kit times what it checks, and runs its own checks side by side")
class ZooKeeperContractTest extends LockContract {
    private static final String ROOT = "/holdfast";
    private static final String USER = "app:opensesame";
    private static final String VIEWER = "viewer:lookonly";

    private static ZooKeeperServer server;
    private static CuratorFramework curator;

    @BeforeAll
    static void start() throws Exception {
        server = ZooKeeperServer.start();
        curator = ServerTestBase.start(
                ServerTestBase.curatorBuilder(server.hostAndPort()).authorization("digest", USER.getBytes(UTF_8)));
        curator.create()
                .withACL(Arrays.asList(
                        ServerTestBase.createDigestAcl(USER, Perms.ALL),
                        ServerTestBase.createDigestAcl(VIEWER, Perms.READ)))
                .forPath(ROOT);
    }

    @AfterAll
    static void stop() {
        curator.close();
        server.close();
    }

    @Override
    protected StoreFixture fixture() {
        return new Fixture();
    }

    private static final class Fixture implements StoreFixture {
        @Override
        public String url() {
            return urlOf(USER);
        }

        @Override
        public boolean hasLeasePerClaim() {
            return false;
        }

        @Override
        public Duration clockTick() {
            return ZooKeeperServer.TICK;
        }

        @Override
        public InetSocketAddress serverAddress() {
            return server.address();
        }

        @Override
        public String urlWithWrongPassword(String password) {
            return urlOf("app:" + password);
        }

        @Override
        public String urlWithoutPermission() {
            return urlOf(VIEWER);
        }

        @Override
        public LockClient connectWithSuppliedClient(LockOptions options) {
            return ZooKeeperLocks.connect(curator, ROOT, options);
        }

        @Override
        public void dropClaim(String namespace, String name) throws Exception {
            String lock = ROOT + "/@" + namespace + "/" + name;
            curator.delete()
                    .forPath(lock + "/" + curator.getChildren().forPath(lock).get(0));
        }

        /** Does at once what the server does each minute. {@code LimitsTest} shows that the server really does it. */
        @Override
        public long countAfterCleanUp(String namespace) throws Exception {
            String locks = ROOT + "/@" + namespace;
            try {
                for (String lock : curator.getChildren().forPath(locks)) {
                    Stat node = curator.checkExists().forPath(locks + "/" + lock);
                    if (node != null && node.getNumChildren() == 0 && node.getCversion() > 0) {
                        curator.delete().quietly().forPath(locks + "/" + lock);
                    }
                }
                return curator.getChildren().forPath(locks).size();
            } catch (KeeperException.NoNodeException _) {
                return 0;
            }
        }

        @Override
        public void restartKeepingData() {
            server.restart();
        }

        @Override
        public void restartEmpty() {
            server.restartEmpty();
        }

        private static String urlOf(String credentials) {
            return "zookeeper://" + credentials + "@" + server.hostAndPort() + ROOT;
        }
    }

    @Nested
    class Coordination extends CoordinationContract {
        @Override
        protected StoreFixture fixture() {
            return ZooKeeperContractTest.this.fixture();
        }
    }
}
