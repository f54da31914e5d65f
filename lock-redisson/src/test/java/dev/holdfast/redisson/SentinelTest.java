package dev.holdfast.redisson;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static dev.holdfast.redisson.RedissonFixtures.getResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisSentinels;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.StoreFixture;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The kit, and a failover, on a primary, a replica and three sentinels. */
@Tag("slow")
class SentinelTest extends LockContract {
    private static RedisSentinels group;

    @BeforeAll
    static void start() {
        group = RedisSentinels.start();
    }

    @AfterAll
    static void stop() {
        group.close();
    }

    @Override
    protected StoreFixture fixture() {
        return () -> RedissonFixtures.toRedissonUrl(group.url());
    }

    @Test
    void holdersAndWaitersSurviveFailover() throws Exception {
        try (RedisSentinels own = RedisSentinels.start();
                LockClient holder = Locks.connect(RedissonFixtures.toRedissonUrl(own.url()));
                LockClient otherClient = Locks.connect(RedissonFixtures.toRedissonUrl(own.url()))) {
            Hold hold = holder.lock("stock").acquire(TIMEOUT);
            Future<Hold> waiter = otherClient.lock("stock").acquireAsync(Duration.ofMinutes(2));
            waitUntil(TIMEOUT, () -> holder.admin().inspect("stock").waiters().size() == 1);
            RedisGroup.awaitReplication(own.primary(), own.replica());

            own.crashPrimary();
            await().atMost(TIMEOUT)
                    .ignoreException(LockUnavailableException.class)
                    .until(() -> holder.admin().inspect("stock").holders().size() == 1);
            assertThat(hold.isValid()).isTrue();
            assertThat(waiter).isNotDone();

            hold.close();
            try (Hold next = getResult(waiter)) {
                assertThat(next.token()).isGreaterThan(hold.token());
            }
        }
    }
}
