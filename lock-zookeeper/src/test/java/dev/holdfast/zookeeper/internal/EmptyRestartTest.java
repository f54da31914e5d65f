package dev.holdfast.zookeeper.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.ZooKeeperServer;
import dev.holdfast.tck.TcpRelay;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag("slow")
class EmptyRestartTest {
    private static final Duration LEASE = Duration.ofSeconds(4);
    private static final Duration WAIT_TIMEOUT = Duration.ofSeconds(20);

    @Test
    @Timeout(120)
    void clientRecoversFromDataLossDuringWatchRemoval() throws Exception {
        try (ZooKeeperServer server = ZooKeeperServer.start();
                TcpRelay relay = TcpRelay.to(server.address());
                LockClient locks = Locks.connect(
                        "zookeeper://127.0.0.1:" + relay.address().getPort() + "?lease=" + LEASE.toSeconds() + "s")) {
            // Advances the client's last zxid past that of a new server, which then rejects its session.
            for (int i = 0; i < 20; i++) {
                locks.lock("a").acquire(WAIT_TIMEOUT).close();
            }
            locks.lock("b").acquire(WAIT_TIMEOUT);
            CompletableFuture<Hold> waiter = locks.fairLock("b").acquireAsync(WAIT_TIMEOUT);
            while (!server.sendCommand("wchp").contains("/b/")) {
                Thread.sleep(10);
            }

            // The waiter's request to remove its watch is still unanswered when the connection breaks.
            relay.dropReplies();
            waiter.cancel(false);
            while (server.sendCommand("wchp").contains("/b/")) {
                Thread.sleep(10);
            }
            server.restartEmpty();
            relay.heal();

            try (Hold hold = locks.lock("a").acquire(WAIT_TIMEOUT)) {
                assertThat(hold.isValid()).isTrue();
            }
        }
    }
}
