package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.get;
import static dev.holdfast.spring.Contexts.inMemory;
import static dev.holdfast.spring.Contexts.isHeld;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.memory.MemoryFaults;
import dev.holdfast.spring.WithLock.Kind;
import dev.holdfast.spring.WithLock.WhenBusy;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

class WithLockTest {

    public record Order(String id) {}

    @EnableAsync
    static class Service {
        @WithLock("user:#{#user}")
        public <T> T forUser(String user, Callable<T> work) throws Exception {
            return work.call();
        }

        @WithLock("order:#{#order.id}")
        public String nameOf(Order order) {
            return CurrentHold.get().name();
        }

        @WithLock(value = "report", whenBusy = WhenBusy.SKIP)
        public void nightly(Runnable work) {
            work.run();
        }

        @WithLock(value = "prices", kind = Kind.READ)
        public void read(Runnable work) {
            work.run();
        }

        @WithLock(value = "prices", kind = Kind.WRITE, waitFor = " PT30S ")
        public long write() {
            return CurrentHold.get().token();
        }

        @WithLock(value = "bounded", kind = Kind.FAIR, holdAtMost = "${limit:50ms}")
        public void overrun() {
            Hold hold = CurrentHold.get();
            await().atMost(TIMEOUT).until(() -> !hold.isValid());
        }

        @WithLock("stage")
        public CompletionStage<String> stage(CompletableFuture<String> work) {
            return work;
        }

        @WithLock("stage")
        public void aroundStage(Runnable work) {
            work.run();
        }

        @Async
        @WithLock("async")
        public CompletableFuture<String> async(Callable<String> work) throws Exception {
            return CompletableFuture.completedFuture(work.call());
        }
    }

    private interface Scenario {
        void run(Service service, LockClient locks) throws Exception;
    }

    private static void run(Scenario scenario) {
        inMemory()
                .withBean(Service.class)
                .run(context -> scenario.run(context.getBean(Service.class), context.getBean(LockClient.class)));
    }

    @Test
    void lockIsHeldDuringCallAndReleasedAfterException() {
        run((service, locks) -> {
            assertThat(service.forUser("7", () -> isHeld(locks, "user:7"))).isTrue();
            assertThatThrownBy(() -> service.forUser("7", () -> {
                        throw new IOException("own failure");
                    }))
                    .hasMessage("own failure");
            assertThat(isHeld(locks, "user:7")).isFalse();
        });
    }

    @Test
    void busyLockThrowsOrSkips() {
        run((service, locks) -> {
            AtomicInteger runs = new AtomicInteger();
            try (HoldGroup busy = locks.acquireAll(List.of("user:7", "report"), TIMEOUT)) {
                assertThatThrownBy(() -> service.forUser("7", runs::incrementAndGet))
                        .isInstanceOf(LockTimeoutException.class);
                service.nightly(runs::incrementAndGet);
            }
            assertThat(runs).hasValue(0);
            service.nightly(runs::incrementAndGet);
            assertThat(runs).hasValue(1);
        });
    }

    @Test
    void outageThrowsDespiteSkip() {
        run((service, locks) -> {
            MemoryFaults.of(locks).startOutage();
            assertThatThrownBy(() -> service.nightly(() -> {})).isInstanceOf(LockUnavailableException.class);
            MemoryFaults.of(locks).endOutage();
        });
    }

    @Test
    void reentryKeepsToken() {
        run((service, locks) -> assertThat(service.forUser(
                        "7",
                        () -> CurrentHold.get().token()
                                - service.forUser("7", () -> CurrentHold.get().token())))
                .isZero());
    }

    @Test
    void readersShareAndAWriterWaits() {
        run((service, locks) -> {
            Hold reader = locks.readWriteLock("prices").readLock().acquire(TIMEOUT);
            service.read(
                    () -> assertThat(locks.admin().inspect("prices").holders()).hasSize(2));
            CompletableFuture<Long> writer = CompletableFuture.supplyAsync(service::write);
            await().atMost(TIMEOUT)
                    .until(() -> !locks.admin().inspect("prices").waiters().isEmpty());
            reader.close();
            assertThat(get(writer)).isGreaterThan(reader.token());
        });
    }

    @Test
    void exceedingLimitFailsCall() {
        run((service, locks) -> assertThatThrownBy(service::overrun).isInstanceOf(LockLostException.class));
    }

    @ParameterizedTest
    @ValueSource(strings = {"#{1+1}", "${user.home}", "T(System).exit(1)", "' + 'x"})
    void argumentsAreNotEvaluatedAsExpressions(String id) {
        run((service, locks) -> assertThat(service.nameOf(new Order(id))).isEqualTo("order:" + id));
    }

    @Test
    void nullInNameFailsCall() {
        run((service, locks) -> {
            assertThatThrownBy(() -> service.nameOf(new Order(null)))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("#order.id is null");
            assertThatThrownBy(() -> service.nameOf(null)).isInstanceOf(IllegalArgumentException.class);
        });
    }

    @Test
    void lockIsHeldUntilStageCompletesDespiteCancellation() {
        run((service, locks) -> {
            CompletableFuture<String> work = new CompletableFuture<>();
            service.stage(work).toCompletableFuture().cancel(true);
            assertThatThrownBy(() -> service.stage(work)).isInstanceOf(LockTimeoutException.class);
            work.complete("done");
            assertThat(get(service.stage(work).toCompletableFuture())).isEqualTo("done");
            assertThat(isHeld(locks, "stage")).isFalse();
        });
    }

    @Test
    void asyncMethodLocksOnExecutorThread() {
        run((service, locks) -> {
            Thread caller = Thread.currentThread();
            assertThat(get(service.async(() -> {
                        assertThat(Thread.currentThread()).isNotSameAs(caller);
                        assertThat(isHeld(locks, "async")).isTrue();
                        return CurrentHold.get().name();
                    })))
                    .isEqualTo("async");
            assertThat(isHeld(locks, "async")).isFalse();
        });
    }

    @Test
    void reentryBesideUnfinishedStageIsRejected() {
        run((service, locks) -> service.aroundStage(() -> {
            CompletableFuture<String> work = new CompletableFuture<>();
            assertThat(service.stage(work).toCompletableFuture()).isNotDone();
            assertThatThrownBy(() -> service.aroundStage(() -> {})).isInstanceOf(IllegalMonitorStateException.class);
            work.complete("done");
            assertThat(service.stage(work).toCompletableFuture()).isCompletedWithValue("done");
        }));
    }
}
