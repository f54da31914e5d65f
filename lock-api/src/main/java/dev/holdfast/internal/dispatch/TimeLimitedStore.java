package dev.holdfast.internal.dispatch;

import dev.holdfast.internal.concurrent.Log;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.Durations;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * Gives any backend the behaviour that the queues rely on. Each call runs on a platform thread with the interrupt flag
 * clear, ends within the timeout, and fails only with a {@link StoreException}. The caller keeps its interrupt flag.
 */
final class TimeLimitedStore {
    /** A store that ignores the timeout keeps the worker of each abandoned call, so those workers are limited. */
    private static final int MAX_WORKERS_PER_KIND = 256;

    private static final long WARNING_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** What the instances of all partitions have in common. */
    private record SharedState(
            LockStore store,
            Scheduler scheduler,
            Duration timeout,
            AtomicLong nextWarningNanos,
            AtomicBoolean closed) {}

    private final SharedState shared;

    // Separate limits, so that other calls that hang cannot block a renewal or a release.
    private final Semaphore renewalPermits = new Semaphore(MAX_WORKERS_PER_KIND);
    private final Semaphore releasePermits = new Semaphore(MAX_WORKERS_PER_KIND);
    private final Semaphore otherPermits = new Semaphore(MAX_WORKERS_PER_KIND);

    TimeLimitedStore(LockStore store, Scheduler scheduler, Duration timeout) {
        this(new SharedState(store, scheduler, timeout, new AtomicLong(scheduler.nanoTime()), new AtomicBoolean()));
    }

    private TimeLimitedStore(SharedState shared) {
        this.shared = shared;
    }

    /** Returns a view of the same store whose worker limits no other partition can exhaust. */
    TimeLimitedStore withOwnThreadLimits() {
        return new TimeLimitedStore(shared);
    }

    List<ClaimStatus> claim(List<Claim> claims) {
        return callBatch(
                claims,
                otherPermits,
                store -> claims.size() == 1 ? List.of(store.claim(claims.getFirst())) : store.claimAll(claims),
                ClaimStatus::failed);
    }

    List<ClaimStatus> renew(List<Claim> claims) {
        return callBatch(claims, renewalPermits, store -> store.renew(claims), ClaimStatus::failed);
    }

    List<ReleaseStatus> release(List<Claim> claims) {
        Claim first = claims.getFirst();
        return callBatch(
                claims,
                releasePermits,
                store -> claims.size() == 1
                        ? List.of(ReleaseStatus.of(store.release(first.name(), first.id())))
                        : store.releaseAll(claims),
                ReleaseStatus::failed);
    }

    /** Returns the failure, if any. */
    Optional<StoreException> downgrade(Claim claim) {
        try {
            return call(releasePermits, store -> {
                store.downgrade(claim);
                return Optional.empty();
            });
        } catch (StoreException e) {
            return Optional.of(e);
        }
    }

    InspectResponse inspect(String name) {
        try {
            return new InspectResponse(call(store -> store.inspect(name)), null);
        } catch (StoreException e) {
            return new InspectResponse(null, e);
        }
    }

    /** Returns one response for each claim. If the whole call fails, each is {@code toFailedResponse} of that failure. */
    private <R> List<R> callBatch(
            List<Claim> claims,
            Semaphore permits,
            Function<LockStore, List<R>> operation,
            Function<StoreException, R> toFailedResponse) {
        try {
            return call(permits, store -> {
                List<R> responses = List.copyOf(operation.apply(store));
                if (responses.size() != claims.size()) {
                    throw StoreException.permanentFailure(
                            "The store returned " + responses.size() + " responses for " + claims.size() + " claims",
                            null);
                }
                return responses;
            });
        } catch (StoreException e) {
            return Collections.nCopies(claims.size(), toFailedResponse.apply(e));
        }
    }

    <T> T call(Function<LockStore, T> operation) {
        return call(otherPermits, operation);
    }

    private <T> T call(Semaphore permits, Function<LockStore, T> operation) {
        if (shared.closed.get()) {
            throw StoreException.permanentFailure("The client is closed", null);
        }
        boolean interrupted = Thread.interrupted();
        try {
            boolean isDirect = shared.scheduler.mayCallStore() && shared.store.keepsTimeout();
            T response = isDirect ? operation.apply(shared.store) : callOnWorker(permits, operation);
            return Objects.requireNonNull(response, "The store returned null");
        } catch (Throwable e) {
            StoreException failure = toStoreException(e);
            logFailure(failure);
            throw failure;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private <T> T callOnWorker(Semaphore permits, Function<LockStore, T> operation) {
        Deadline deadline = Deadline.in(shared.timeout);
        if (!deadline.tryAcquire(permits)) {
            throw StoreException.notSent(
                    "The store has not responded to " + MAX_WORKERS_PER_KIND + " earlier calls", null);
        }
        CompletableFuture<T> response;
        try {
            response = CompletableFuture.supplyAsync(
                    () -> {
                        try {
                            return operation.apply(shared.store);
                        } finally {
                            permits.release();
                        }
                    },
                    task -> shared.scheduler.execute(Scheduler.ExecutorKind.WORKER, task));
        } catch (RuntimeException | Error notStarted) {
            permits.release();
            throw notStarted;
        }
        return deadline.getResult(response, this::newTimeoutException);
    }

    StoreException newTimeoutException() {
        return StoreException.transientFailure(
                "The store did not answer within " + Durations.format(shared.timeout), null);
    }

    private static StoreException toStoreException(Throwable thrown) {
        return switch (thrown) {
            case StoreException failure -> failure;
            case CompletionException _ when thrown.getCause() != null -> toStoreException(thrown.getCause());
            case LinkageError _ ->
                StoreException.permanentFailure(
                        "The store threw " + thrown.getClass().getName(), thrown);
            default ->
                StoreException.transientFailure(
                        "The store threw " + thrown.getClass().getName(), thrown);
        };
    }

    /** Logs at a limited rate. {@code lock()} retries through an outage, and would otherwise hang with no explanation. */
    private void logFailure(StoreException failure) {
        long dueNanos = shared.nextWarningNanos.get();
        long nowNanos = shared.scheduler.nanoTime();
        if (!shared.closed.get()
                && nowNanos - dueNanos >= 0
                && shared.nextWarningNanos.compareAndSet(dueNanos, nowNanos + WARNING_INTERVAL_NANOS)) {
            Log.warnAsync(shared.scheduler, "A call to the lock store failed: " + failure.getMessage());
        }
    }

    /** Rejects all later calls, and closes the store. */
    void close() {
        shared.closed.set(true);
        boolean interrupted = Thread.interrupted();
        Log.runAndLogFailure("Closing the store", shared.store::close);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
