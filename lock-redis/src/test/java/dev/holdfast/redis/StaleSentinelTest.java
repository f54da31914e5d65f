package dev.holdfast.redis;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static dev.holdfast.redis.LockSteps.getLockKey;

import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisServer;
import java.time.Duration;
import java.util.UUID;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class StaleSentinelTest {

    @Test
    void lowerEpochIsAcceptedOnlyFromMajority() {
        try (RedisServer formerPrimary = RedisServer.startOnHostNetwork();
                RedisServer promoted = RedisServer.startOnHostNetwork();
                RedisServer upToDate = startSentinel(promoted, 5);
                RedisServer stale = startSentinel(formerPrimary, 0);
                RedisServer alsoStale = startSentinel(formerPrimary, 0);
                LockClient locks = Locks.connect("redis-sentinel://%s,%s,%s/locks"
                        .formatted(upToDate.hostAndPort(), stale.hostAndPort(), alsoStale.hostAndPort()))) {
            waitUntil(() -> isLockingOn(promoted, locks));

            alsoStale.freeze();
            upToDate.kill();
            Awaitility.await()
                    .during(Duration.ofSeconds(3))
                    .atMost(Duration.ofSeconds(20))
                    .until(() -> isLockingOn(promoted, locks));

            // A majority with a lower epoch means that the sentinels were reconfigured.
            alsoStale.resume();
            waitUntil(() -> isLockingOn(formerPrimary, locks));
        }
    }

    private static RedisServer startSentinel(RedisServer primary, int epoch) {
        return RedisServer.startOnHostNetwork("--sentinel monitor locks %s %d 2 --sentinel config-epoch locks %d"
                .formatted(Ports.HOST, primary.port(), epoch)
                .split(" "));
    }

    /** Leaves a new lock held, since closing one that a change of server has lost would throw. */
    private static boolean isLockingOn(RedisServer server, LockClient locks) {
        String name = acquire(locks, UUID.randomUUID().toString()).name();
        return server.send("EXISTS " + getLockKey("", name)).equals(":1");
    }
}
