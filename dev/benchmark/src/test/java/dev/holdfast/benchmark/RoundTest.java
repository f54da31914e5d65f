package dev.holdfast.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.benchmark.Implementation.Client;
import dev.holdfast.benchmark.Implementation.Mutex;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class RoundTest {
    private static final Duration ROUND_DURATION = Duration.ofMillis(500);

    @Test
    void runFailsIfLockDoesNotExclude() {
        Client broken = new Client(name -> new Mutex(() -> {}, () -> {}), () -> {});
        assertThatThrownBy(
                        () -> Round.run(Workload.READ_HEAVY, Collections.nCopies(4, broken), "stock", ROUND_DURATION))
                .hasRootCauseMessage("Two holders were inside the lock at once");
    }

    @Test
    void runRecordsEveryWait() throws Exception {
        Semaphore lock = new Semaphore(1);
        AtomicLong pairs = new AtomicLong();
        Client counting = new Client(
                name -> new Mutex(lock::acquire, () -> {
                    pairs.incrementAndGet();
                    lock.release();
                }),
                () -> {});
        Round.Measurement measurement =
                Round.run(Workload.HOT_1MS, Collections.nCopies(4, counting), "stock", ROUND_DURATION);
        assertThat(measurement.waitNanos().getTotalCount()).isPositive().isEqualTo(pairs.get());
    }
}
