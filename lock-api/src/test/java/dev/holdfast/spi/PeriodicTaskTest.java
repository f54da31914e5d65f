package dev.holdfast.spi;

import static org.awaitility.Awaitility.await;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.internal.memory.MemoryProvider;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class PeriodicTaskTest {

    @Test
    void runSoonStartsRunEvenAfterError() {
        AtomicInteger runCount = new AtomicInteger();
        CompletableFuture<StoreContext> context = new CompletableFuture<>();
        StoreFactory factory = storeContext -> {
            context.complete(storeContext);
            return new MemoryProvider().open("memory:task", storeContext);
        };
        try (LockClient locks = Locks.connect(factory, LockOptions.defaults());
                PeriodicTask task = PeriodicTask.start(context.join(), "test", Duration.ofDays(10_000), () -> {
                    if (runCount.incrementAndGet() == 1) {
                        throw new OutOfMemoryError("From a test");
                    }
                })) {
            task.runSoon();
            await().until(() -> runCount.get() == 1);
            task.runSoon();
            await().until(() -> runCount.get() == 2);
        }
    }
}
