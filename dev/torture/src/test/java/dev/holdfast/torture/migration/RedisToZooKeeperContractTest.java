package dev.holdfast.torture.migration;

import dev.holdfast.fixtures.ZooKeeperServer;
import dev.holdfast.tck.CoordinationContract;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.StoreFixture;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Runs both contracts on a bridge from Redis to ZooKeeper. Network faults affect ZooKeeper, the authentication, drop
 * and count hooks use Redis, and both servers restart.
 */
@Tag("slow")
@Isolated("The kit measures time, and runs its own checks concurrently")
class RedisToZooKeeperContractTest extends LockContract {
    private static Stores stores;

    @BeforeAll
    static void start() {
        stores = new Stores();
    }

    @AfterAll
    static void stop() {
        stores.close();
    }

    @Override
    protected StoreFixture fixture() {
        return stores;
    }

    @Nested
    class Coordination extends CoordinationContract {
        @Override
        protected StoreFixture fixture() {
            return stores;
        }
    }

    private static final class Stores extends MigratingRedisFixture {
        private final ZooKeeperServer zooKeeper = ZooKeeperServer.start();

        @Override
        String wrapUrl(String redisUrl) {
            return "move:" + TOKEN_OFFSET + ":" + zooKeeper.url() + "?from-url="
                    + URLEncoder.encode(redisUrl, StandardCharsets.UTF_8);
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
            return zooKeeper.address();
        }

        @Override
        public void restartKeepingData() {
            super.restartKeepingData();
            zooKeeper.restart();
        }

        @Override
        public void restartEmpty() {
            super.restartEmpty();
            zooKeeper.restartEmpty();
        }

        @Override
        public void close() {
            try (zooKeeper) {
                super.close();
            }
        }
    }
}
