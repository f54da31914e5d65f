package dev.holdfast.spring.internal.reactive;

import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockClient;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.spring.WithLock;
import dev.holdfast.spring.internal.hold.HoldContext;
import dev.holdfast.spring.internal.hold.InvocationHolds;
import dev.holdfast.spring.internal.hold.RefCountedHold;
import dev.holdfast.spring.internal.metadata.LockedMethod;
import dev.holdfast.spring.internal.metadata.NameTemplate;
import dev.holdfast.spring.internal.metadata.ReturnTypes;
import dev.holdfast.spring.internal.support.OptionalLibrary;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/** One subscription to a locked method that returns a {@code Mono} or a {@code Flux}, or of a suspending method that Spring has adapted to one. */
@SuppressWarnings("FutureReturnValueIgnored")
public // After a cancellation no subscriber is left to receive a loss.
final class ReactiveInvocation {
    private static final boolean HAS_SPRING_TX = OptionalLibrary.SPRING_TX.isPresent();

    /** The locked calls that a subscription is in, outermost first. It is its own key in Reactor's context. */
    private record EnclosingInvocations(List<InvocationHolds> invocations, SubscriptionHolds innermostOwner) {}

    private final ProxyMethodInvocation call;
    private final LockedMethod method;
    private final List<InvocationHolds> outerInvocations;
    private final SubscriptionHolds owner;

    /** The holds, if the caller's transaction keeps them beyond this subscription. */
    private volatile @Nullable InvocationHolds holdsBoundToTransaction;

    /** Done unless a thread is subscribing to the work, and so has a reference on its holds. */
    private volatile CompletableFuture<Boolean> subscribed = CompletableFuture.completedFuture(true);

    private ReactiveInvocation(
            ProxyMethodInvocation call,
            LockedMethod method,
            List<InvocationHolds> outerInvocations,
            SubscriptionHolds owner) {
        this.call = call;
        this.method = method;
        this.outerInvocations = outerInvocations;
        this.owner = owner;
    }

    /** Returns a publisher that takes the locks again for each subscriber, and only then calls the method. */
    public static Object defer(ProxyMethodInvocation call, LockedMethod method, Supplier<LockClient> client) {
        // Spring reuses an invocation's position in the chain, so it is copied before this thread returns.
        ProxyMethodInvocation saved = (ProxyMethodInvocation) call.invocableClone();
        Flux<Object> locked = Flux.deferContextual(context -> {
            NameTemplate.Names names = method.name().evaluate(saved.getArguments());
            List<InvocationHolds> outerInvocations = context.<EnclosingInvocations>getOrEmpty(
                            EnclosingInvocations.class)
                    .map(EnclosingInvocations::invocations)
                    .orElse(List.of());
            rejectReentry(outerInvocations, names, method);
            return new ReactiveInvocation(
                            saved, method, outerInvocations, new SubscriptionHolds(method, names, client.get()))
                    .run();
        });
        return method.executionModel() == ReturnTypes.ExecutionModel.FLUX ? locked : locked.singleOrEmpty();
    }

    /** The branches of a stream run concurrently, so re-entry on one hold would not exclude them from each other. */
    private static void rejectReentry(
            List<InvocationHolds> outerInvocations, NameTemplate.Names names, LockedMethod method) {
        for (InvocationHolds holds : outerInvocations) {
            for (RefCountedHold held : holds.holds()) {
                boolean bothRead = held.isShared() && method.isShared();
                if (!bothRead && held.isValid() && names.sorted().contains(held.name())) {
                    throw new IllegalMonitorStateException("This stream or coroutine holds lock \"" + held.name()
                            + "\", and would wait for itself: only blocking methods re-enter a lock");
                }
            }
        }
    }

    private Flux<Object> run() {
        Mono<InvocationHolds> granted = Mono.defer(() -> toMono(owner.acquire()));
        if (method.whenBusy() == WithLock.WhenBusy.SKIP) {
            granted = granted.onErrorComplete(LockTimeoutException.class);
        }
        return granted.flatMapMany(holds -> runAfter(bindToCallerTransaction(holds), runUntilLost(holds)))
                .onErrorResume(failure -> endSubscription()
                        .doOnError(loss -> InvocationHolds.addSuppressed(failure, loss))
                        .onErrorComplete()
                        .then(Mono.error(failure)))
                .concatWith(endSubscription())
                .doFinally(_ -> owner.end());
    }

