package dev.holdfast.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class DeadlineTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final RuntimeException timeoutFailure = new IllegalStateException("Timed out");

    @Test
    void awaitIgnoresInterruptAndPreservesFlag() {
        Deadline deadline = Deadline.in(Duration.ofMillis(50));
        Thread.currentThread().interrupt();
        assertThat(deadline.await(new CompletableFuture<>())).isFalse();
        assertThat(Thread.interrupted()).isTrue();
        assertThat(deadline.hasPassed()).isTrue();
        assertThat(deadline.millisLeft()).isOne();
        assertThat(deadline.pause(Duration.ofDays(1))).isFalse();
    }

    @Test
    void callOnReturnsTimelyResultWithoutDisposingIt() {
        List<String> disposed = new ArrayList<>();

        assertThat(Deadline.in(TIMEOUT).callOn(Runnable::run, () -> "store", () -> timeoutFailure, disposed::add))
                .isEqualTo("store");
        assertThat(disposed).isEmpty();
    }

    @Test
    void callOnDisposesResultThatArrivesAfterTimeout() {
        List<Runnable> pendingTasks = new ArrayList<>();
        List<String> disposed = new ArrayList<>();

        assertThatThrownBy(() -> Deadline.in(Duration.ZERO)
                        .callOn(pendingTasks::add, () -> "store", () -> timeoutFailure, disposed::add))
                .isSameAs(timeoutFailure);
        pendingTasks.getFirst().run();

        assertThat(disposed).containsExactly("store");
    }

    @Test
    void callOnRethrowsUncheckedFailureUnwrapped() {
        Error error = new NoClassDefFoundError("driver");
        Supplier<String> failingTask = () -> {
            throw error;
        };

        assertThatThrownBy(() -> Deadline.in(TIMEOUT).callOn(Runnable::run, failingTask, () -> timeoutFailure))
                .isSameAs(error);
    }

    @Test
    void getResultDoesNotCancelFutureOnTimeout() {
        CompletableFuture<String> future = new CompletableFuture<>();
        Deadline deadline = Deadline.in(Duration.ZERO);

        assertThatThrownBy(() -> deadline.getResult(future, () -> timeoutFailure))
                .isSameAs(timeoutFailure);

        StoreException failure = StoreException.notSent("Connection refused", null);
        assertThat(future.completeExceptionally(failure)).isTrue();
        assertThatThrownBy(() -> deadline.getResult(future, () -> timeoutFailure))
                .isSameAs(failure);
    }
}
