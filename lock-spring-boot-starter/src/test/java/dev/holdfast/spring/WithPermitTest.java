package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.get;
import static dev.holdfast.spring.Contexts.inMemory;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

class WithPermitTest {
    private final ApplicationContextRunner application =
            inMemory().withBean(Model.class).withBean(ConcurrentMapCacheManager.class);

    @EnableAsync
    @EnableCaching
    static class Model {
        @WithPermit(
                value = "model:#{#tenant}",
                permits = "${permits:2}",
                waitFor = "${wait:0s}",
                holdAtMost = "${limit:}")
        public Object ask(String tenant, Callable<?> work) throws Exception {
            return work.call();
        }

        @WithPermit(value = "model:a", permits = "2", whenBusy = WithLock.WhenBusy.SKIP)
        public Optional<String> ifFree() {
            return Optional.of(CurrentHold.get().name());
        }

        @WithPermit(value = "model:a", permits = "2")
        public CompletableFuture<String> staged(CompletableFuture<String> work) {
            return work;
        }

        @Async
        @WithPermit(value = "model:a", permits = "2")
        public CompletableFuture<String> inBackground() {
            return CompletableFuture.completedFuture(CurrentHold.get().name());
        }

        @WithPermit(value = "model:a", permits = "2", waitFor = "30s")
        public Mono<String> reactive(Mono<String> work) {
            return Mono.deferContextual(
                    context -> work.map(text -> text + context.get(Hold.class).name()));
        }

        @WithPermit(value = "model:a", permits = "2")
        @WithLock("user")
        public List<String> both() {
            return List.of(CurrentHold.get().name(), CurrentHold.get("model:a").name());
        }

        @WithPermit(value = "model:a", permits = "2")
        @WithLock("user")
        public Mono<String> bothReactive() {
            return Mono.deferContextual(
                    context -> Mono.just(context.get(Hold.class).name()));
        }

        @Cacheable("answers")
        @WithPermit(value = "model:a", permits = "2")
        public String cached(String prompt) {
            return prompt;
        }

        @WithLock(value = "model:a", kind = WithLock.Kind.READ)
        public Object reading(Callable<?> work) throws Exception {
            return work.call();
        }
    }

    private interface Scenario {
        void run(Model model, LockClient locks) throws Exception;
    }

    private void run(Scenario scenario, String... properties) {
        application.withPropertyValues(properties).run(context -> {
            LockClient locks = context.getBean(LockClient.class);
            scenario.run(context.getBean(Model.class), locks);
            await().atMost(TIMEOUT).until(() -> locks.admin().list("", 10).isEmpty());
        });
    }

    private static Hold take(LockClient locks) throws InterruptedException {
        return locks.semaphore("model:a", 2).acquire(TIMEOUT);
    }

    private static int inUse(LockClient locks) {
        return locks.admin().inspect("model:a").holders().size();
    }

    @Test
    void callRunsOnlyWhilePermitIsFree() {
        run((model, locks) -> {
            try (Hold first = take(locks)) {
                assertThat(model.ask("a", () -> inUse(locks))).isEqualTo(2);
                assertThat(model.ifFree()).contains("model:a");
                assertThat(get(model.inBackground())).isEqualTo("model:a");
                model.cached("known");
                try (Hold second = take(locks)) {
                    assertThatThrownBy(() -> model.ask("a", () -> 1)).isInstanceOf(LockTimeoutException.class);
                    assertThatThrownBy(() -> get(model.inBackground())).hasCauseInstanceOf(LockTimeoutException.class);
                    assertThat(model.ifFree()).isEmpty();
                    assertThat(model.cached("known")).isEqualTo("known");
                    assertThat(model.ask("b", () -> 1)).isEqualTo(1);
                }
            }
        });
    }

    @Test
    void permitCountResolvesPlaceholder() {
        run(
                (model, locks) -> {
                    try (Hold first = take(locks);
                            Hold second = take(locks)) {
                        assertThat(model.ask("a", () -> inUse(locks))).isEqualTo(3);
                    }
                },
                "permits=3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "-1", "1001", "99999999999", "two", ""})
    void invalidPermitCountFailsStartup(String permits) {
        application
                .withPropertyValues("permits=" + permits)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("@WithPermit on", "from 1 to 1000, but is \"" + permits + "\""));
    }

    @Test
    void nestedCallSharesPermitUnlessStageIsUnfinished() {
        run((model, locks) -> {
            assertThat(model.ask("a", () -> model.ask("a", () -> inUse(locks)))).isEqualTo(1);
            CompletableFuture<String> work = new CompletableFuture<>();
            List<CompletableFuture<String>> stages = new ArrayList<>();
            model.ask("a", () -> {
                stages.add(model.staged(work));
                stages.add(model.staged(work));
                assertThatThrownBy(() -> model.staged(work)).isInstanceOf(LockTimeoutException.class);
                return null;
            });
            assertThat(inUse(locks)).isEqualTo(2);
            work.complete("done");
            assertThat(stages).allSatisfy(stage -> assertThat(stage).isCompletedWithValue("done"));
        });
    }

    @Test
    void readLockOfSameNameIsNotReusedAsPermit() {
        run((model, locks) -> {
            try (Hold first = take(locks);
                    Hold second = take(locks)) {
                assertThat(model.reading(model::ifFree)).isEqualTo(Optional.empty());
            }
        });
    }

    @Test
    void subscriptionWaitsWithoutThreadAndCancellationReleasesPermit() {
        run((model, locks) -> {
            try (Hold first = take(locks)) {
                Disposable endless = model.reactive(Mono.never()).subscribe();
                await().atMost(TIMEOUT).until(() -> inUse(locks) == 2);
                CompletableFuture<String> waiting =
                        model.reactive(Mono.just("in ")).toFuture();
                assertThat(model.ifFree()).isEmpty();
                assertThat(waiting).isNotDone();
                endless.dispose();
                assertThat(get(waiting)).isEqualTo("in model:a");
            }
        });
    }

    @Test
    void permitIsAcquiredBeforeLock() {
        run((model, locks) -> {
            assertThat(model.both()).containsExactly("user", "model:a");
            assertThat(model.bothReactive().block(TIMEOUT)).isEqualTo("user");
        });
    }

    @Test
    void limitEndsPermitAsLoss() {
        run(
                (model, locks) -> assertThatThrownBy(() -> model.ask("a", () -> {
                            Hold permit = CurrentHold.get();
                            await().atMost(TIMEOUT).until(() -> !permit.isValid());
                            return null;
                        }))
                        .isInstanceOf(LockLostException.class),
                "limit=200ms");
    }
}
