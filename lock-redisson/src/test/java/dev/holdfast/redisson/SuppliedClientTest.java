package dev.holdfast.redisson;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static dev.holdfast.redisson.RedissonFixtures.getResult;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockOptions;
import dev.holdfast.fixtures.RedisReplicas;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redisson.TestClients.ClientType;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.redisson.api.RedissonClient;
import org.redisson.codec.SerializationCodec;
import org.redisson.config.Config;
import org.redisson.config.ConstantDelay;
import org.redisson.config.Protocol;
import org.redisson.config.ReadMode;
import org.redisson.config.SubscriptionMode;

/** Settings of the application's client that must not change what a lock does. */
class SuppliedClientTest {
    private static final LockOptions OPTIONS = LockOptions.defaults();

    @Test
    @SuppressWarnings("FutureReturnValueIgnored") // The call only has to occupy the pool.
    void unusualSettingsAndExhaustedPoolDoNotAffectLocks() throws Exception {
        try (RedisReplicas group = RedisReplicas.start(1);
                TestClients clients = new TestClients()) {
            Config config = RedissonFixtures.newConfig()
                    .setCodec(new SerializationCodec())
                    .setProtocol(Protocol.RESP3)
                    .setLazyInitialization(true)
                    .setKeepPubSubOrder(false)
                    .setUseScriptCache(false);
            config.useMasterSlaveServers()
                    .setMasterAddress(group.url())
                    .addSlaveAddress(group.replicas().get(0).url())
                    .setDatabase(3)
                    .setReadMode(ReadMode.SLAVE)
                    .setSubscriptionMode(SubscriptionMode.SLAVE)
                    .setMasterConnectionMinimumIdleSize(1)
                    .setMasterConnectionPoolSize(1)
                    .setRetryAttempts(100)
                    .setTimeout(600_000)
                    .setPingConnectionInterval(0)
                    .setReconnectionDelay(new ConstantDelay(Duration.ofMinutes(10)));
            RedissonClient redisson = clients.newRedisson(config);
            LockClient locks = clients.connect(redisson, OPTIONS);
            LockClient otherClient = clients.connect(redisson, OPTIONS);
            Hold hold = locks.lock("stock").acquire(TIMEOUT);
            assertThat(redisson.getLock("stock").tryLock()).isFalse();
            Future<Hold> waiter = otherClient.lock("stock").acquireAsync(TIMEOUT);
            waitUntil(TIMEOUT, () -> locks.admin().inspect("stock").waiters().size() == 1);

            redisson.getBlockingQueue("jobs").takeAsync();
            waitUntil(
                    TIMEOUT, () -> sendCommand(group.primary(), "INFO clients").contains("blocked_clients:1"));
            assertThat(locks.admin().list("", 10)).extracting(LockInfo::name).containsExactly("stock");

            sendCommand(group.primary(), "CLIENT KILL TYPE normal");
            hold.close();
            try (Hold next = getResult(waiter)) {
                assertThat(next.token()).isGreaterThan(hold.token());
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED_SINGLE"})
    void adminOnlyClientWritesNothing(ClientType clientType) {
        try (RedisServer server = RedisServer.start();
                TestClients clients = new TestClients()) {
            LockClient admin = clients.connect(clientType, server.address(), OPTIONS.withAdminOnly());
            assertThat(admin.admin().list("", 10)).isEmpty();
            assertThat(admin.admin().inspect("stock").holders()).isEmpty();
            assertThat(admin.admin().forceRelease("stock", "nobody")).isFalse();
            assertThat(sendCommand(server, "KEYS *")).isEmpty();
        }
    }
}
