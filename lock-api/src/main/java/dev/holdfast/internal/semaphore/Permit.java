package dev.holdfast.internal.semaphore;

import dev.holdfast.Hold;
import dev.holdfast.spi.ForwardingHold;
import java.util.concurrent.CompletableFuture;

/** A shared hold that has been counted. Its release wakes the next attempt in the same client. */
final class Permit extends ForwardingHold {
    private final PermitAttemptRegistry attempts;

    Permit(Hold sharedHold, PermitAttemptRegistry attempts) {
        super(sharedHold);
        this.attempts = attempts;
    }

    @Override
    public void close() {
        super.close();
        attempts.onPermitReleased(name());
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return super.closeAsync().thenRun(() -> attempts.onPermitReleased(name()));
    }
}
