package dev.holdfast.tck.internal.fault;

import dev.holdfast.spi.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The faults of one client's {@link FaultyStore}.
 *
 * <p>{@link #execute} applies them in this order: the {@code before} action of the oldest matching interceptor, an outage
 * of the whole store, an outage of some names, the real call, and the interceptor's {@code after} action. An interceptor
 * applies to one call. An outage lasts until {@link #heal}, and no call that it affects reaches the store.
 */
public final class FaultInjector {
    /** Either action may throw, which fails the call. */
    private record Interceptor(Call call, Runnable before, Runnable after) {}

    /** Each affected call waits for {@code ended} and then fails. With a count of zero it fails immediately. */
    private record Outage(CountDownLatch ended) {}

    private record NameOutage(Predicate<String> names, Outage outage) {}

    private final AtomicReference<@Nullable Outage> storeOutage = new AtomicReference<>();
    private final AtomicInteger stuckCalls = new AtomicInteger();
    // Guarded by itself.
    private final List<Interceptor> interceptors = new ArrayList<>();
    private volatile @Nullable NameOutage nameOutage;
    private volatile boolean dropsPushes;

    public static StoreException newFailure() {
        return StoreException.transientFailure("Fault injected by the conformance kit", null);
    }

    public void failAllCalls() {
        replaceStoreOutage(new Outage(new CountDownLatch(0)));
    }

    public void hangAllCalls() {
        replaceStoreOutage(new Outage(new CountDownLatch(1)));
    }

    public void failNames(Predicate<String> names) {
        nameOutage = new NameOutage(names, new Outage(new CountDownLatch(0)));
    }

    public void hangNames(Predicate<String> names) {
        stuckCalls.set(0);
        nameOutage = new NameOutage(names, new Outage(new CountDownLatch(1)));
    }

    /** Returns the number of calls for an affected name since {@link #hangNames}. */
    public int stuckCallCount() {
        return stuckCalls.get();
    }

    /** Ends both kinds of outage. */
    public void heal() {
        NameOutage previous = nameOutage;
        nameOutage = null;
        if (previous != null) {
            previous.outage().ended().countDown();
        }
        replaceStoreOutage(null);
    }

    public void dropPushes() {
        dropsPushes = true;
    }

    boolean isDroppingPushes() {
        return dropsPushes || storeOutage.get() != null;
    }

    public void beforeNext(Call call, Runnable action) {
        addInterceptor(new Interceptor(call, action, () -> {}));
    }

    public void afterNext(Call call, Runnable action) {
        addInterceptor(new Interceptor(call, () -> {}, action));
    }

    public void dropNextRequest(Call call) {
        beforeNext(call, () -> {
            throw newFailure();
        });
    }

    public void dropNextReply(Call call) {
        afterNext(call, () -> {
            throw newFailure();
        });
    }

    /** Runs {@code operation}, a call for the locks {@code names}. An outage blocks it for at most {@code maxHangNanos}. */
    <T> T execute(Call call, List<String> names, long maxHangNanos, Supplier<T> operation) {
        Optional<Interceptor> interceptor = pollInterceptor(call);
        interceptor.ifPresent(next -> next.before().run());
        Outage outage = storeOutage.get();
        if (outage != null) {
            awaitEnd(outage, maxHangNanos);
            throw newFailure();
        }
        NameOutage partial = nameOutage;
        if (partial != null && names.stream().anyMatch(partial.names())) {
            stuckCalls.incrementAndGet();
            // The SPI forbids a stuck name to delay the other claims or releases of its batch.
            if (call == Call.RENEW || names.stream().allMatch(partial.names())) {
                awaitEnd(partial.outage(), maxHangNanos);
            }
            throw newFailure();
        }
        T result = operation.get();
        interceptor.ifPresent(next -> next.after().run());
        return result;
    }

    private static void awaitEnd(Outage outage, long timeoutNanos) {
        try {
            outage.ended().await(timeoutNanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private void replaceStoreOutage(@Nullable Outage next) {
        Outage previous = storeOutage.getAndSet(next);
        if (previous != null) {
            previous.ended().countDown();
        }
    }

    private void addInterceptor(Interceptor interceptor) {
        synchronized (interceptors) {
            interceptors.add(interceptor);
        }
    }

    private Optional<Interceptor> pollInterceptor(Call call) {
        synchronized (interceptors) {
            Optional<Interceptor> next = interceptors.stream()
                    .filter(interceptor -> interceptor.call().matches(call))
                    .findFirst();
            next.ifPresent(interceptors::remove);
            return next;
        }
    }
}
