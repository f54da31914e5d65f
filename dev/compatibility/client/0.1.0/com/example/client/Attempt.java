package com.example.client;

import dev.holdfast.Hold;
import dev.holdfast.LockTimeoutException;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** One asynchronous attempt to get a hold. It acquires and releases on one thread, as a downgraded lock requires. */
final class Attempt {
    private final ExecutorService executor = Executors.newSingleThreadExecutor();
    private final Future<Optional<Grant>> result;

    /** A hold, and the action that releases it. */
    record Grant(Hold hold, Runnable release) {
        Grant(Hold hold) {
            this(hold, hold::close);
        }
    }

    /** Starts {@code acquisition}, which throws {@link LockTimeoutException} if it gets no hold. */
    Attempt(Callable<Grant> acquisition) {
        result = executor.submit(() -> {
            try {
                return Optional.of(acquisition.call());
            } catch (LockTimeoutException _) {
                executor.shutdown();
                return Optional.empty();
            }
        });
    }

    boolean isWaiting() {
        return !result.isDone();
    }

    /** Waits for the result, which is empty if the attempt timed out. */
    Optional<Long> awaitToken() throws InterruptedException, ExecutionException {
        return result.get().map(grant -> grant.hold().token());
    }

    boolean isValid() throws InterruptedException, ExecutionException {
        return result.get().orElseThrow().hold().isValid();
    }

    void release() throws InterruptedException, ExecutionException {
        executor.submit(result.get().orElseThrow().release()).get();
        executor.shutdown();
    }
}
