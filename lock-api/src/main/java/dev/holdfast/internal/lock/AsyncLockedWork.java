package dev.holdfast.internal.lock;

import dev.holdfast.Hold;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One call of {@code withLockAsync}. The caller never owns the hold, and every path from a grant ends in its release. */
@SuppressWarnings("FutureReturnValueIgnored") // Each stage here reports through result.
final class AsyncLockedWork<T> {
    private final CompletableFuture<T> result = new CompletableFuture<>();
    private final Function<Hold, ? extends CompletionStage<T>> work;

    AsyncLockedWork(Function<Hold, ? extends CompletionStage<T>> work) {
        this.work = Objects.requireNonNull(work, "work");
    }

    CompletableFuture<T> runWhenGranted(CompletableFuture<Hold> attempt) {
        // After the grant, cancelling the attempt does nothing.
        result.whenComplete((_, _) -> attempt.cancel(false));
        attempt.whenComplete(this::onAttemptEnded);
        return result;
    }

    private void onAttemptEnded(@Nullable Hold hold, @Nullable Throwable failure) {
        if (hold == null) {
            result.completeExceptionally(unwrap(Objects.requireNonNull(failure)));
        } else if (result.isDone()) {
            hold.closeAsync();
        } else {
            CompletionStage<T> stage;
            try {
                stage = Objects.requireNonNull(work.apply(hold), "The work returned no stage");
            } catch (Throwable e) {
                stage = CompletableFuture.failedFuture(e);
            }
            stage.whenComplete((value, workFailure) ->
                    hold.closeAsync().whenComplete((_, loss) -> completeResult(value, workFailure, loss)));
        }
    }

    private void completeResult(@Nullable T value, @Nullable Throwable workFailure, @Nullable Throwable loss) {
        if (workFailure != null) {
            Throwable cause = unwrap(workFailure);
            if (loss != null) {
                cause.addSuppressed(unwrap(loss));
            }
            result.completeExceptionally(cause);
        } else if (loss != null) {
            result.completeExceptionally(unwrap(loss));
        } else {
            result.complete(value);
        }
    }

    private static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }
}
