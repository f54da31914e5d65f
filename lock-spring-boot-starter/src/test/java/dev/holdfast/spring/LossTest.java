package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.inMemory;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.Locks;
import dev.holdfast.memory.MemoryFaults;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** How a method learns of a loss, and how its own tests can cause one. */
class LossTest {

    static class Service {
        @WithLock(value = "a", interruptOnLoss = true)
        public <T> T run(Callable<T> work) throws Exception {
            return work.call();
        }

        @WithLock(value = "a", holdAtMost = "3s")
        public Duration extended() throws InterruptedException {
            CurrentHold.get().extendLimit(Duration.ofHours(1));
            Thread.sleep(3100);
            return CurrentHold.get().validFor();
        }

        @WithLock("a")
        public long token() {
            CurrentHold.get().ensureValid();
            return CurrentHold.get("a").token();
        }
    }

    private final ApplicationContextRunner application = inMemory().withBean(Service.class);

    @Test
    void lossInterruptsMethodAndCallerGetsCause() {
        application.run(context -> assertThatThrownBy(() -> context.getBean(Service.class)
                        .run(() -> {
                            MemoryFaults.of(context.getBean(LockClient.class)).lose("a");
                            return new CountDownLatch(1).await(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
                        }))
                .isInstanceOfSatisfying(LockLostException.class, lost -> {
                    assertThat(lost.lockName()).contains("a");
                    assertThat(lost.getSuppressed()[0]).isInstanceOf(InterruptedException.class);
                }));
    }

    @Test
    void lossInterruptIsClearedOnReturn() {
        application.run(context -> {
            AtomicBoolean interrupted = new AtomicBoolean();
            assertThatThrownBy(() -> context.getBean(Service.class).run(() -> {
                        MemoryFaults.of(context.getBean(LockClient.class)).lose("a");
                        Instant limit = Instant.now().plus(TIMEOUT);
                        while (!Thread.currentThread().isInterrupted()
                                && Instant.now().isBefore(limit)) {
                            LockSupport.parkNanos(1_000_000);
                        }
                        return interrupted.getAndSet(Thread.currentThread().isInterrupted());
                    }))
                    .isInstanceOf(LockLostException.class);
            assertThat(Thread.interrupted()).isFalse();
            assertThat(interrupted).isTrue();
        });
    }

    @Test
    @Tag("slow")
    void methodCanExtendLimit() {
        application.run(
                context -> assertThat(context.getBean(Service.class).extended()).isPositive());
    }

    @Test
    void callWithProvidesHoldThatCanBeLost() throws Exception {
        try (LockClient locks = Locks.connect("memory:" + UUID.randomUUID())) {
            Hold hold = locks.lock("a").acquire(TIMEOUT);
            assertThat(CurrentHold.callWith(hold, new Service()::token)).isEqualTo(hold.token());
            MemoryFaults.of(locks).lose("a");
            assertThatThrownBy(() -> CurrentHold.callWith(hold, new Service()::token))
                    .isInstanceOf(LockLostException.class);
            assertThatThrownBy(CurrentHold::get).hasMessageContaining("not in a @WithLock method");
        }
    }
}
