package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.inMemory;
import static dev.holdfast.spring.Contexts.isHeld;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.memory.MemoryFaults;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Subscription;
import org.springframework.aop.Advisor;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

class ReactiveTest {
    private static final int CANCELLATIONS = 10_000;

    static class Service {
        @WithLock(value = "a", waitFor = "30s")
        public <T> Mono<T> mono(Supplier<Mono<T>> work) {
            return work.get();
        }

        @WithLock(value = "#{#names}", waitFor = "30s")
        public <T> Flux<T> flux(List<String> names, Flux<T> work) {
            return work;
        }

        @WithLock(value = "a", whenBusy = WithLock.WhenBusy.SKIP)
        public Mono<String> runWithShortWait() {
            return Mono.just("ran");
        }
    }

    @EnableTransactionManagement
    static class Orders {
        @Transactional
        @WithLock("a")
        public Mono<String> place(Runnable work) {
            return Mono.fromRunnable(work).thenReturn("placed");
        }
    }

    private interface Scenario {
        void run(Service service, LockClient locks) throws Exception;
    }

    private static void run(Scenario scenario) {
        inMemory().withBean(Service.class).run(context -> {
            LockClient locks = context.getBean(LockClient.class);
            scenario.run(context.getBean(Service.class), locks);
            await().atMost(TIMEOUT).until(() -> locks.admin().list("", 10).isEmpty());
        });
    }

    @Test
    void eachSubscriptionAcquiresAndHasHoldInContext() {
        run((service, locks) -> {
            Mono<Long> token = service.mono(() -> Mono.delay(Duration.ofMillis(1))
                    .then(Mono.deferContextual(context -> Mono.just(context.get(Hold.class))))
                    .filter(Hold::isValid)
                    .map(Hold::token));
            assertThat(isHeld(locks, "a")).isFalse();
            long first = token.block(TIMEOUT);
            assertThat(isHeld(locks, "a")).isFalse();
            assertThat(token.block(TIMEOUT)).isGreaterThan(first);
        });
    }

    @Test
    void subscribingToABusyLockDoesNotBlock() {
        run((service, locks) -> {
            CompletableFuture<String> result;
            try (Hold busy = locks.fairLock("a").acquire(TIMEOUT)) {
                assertThat(service.runWithShortWait().blockOptional(TIMEOUT)).isEmpty();
                result = service.mono(() -> Mono.just("ran")).toFuture();
                await().atMost(TIMEOUT)
                        .until(() -> !locks.admin().inspect("a").waiters().isEmpty());
                assertThat(result).isNotDone();
            }
            assertThat(Contexts.get(result)).isEqualTo("ran");
        });
    }

    @Test
    void fluxHoldsLockUntilTerminationAndKeepsItsError() {
        run((service, locks) -> {
            Flux<Boolean> held = Flux.range(0, 3)
                    .delayElements(Duration.ofMillis(1))
                    .map(i -> isHeld(locks, "a") && isHeld(locks, "b"));
            assertThat(service.flux(List.of("b", "a"), held).collectList().block(TIMEOUT))
                    .containsExactly(true, true, true);
            assertThatThrownBy(() -> service.flux(List.of("a"), Flux.error(new ArithmeticException()))
                            .blockLast(TIMEOUT))
                    .isInstanceOf(ArithmeticException.class);
            assertThat(isHeld(locks, "a")).isFalse();
        });
    }

    @Test
    void lossCancelsWorkAndSignalsError() {
        run((service, locks) -> {
            CompletableFuture<Boolean> subscribed = new CompletableFuture<>();
            AtomicBoolean cancelled = new AtomicBoolean();
            CompletableFuture<Object> result = service.mono(() -> Mono.never()
                            .doOnRequest(n -> subscribed.complete(true))
                            .doOnCancel(() -> cancelled.set(true)))
                    .toFuture();
            Contexts.get(subscribed);
            MemoryFaults.of(locks).lose("a");
            assertThatThrownBy(() -> Contexts.get(result)).hasCauseInstanceOf(LockLostException.class);
            await().atMost(TIMEOUT).untilTrue(cancelled);
        });
    }

    @Test
    void nestedSubscriptionOnSameLockIsRejected() {
        run((service, locks) -> assertThatThrownBy(
                        () -> service.mono(service::runWithShortWait).block(TIMEOUT))
                .isInstanceOf(IllegalMonitorStateException.class));
    }

    @Test
    void lockOutlivesCallerTransactionAndLossRollsItBack() {
        run((service, locks) -> {
            List<String> ends = new CopyOnWriteArrayList<>();
            TransactionalOperator caller =
                    TransactionalOperator.create(new Recording(end -> ends.add(end + " " + isHeld(locks, "a"))));
            caller.transactional(service.runWithShortWait()).block(TIMEOUT);
            assertThat(isHeld(locks, "a")).isFalse();
            assertThatThrownBy(() -> caller.transactional(service.runWithShortWait()
                                    .doOnNext(ran -> MemoryFaults.of(locks).lose("a")))
                            .block(TIMEOUT))
                    .isInstanceOf(LockLostException.class);
            assertThat(ends).containsExactly("commit true", "rollback false");
        });
    }

