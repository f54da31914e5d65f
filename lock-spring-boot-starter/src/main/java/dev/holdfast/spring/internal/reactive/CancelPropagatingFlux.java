package dev.holdfast.spring.internal.reactive;

import java.util.concurrent.atomic.AtomicReference;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;

/**
 * Propagates a cancellation that Reactor dropped while subscribing to the work, which would otherwise continue without its lock.
 *
 * <p>{@code onErrorMap}, {@code switchIfEmpty}, {@code retry} and others first check whether they are cancelled, and then store
 * their subscription. Another thread's cancellation in between finds none, and they ignore a second one.
 */
final class CancelPropagatingFlux<T> extends Flux<T> {
    /** Those operators' base class, which is not public. Other operators may suppress a cancellation on purpose. */
    private static final String CANCEL_DROPPING_BASE_CLASS =
            "reactor.core.publisher.Operators$MultiSubscriptionSubscriber";

    private final Publisher<? extends T> work;

    CancelPropagatingFlux(Publisher<? extends T> work) {
        this.work = work;
    }

    @Override
    public void subscribe(CoreSubscriber<? super T> subscriber) {
        AtomicReference<Subscription> lastSubscription = new AtomicReference<>();
        Flux.from(work).doOnSubscribe(lastSubscription::set).hide().subscribe(subscriber);
        Object operator = lastSubscription.get();
        while (operator instanceof Scannable state) {
            // Such an operator clears a subscription that it has cancelled.
            Object upstream = state.scanUnsafe(Scannable.Attr.PARENT);
            if (operator.getClass().getSuperclass().getName().equals(CANCEL_DROPPING_BASE_CLASS)
                    && state.scanOrDefault(Scannable.Attr.CANCELLED, false)
                    && upstream instanceof Subscription uncancelled) {
                uncancelled.cancel();
            }
            operator = upstream;
        }
    }
}
