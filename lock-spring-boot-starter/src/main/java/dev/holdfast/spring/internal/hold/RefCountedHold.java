package dev.holdfast.spring.internal.hold;

import dev.holdfast.Hold;
import dev.holdfast.spi.ForwardingHold;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A hold that several owners share: nested calls, transactions, a returned stage, a subscription or a coroutine. Each has
 * one reference, and the release of the last closes the hold. The count never rises from zero.
 */
public final class RefCountedHold extends ForwardingHold {
    private final boolean isShared;
    private final Consumer<RefCountedHold> unregisterAction;
    private final CompletableFuture<@Nullable Void> closed = new CompletableFuture<>();

    // Guarded by this.
    private int referenceCount = 1;
    /** How many of the references belong to unfinished stages. */
    private int stageCount;

    /** Starts with one reference. {@code unregisterAction} runs just before the hold is closed. */
    public RefCountedHold(Hold hold, boolean isShared, Consumer<RefCountedHold> unregisterAction) {
        super(hold);
        this.isShared = isShared;
        this.unregisterAction = unregisterAction;
    }

    public boolean isShared() {
        return isShared;
    }

    /** Adds a reference, unless the last one has been released. */
    public synchronized boolean tryRetain() {
        if (referenceCount == 0) {
            return false;
        }
        referenceCount++;
        return true;
    }

    /**
     * Adds a reference for a nested call by the thread that took the lock. Returns false once only stages are left, since
     * a pooled thread may by then serve another request.
     */
    synchronized boolean tryReenter(boolean forReading) {
        if (referenceCount == stageCount) {
            return false;
        }
        if (isShared && !forReading) {
            throw new IllegalMonitorStateException("This thread or its transaction holds lock \"" + name()
                    + "\" for reading, and would wait for itself: take the write lock first");
        }
        if (!isShared && stageCount > 0) {
            throw new IllegalMonitorStateException("This thread or its transaction holds lock \"" + name()
                    + "\" together with an unfinished stage, and would wait for itself: await that stage first");
        }
        ensureValid();
        return tryRetain();
    }

    /** Returns false while a stage is unfinished, since it and the new call would run concurrently on one permit. */
    synchronized boolean trySharePermit() {
        return stageCount == 0 && tryReenter(true);
    }

    /** Transfers a call's reference to the stage that it returned. */
    public synchronized void transferToStage() {
        stageCount++;
    }

    /** Releases a reference, and throws if the hold was lost. */
    public void release() {
        release(false);
    }

    public void releaseFromStage() {
        release(true);
    }

    private void release(boolean isStage) {
        // Outside the monitor, another owner could close the hold first, and this one would report a loss.
        synchronized (this) {
            if (!decrement(isStage)) {
                ensureValid();
                return;
            }
        }
        unregister();
        try {
            super.close();
            closed.complete(null);
        } catch (RuntimeException | Error e) {
            closed.completeExceptionally(e);
            throw e;
        }
    }

    /** Releases a reference without blocking. Returns {@link #whenClosed} for the last one, and else a completed future. */
    public CompletableFuture<@Nullable Void> releaseAsync() {
        if (!decrement(false)) {
            return CompletableFuture.completedFuture(null);
        }
        unregister();
        var _ = super.closeAsync().whenComplete((_, loss) -> {
            if (loss == null) {
                closed.complete(null);
            } else {
                closed.completeExceptionally(loss);
            }
        });
        return closed;
    }

    /** Returns a future that completes when the hold has been closed, and fails if it was lost. */
    public CompletableFuture<@Nullable Void> whenClosed() {
        return closed;
    }

    /** Returns true if that was the last reference. */
    private synchronized boolean decrement(boolean isStage) {
        stageCount -= isStage ? 1 : 0;
        return --referenceCount <= 0;
    }

    /** Ends re-entry without closing the hold. */
    public void unregister() {
        unregisterAction.accept(this);
    }

    @Override
    public void close() {
        throw new IllegalStateException("Lock \"" + name() + "\" is released by its annotation: do not close its hold");
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return CompletableFuture.runAsync(this::close, Runnable::run);
    }
}
