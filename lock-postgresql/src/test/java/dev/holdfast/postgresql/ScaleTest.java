package dev.holdfast.postgresql;

import static dev.holdfast.postgresql.Sandbox.WAIT;
import static dev.holdfast.postgresql.Sandbox.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Tag("slow")
@Isolated("It loads the server, and leases must be renewed in time")
class ScaleTest {
    private static final int HOLDS = 10_000;
    private static final Duration LEASE = Duration.ofSeconds(5);

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    @Test
    void fourConnectionsRenewTenThousandHoldsAndRowsAreThenDeleted() throws Exception {
        LockClient locks = sandbox.own(Locks.connect(
                sandbox.url() + "&pool-size=4&clean-up-after=2s",
                LockOptions.defaults().withLease(LEASE)));
        List<CompletableFuture<Hold>> attempts = IntStream.range(0, HOLDS)
                .mapToObj(i -> locks.lock("held " + i).acquireAsync(WAIT))
                .toList();
        List<Hold> holds = attempts.stream().map(CompletableFuture::join).toList();

        Thread.sleep(LEASE.multipliedBy(5).toMillis());

        assertThat(holds).allMatch(Hold::isValid);
        assertThat(sandbox.count("holdfast.claim WHERE expires > now()")).isEqualTo(HOLDS);
        assertThat(sandbox.sessions("application_name = 'holdfast'")).isBetween(1L, 4L);
        holds.stream().map(Hold::closeAsync).toList().forEach(CompletableFuture::join);
        await().until(() -> sandbox.count("holdfast.lock") == 0);
    }
}