    /**
     * Like {@code thenMany}, which drops a cancellation that comes just as it subscribes to the work. The work would then run
     * on without its lock, or as a coroutine keep the lock for ever.
     */
    static <T> Flux<T> runAfter(Mono<Void> first, Publisher<T> work) {
        return first.thenReturn(true).flatMapMany(_ -> work);
    }

    /** Unlike {@code Mono.fromFuture}, it logs no error for a future that fails after the subscriber has cancelled. */
    static <T> Mono<T> toMono(CompletableFuture<? extends @Nullable T> future) {
        CompletableFuture<Mono<T>> outcome = future.handle((value, failure) -> failure == null
                ? Mono.<T>justOrEmpty(value)
                : Mono.<T>error(
                        failure instanceof CompletionException && failure.getCause() != null
                                ? failure.getCause()
                                : failure));
        return Mono.fromFuture(outcome, true).flatMap(mono -> mono);
    }

    /** Binds the innermost locked call's holds to the transaction that its method runs in. */
    static Mono<Void> bindToMethodTransaction() {
        return Mono.deferContextual(context -> context.<EnclosingInvocations>getOrEmpty(EnclosingInvocations.class)
                .map(enclosing -> ReactiveTransactionHoldBinder.bind(
                        enclosing.innermostOwner(), enclosing.invocations().getLast(), () -> {}))
                .orElseGet(Mono::empty));
    }

    private Mono<Void> bindToCallerTransaction(InvocationHolds holds) {
        return HAS_SPRING_TX
                ? ReactiveTransactionHoldBinder.bind(owner, holds, () -> holdsBoundToTransaction = holds)
                : Mono.empty();
    }

    /** A loss cancels the work, and the release then reports it. */
    private Flux<Object> runUntilLost(InvocationHolds holds) {
        Sinks.One<Object> stop = Sinks.one();
        holds.holds().forEach(hold -> hold.onLost(stop::tryEmitValue));
        owner.onEnd(() -> stop.tryEmitValue(true));
        List<InvocationHolds> invocations =
                Stream.concat(outerInvocations.stream(), Stream.of(holds)).toList();
        Context context = Context.of(
                EnclosingInvocations.class, new EnclosingInvocations(invocations, owner), HoldGroup.class, holds);
        // The locks stay while this thread runs the method and subscribes, even if the subscriber cancels meanwhile.
        Flux<Object> work = new Flux<>() {
            @Override
            public void subscribe(CoreSubscriber<? super Object> subscriber) {
                if (!owner.tryRetain()) {
                    Flux.empty().subscribe(subscriber);
                    return;
                }
                subscribed = new CompletableFuture<>();
                try {
                    new CancelPropagatingFlux<Object>(proceed(holds, invocations)).subscribe(subscriber);
                } finally {
                    owner.release();
                    subscribed.complete(true);
                }
            }
        };
        return work.takeUntilOther(stop.asMono())
                .contextWrite(downstream -> holds.fromCollection()
                        ? downstream.delete(Hold.class).putAll(context.readOnly())
                        : downstream.put(Hold.class, holds.getSingleHold()).putAll(context.readOnly()));
    }

    private Flux<?> proceed(InvocationHolds holds, List<InvocationHolds> invocations) {
        try {
            holds.ensureValid();
            Object[] arguments = call.getArguments().clone();
            if (method.executionModel() == ReturnTypes.ExecutionModel.SUSPENDING) {
                int last = arguments.length - 1;
                arguments[last] = CoroutineHoldsElement.addTo(arguments[last], invocations, owner);
            }
            // Aspects further in look for the invocation on this thread, which may not be the caller's.
            Object result =
                    HoldContext.invoke(holds, call.invocableClone(arguments), ExposeInvocationInterceptor.INSTANCE);
            return Flux.from((Publisher<?>) Objects.requireNonNull(result, "The locked method returned null"));
        } catch (Throwable failure) {
            return Flux.error(failure);
        }
    }

    private Mono<Object> endSubscription() {
        return Mono.defer(() -> {
            CompletableFuture<@Nullable Void> released = owner.end();
            InvocationHolds boundHolds = holdsBoundToTransaction;
            // The transaction waits for the release only if it has the last reference.
            return boundHolds != null
                    ? toMono(subscribed).then(Mono.fromRunnable(boundHolds::ensureValid))
                    : toMono(released).then(Mono.empty());
        });
    }
}