    @Test
    void lockOutlivesOwnCommitAfterCancellation() {
        List<String> ends = new CopyOnWriteArrayList<>();
        Recording manager = new Recording(ends::add);
        inMemory()
                .withBean(Recording.class, () -> manager)
                .withBean(Orders.class)
                .run(context -> {
                    Orders orders = context.getBean(Orders.class);
                    LockClient locks = context.getBean(LockClient.class);
                    assertThat(orders.place(() -> {}).block(TIMEOUT)).isEqualTo("placed");

                    CompletableFuture<Void> commit = new CompletableFuture<>();
                    manager.commit = commit;
                    Disposable subscription = orders.place(() -> {}).subscribe();
                    await().atMost(TIMEOUT).until(() -> ends.size() == 2);
                    subscription.dispose();
                    assertThatThrownBy(() -> locks.lock("a").acquire(Duration.ofMillis(300)))
                            .isInstanceOf(LockTimeoutException.class);
                    commit.complete(null);
                    await().atMost(TIMEOUT).until(() -> !isHeld(locks, "a"));

                    assertThatThrownBy(() -> orders.place(
                                            () -> MemoryFaults.of(locks).lose("a"))
                                    .block(TIMEOUT))
                            .isInstanceOf(LockLostException.class);
                    await().atMost(TIMEOUT).until(() -> ends.size() == 3);
                    assertThat(ends).containsExactly("commit", "commit", "rollback");
                });
    }

    @Test
    void innerAdviceSeesExposedInvocation() {
        MethodInterceptor aspect = call -> Mono.just(
                ExposeInvocationInterceptor.currentInvocation().getMethod().getName());
        inMemory()
                .withBean(Service.class)
                .withBean(
                        Advisor.class,
                        () -> new DefaultPointcutAdvisor(
                                AnnotationMatchingPointcut.forMethodAnnotation(WithLock.class), aspect),
                        bean -> bean.setRole(BeanDefinition.ROLE_INFRASTRUCTURE))
                .run(context -> assertThat(context.getBean(Service.class)
                                .runWithShortWait()
                                .block(TIMEOUT))
                        .isEqualTo("runWithShortWait"));
    }

    @Test
    void cancelledWaitLogsNoError() {
        List<Throwable> dropped = new CopyOnWriteArrayList<>();
        Hooks.onErrorDropped(dropped::add);
        try {
            run((service, locks) -> {
                try (Hold busy = locks.lock("a").acquire(TIMEOUT)) {
                    service.mono(Mono::never).subscribe().dispose();
                }
            });
        } finally {
            Hooks.resetOnErrorDropped();
        }
        assertThat(dropped).isEmpty();
    }

    @Test
    void cancellationDroppedDuringSubscribeStillStopsWork() {
        run((service, locks) -> {
            CompletableFuture<Boolean> heldWhenStopped = new CompletableFuture<>();
            AtomicReference<Subscription> operator = new AtomicReference<>();
            // This is what the race leaves: the operator is marked as cancelled, and has passed nothing on.
            Mono<Object> work = Mono.create(sink -> {
                        sink.onCancel(() -> heldWhenStopped.complete(isHeld(locks, "a")));
                        new DirectFieldAccessor(operator.get()).setPropertyValue("cancelled", true);
                    })
                    .onErrorMap(IllegalStateException::new)
                    .doOnSubscribe(operator::set);
            Disposable subscription = service.mono(() -> work).subscribe();
            assertThat(heldWhenStopped).succeedsWithin(TIMEOUT).isEqualTo(true);
            subscription.dispose();
        });
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void cancellationRacingWithGrantLeavesNoHold(boolean flux) {
        run((service, locks) -> {
            Random random = new Random(1);
            AtomicInteger started = new AtomicInteger();
            AtomicInteger stopped = new AtomicInteger();
            Mono<Object> work = Mono.never()
                    .doOnSubscribe(subscription -> started.incrementAndGet())
                    .doFinally(signal -> stopped.incrementAndGet())
                    // It drops a cancellation that comes from another thread as it subscribes.
                    .onErrorMap(IllegalStateException::new);
            Flux<Object> call = flux
                    ? service.flux(List.of("a", "b"), work.flux())
                    : service.mono(() -> work).flux();
            for (int i = 0; i < CANCELLATIONS; i++) {
                // A hold that the last round left would make this time out.
                Hold otherClient = locks.lock("a").acquire(TIMEOUT);
                Disposable subscription = call.subscribe();
                if (i % 10 == 0) {
                    subscription.dispose();
                }
                otherClient.close();
                if (random.nextBoolean()) {
                    LockSupport.parkNanos(random.nextInt(50_000));
                }
                subscription.dispose();
            }
            assertThat(started.get())
                    .as("cancellations that came after the grant")
                    .isBetween(1, CANCELLATIONS - 1);
            await("every cancellation reaches the work").atMost(TIMEOUT).until(() -> stopped.get() == started.get());
        });
    }

    @SuppressWarnings("serial")
    private static final class Recording extends AbstractReactiveTransactionManager {
        private final Consumer<String> ends;
        private volatile CompletableFuture<Void> commit = CompletableFuture.completedFuture(null);

        Recording(Consumer<String> ends) {
            this.ends = ends;
        }

        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager manager) {
            return this;
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager manager, Object transaction, TransactionDefinition definition) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.fromRunnable(() -> ends.accept("commit")).then(Mono.fromFuture(commit, true));
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.fromRunnable(() -> ends.accept("rollback"));
        }
    }
}
