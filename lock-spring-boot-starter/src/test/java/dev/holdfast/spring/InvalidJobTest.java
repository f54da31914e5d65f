package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.inMemory;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import reactor.core.publisher.Mono;

/** A job that cannot work stops the application from starting. */
class InvalidJobTest {
    private final ApplicationContextRunner scheduling = inMemory().withUserConfiguration(Fleet.Scheduling.class);

    static class NotScheduled {
        @RunOnce
        public void run() {}
    }

    static class Reactive {
        @Scheduled(cron = "@yearly")
        @RunOnce
        public Mono<Void> run() {
            return Mono.empty();
        }
    }

    static class Staged {
        @Scheduled(cron = "@yearly")
        @RunOnce
        public CompletableFuture<Void> run() {
            return new CompletableFuture<>();
        }
    }

    static class Asynchronous {
        @Scheduled(cron = "@yearly")
        @Async
        @RunOnce
        public void run() {}
    }

    static class Final {
        @Scheduled(cron = "@yearly")
        @RunOnce
        public final void run() {}
    }

    static class UntilDoneAtRate {
        @Scheduled(fixedRate = 1000)
        @RunOnce(untilDone = true)
        public void run() {}
    }

    static class DoneWhenSkipped {
        @Scheduled(cron = "@yearly")
        @RunOnce(untilDone = true)
        @WithPermit(value = "a", permits = "1", whenBusy = WithLock.WhenBusy.SKIP)
        public void run() {}
    }

    static class Mixed {
        @Scheduled(cron = "@yearly")
        @Scheduled(fixedRate = 1000)
        @RunOnce
        public void run() {}
    }

    static class OneTime {
        @Scheduled(initialDelay = 1000)
        @RunOnce
        public void run() {}
    }

    static class Endless {
        @Scheduled(fixedDelay = Long.MAX_VALUE)
        @RunOnce
        public void run() {}
    }

    static class Named {
        @Scheduled(cron = "@yearly")
        @RunOnce(value = "${name:a}", holdAtMost = "${limit:}")
        public void run() {}
    }

    static Stream<Arguments> listInvalidBeans() {
        class Local extends OneTime {}
        return Stream.of(
                arguments(NotScheduled.class, "it has no @Scheduled"),
                arguments(Reactive.class, "must return void"),
                arguments(Staged.class, "must return void"),
                arguments(Asynchronous.class, "@Async would"),
                arguments(Final.class, "it is final"),
                arguments(UntilDoneAtRate.class, "untilDone needs a cron"),
                arguments(DoneWhenSkipped.class, "whenBusy = SKIP"),
                arguments(Mixed.class, "only cron triggers"),
                arguments(OneTime.class, "one time only"),
                arguments(Endless.class, "2 ms to 366 days"),
                arguments(Local.class, "Give the job a name"));
    }

    @ParameterizedTest
    @MethodSource("listInvalidBeans")
    void invalidJobMethodFailsStartupWithCause(Class<?> bean, String cause) {
        scheduling
                .withBean(bean)
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll("@RunOnce", cause));
    }

    @ParameterizedTest
    @CsvSource({"name=,blank", "name=a#{1},no template", "limit=0s,must be positive", "limit=5,such as 500ms"})
    void invalidAttributeFailsStartupWithCause(String property, String cause) {
        scheduling
                .withBean(Named.class)
                .withPropertyValues(property)
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll("@RunOnce", cause));
    }

    @Test
    void overlongOrDuplicateJobNameFailsStartup() {
        scheduling
                .withBean(Named.class)
                .withPropertyValues("name=" + "x".repeat(513))
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll("cannot run", "512"));
        scheduling
                .withBean("east", Named.class)
                .withBean("west", Named.class)
                .run(context ->
                        assertThat(context).getFailure().hasMessageContainingAll("'east'", "'west'", "both name"));
    }

    @Test
    void storeWithoutMarksFailsStartup() {
        scheduling
                .withBean(Named.class)
                .withBean(LockClient.class, () -> Locks.connect(context -> new NoMarks(), LockOptions.defaults()))
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll("@RunOnce", "keeps no marks"));
    }

    /** A backend that has only what every backend must. Start-up asks it nothing. */
    private static final class NoMarks implements LockStore {
        @Override
        public ClaimStatus claim(Claim claim) {
            throw new UnsupportedOperationException();
        }

        @Override
        public List<ClaimStatus> renew(List<Claim> claims) {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean release(String name, String claimId) {
            return false;
        }

        @Override
        public void downgrade(Claim claim) {}

        @Override
        public LockInfo inspect(String name) {
            throw new UnsupportedOperationException();
        }

        @Override
        public List<LockInfo> list(String prefix, int limit) {
            return List.of();
        }

        @Override
        public void close() {}
    }
}
