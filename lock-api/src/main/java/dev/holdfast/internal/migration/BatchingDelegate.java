package dev.holdfast.internal.migration;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreException;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One of the two stores of a {@link DualWriteStore}. Batch operations accept any number of claims and return a failure
 * as a status for each, so that a failure in one store cannot skip the call to the other.
 *
 * @param label "old" or "new", for messages
 */
record BatchingDelegate(String label, LockStore store) {
    /** A store that returns more from {@link LockStore#callsBeforeBatching} does not support batches. */
    private static final int MAX_CALLS_BEFORE_BATCHING = 32;

    List<ClaimStatus> claim(List<Claim> claims) {
        return callBatch(
                claims,
                () -> claims.size() > 1
                        ? store.claimAll(claims).stream().map(this::addLabel).toList()
                        : List.of(addLabel(store.claim(claims.getFirst()))),
                ClaimStatus::failed);
    }

    List<ClaimStatus> renew(List<Claim> claims) {
        return callBatch(claims, () -> store.renew(claims), ClaimStatus::failed);
    }

    List<ReleaseStatus> release(List<Claim> claims) {
        return callBatch(
                claims,
                () -> claims.size() > 1
                        ? store.releaseAll(claims)
                        : List.of(ReleaseStatus.of(store.release(
                                claims.getFirst().name(), claims.getFirst().id()))),
                ReleaseStatus::failed);
    }

    boolean supportsBatches() {
        return store.callsBeforeBatching() <= MAX_CALLS_BEFORE_BATCHING;
    }

    private <S> List<S> callBatch(
            List<Claim> claims, Supplier<List<S>> operation, Function<StoreException, S> toFailedStatus) {
        try {
            return claims.isEmpty() ? List.of() : call(operation);
        } catch (StoreException e) {
            return Collections.nCopies(claims.size(), toFailedStatus.apply(e));
        }
    }

    /** A failure gets {@link #label}, and is never {@code notSent}, since the other store may have been called. */
    <T> T call(Supplier<T> operation) {
        try {
            return operation.get();
        } catch (RuntimeException e) {
            throw addLabel(e);
        }
    }

    void run(Runnable operation) {
        call(() -> {
            operation.run();
            return operation;
        });
    }

    static boolean isQueued(ClaimStatus status) {
        return status.state() == ClaimStatus.State.HELD || status.state() == ClaimStatus.State.WAITING;
    }

    private ClaimStatus addLabel(ClaimStatus status) {
        return status.failure().map(e -> ClaimStatus.failed(addLabel(e))).orElse(status);
    }

    private StoreException addLabel(RuntimeException failure) {
        if (!(failure instanceof StoreException storeFailure)) {
            return StoreException.transientFailure(
                    "The " + label + " store threw " + failure.getClass().getName(), failure);
        }
        String message = storeFailure.getMessage() + " (the " + label + " store)";
        return storeFailure.isTransient()
                ? StoreException.transientFailure(message, storeFailure)
                : StoreException.permanentFailure(message, storeFailure);
    }
}
