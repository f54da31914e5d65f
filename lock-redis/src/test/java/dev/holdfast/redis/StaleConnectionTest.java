package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static dev.holdfast.redis.LockSteps.getLockKey;
import static dev.holdfast.redis.LockSteps.getResult;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockOptions;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.tck.TcpRelay;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Execution(ExecutionMode.CONCURRENT)
class StaleConnectionTest {
    private static final LockOptions OPTIONS =
            LockOptions.defaults().withLease(Duration.ofSeconds(6)).withStoreTimeout(Duration.ofSeconds(30));

    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED"})
    void connectionBorrowedDuringFailoverIsNotReused(ClientType clientType) {
        try (RedisServer former = RedisServer.start();
                RedisServer successor = RedisServer.start();
                TcpRelay address = TcpRelay.to(former.address());
                ClientType.Client client = clientType.connect(address.address(), OPTIONS, 0)) {
            var admin = client.locks().admin();
            sendCommand(former, "CLIENT PAUSE 60000 WRITE"); // Blocks scripts, but not INFO or SCAN.
            var inUse = CompletableFuture.supplyAsync(() -> admin.inspect("a"), task -> new Thread(task).start());
            waitUntil(() -> sendCommand(former, "INFO clients").toString().contains("blocked_clients:1"));
            assertThat(admin.list("", 1)).isEmpty();

            address.redirect(successor.address());
            waitUntil(() -> admin.list("", 1).isEmpty()
                    && sendCommand(successor, "PUBSUB CHANNELS").size() == 1);
            waitUntil(() -> successor.send("EXISTS holdfast::layout").equals(":1"));
            sendCommand(former, "CLIENT UNPAUSE");
            getResult(inUse);

            try (Hold hold = acquire(client.locks(), "a")) {
                assertThat(successor.send("EXISTS " + getLockKey("", hold.name())))
                        .isEqualTo(":1");
            }
        }
    }
}
