package dev.holdfast.internal.dispatch;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * What a {@link CallQueue} does with its requests.
 *
 * @param sendBatch calls the store, and returns one response for each request, in order
 * @param isFailure identifies a response that did not come from the store
 * @param hedgeDelayNanos how long a name's latest batch must be in flight before another may exceed the limit for a name
 */
record Operation<Q, R>(
        Function<List<Q>, List<R>> sendBatch, Predicate<R> isFailure, ToLongFunction<Q> hedgeDelayNanos) {
    private static final long DEFAULT_HEDGE_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);

    Operation(Function<List<Q>, List<R>> sendBatch, Predicate<R> isFailure) {
        this(sendBatch, isFailure, _ -> DEFAULT_HEDGE_DELAY_NANOS);
    }
}
