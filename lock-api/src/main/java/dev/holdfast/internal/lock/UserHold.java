package dev.holdfast.internal.lock;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.internal.util.Text;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The {@link Hold} that users get. The engine keeps no strong reference to it, so {@link HoldLeakDetector} can tell when a
 * user has dropped it.
 *
 * @param closable false for the hold behind {@code lock()}, which only {@code unlock()} may end
 */
record UserHold(GrantedHold granted, boolean closable) implements Hold {

    @Override
    public String name() {
        return granted.getName();
    }

    @Override
    public long token() {
        return granted.getToken();
    }

    @Override
    public boolean isValid() {
        return granted.isValid();
    }

    @Override
    public void ensureValid() {
        granted.ensureValid();
    }

    @Override
    public void onLost(Consumer<LockLostException> action) {
        granted.addLossAction(action);
    }

    @Override
    public Duration validFor() {
        return granted.getRemainingValidity();
    }

    @Override
    public void extendLimit(Duration fromNow) {
        granted.extendLimit(fromNow);
    }

    @Override
    public void close() {
        if (!closable) {
            throw newNotClosableException();
        }
        try {
            granted.close();
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        try {
            return closable ? granted.closeAsync() : CompletableFuture.failedFuture(newNotClosableException());
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    private IllegalStateException newNotClosableException() {
        return new IllegalStateException(
                "Lock " + Text.quote(name()) + " belongs to the thread that locked it: call unlock(), not close()");
    }

    @Override
    public String toString() {
        return granted.toString();
    }
}
