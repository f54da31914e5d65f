package dev.holdfast.redis.internal.connection;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;

/** Calls several nodes in parallel, so that one which hangs does not delay the replies of the others. */
public final class FanOut {
    private FanOut() {}

    /**
     * Applies {@code request} to each node on {@code executor}, or to a single node on this thread. Returns when all calls
     * are done, when one has succeeded and {@code gracePeriod} has elapsed, or at {@code deadline}.
     *
     * @return for each node, in order, a supplier that returns its reply or throws its failure
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    public // The dependent stages only signal anySucceeded.
    static <T> List<Supplier<T>> callAll(
            Executor executor,
            Collection<NodePool> nodes,
            Function<NodePool, T> request,
            Duration gracePeriod,
            Deadline deadline) {
        CompletableFuture<Boolean> anySucceeded = new CompletableFuture<>();
        List<CompletableFuture<T>> futures = new ArrayList<>();
        List<Supplier<T>> outcomes = new ArrayList<>();
        for (NodePool node : nodes) {
            CompletableFuture<T> future = CompletableFuture.supplyAsync(
                    () -> request.apply(node), nodes.size() == 1 ? Runnable::run : executor);
            future.thenRun(() -> anySucceeded.complete(true));
            futures.add(future);
            outcomes.add(() -> Deadline.in(Duration.ZERO).getResult(future, node::newTimeoutFailure));
        }
        CompletableFuture<?> allDone = CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
        if (!deadline.within(gracePeriod).await(allDone)) {
            deadline.await(CompletableFuture.anyOf(allDone, anySucceeded));
        }
        return outcomes;
    }

    /** Returns the replies that arrived. With none, throws a failure: a permanent one if possible, as it is more specific. */
    public static <T> List<T> requireAnyReply(List<Supplier<T>> outcomes) {
        List<T> replies = new ArrayList<>();
        List<StoreException> failures = new ArrayList<>();
        for (Supplier<T> outcome : outcomes) {
            try {
                replies.add(outcome.get());
            } catch (StoreException e) {
                failures.add(e);
            }
        }
        if (replies.isEmpty()) {
            throw Collections.min(failures, Comparator.comparing(StoreException::isTransient));
        }
        return replies;
    }
}
