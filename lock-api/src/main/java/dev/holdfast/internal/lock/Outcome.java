package dev.holdfast.internal.lock;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.util.Text;
import dev.holdfast.spi.Durations;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How an attempt ended. Its exception is created on the thread that throws it, so the stack trace shows the caller. */
sealed interface Outcome {
    record Granted(GrantedHold hold) implements Outcome {}

    /** {@code lockInfo} is the lock as the store last listed it, if it was inspected. */
    record Busy(@Nullable LockInfo lockInfo) implements Outcome {}

    record Unavailable(StoreException failure) implements Outcome {}

    record Closed() implements Outcome {}

    /** The caller was interrupted, or completed its own future. */
    record Cancelled() implements Outcome {}

    default @Nullable GrantedHold getHoldUnlessBusy(String name) {
        return this instanceof Busy ? null : getHoldOrThrow(name, 0);
    }

    default GrantedHold getHoldOrThrow(String name, long waitNanos) {
        return switch (this) {
            case Granted(GrantedHold hold) -> hold;
            case Busy(LockInfo lockInfo) ->
                throw newTimeoutException(name, waitNanos, lockInfo == null ? List.of() : lockInfo.holders());
            case Unavailable(StoreException failure) ->
                throw new LockUnavailableException(name, formatFailure(name, failure.getMessage()), failure);
            case Closed() -> throw new IllegalStateException(formatFailure(name, "its client is closed"));
            case Cancelled() -> throw new IllegalStateException(formatFailure(name, "the attempt was cancelled"));
        };
    }

    private static String formatFailure(String name, @Nullable String reason) {
        return "Lock " + Text.quote(name) + " could not be taken: " + reason;
    }

    private static LockTimeoutException newTimeoutException(String name, long waitNanos, List<ClaimInfo> holders) {
        String lock = "Lock " + Text.quote(name);
        String afterWait = " after " + Durations.format(Duration.ofNanos(waitNanos));
        if (holders.isEmpty()) {
            return new LockTimeoutException(
                    name, lock + (waitNanos == 0 ? " was busy" : " was still busy" + afterWait), holders);
        }
        ClaimInfo holder = holders.getFirst();
        int otherCount = holders.size() - 1;
        String message = lock + (waitNanos == 0 ? " is held" : " is still held" + afterWait + ",") + " by "
                + Text.escape(holder.clientName()) + " for " + Durations.format(holder.age())
                + (otherCount == 0
                        ? ""
                        : ", and by " + otherCount + (otherCount == 1 ? " other reader" : " other readers"));
        return new LockTimeoutException(name, message, holders);
    }
}
