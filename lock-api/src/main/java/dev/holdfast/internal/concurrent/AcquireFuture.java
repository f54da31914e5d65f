package dev.holdfast.internal.concurrent;

import dev.holdfast.Hold;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The future of an asynchronous attempt. A caller that completes or cancels it withdraws the attempt first (rule 3.5). A
 * dependent stage would be too late for that, since it runs after the caller's own stages, which may take long.
 */
public final class AcquireFuture extends CompletableFuture<Hold> {
    /** Null once the attempt has ended. */
    private volatile @Nullable Runnable withdrawAction;

    private volatile boolean isHoldDelivered;

    public AcquireFuture(Runnable withdrawAction) {
        this.withdrawAction = withdrawAction;
        // completeAsync and the obtrude methods bypass the overrides below.
        var _ = whenComplete((_, _) -> withdraw());
    }

    /**
     * Delivers the attempt's hold. A repeated call does nothing.
     *
     * @param discardAction runs if the caller has completed the future, and so will never close {@code hold}
     */
    public void deliverHold(Hold hold, Runnable discardAction) {
        withdrawAction = null;
        if (!isHoldDelivered) {
            isHoldDelivered = true;
            if (!super.complete(hold)) {
                discardAction.run();
            }
        }
    }

    public void deliverFailure(Throwable failure) {
        withdrawAction = null;
        super.completeExceptionally(failure);
    }

    private void withdraw() {
        Runnable action = withdrawAction;
        if (action != null) {
            action.run();
            withdrawAction = null;
        }
    }

    @Override
    public boolean complete(@Nullable Hold value) {
        withdraw();
        return super.complete(value);
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        withdraw();
        return super.completeExceptionally(failure);
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        withdraw();
        return super.cancel(mayInterruptIfRunning);
    }
}
