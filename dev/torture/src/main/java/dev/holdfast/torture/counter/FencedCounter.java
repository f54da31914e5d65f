package dev.holdfast.torture.counter;

import dev.holdfast.torture.history.Event;
import java.util.function.Consumer;

/** The resource that a lock guards. It refuses a write whose token is below the highest recorded token. */
public final class FencedCounter {
    private final String lock;
    private final Fence fence;

    // Guarded by this.
    private long value;
    private long acceptAfterNanos = Long.MIN_VALUE;

    FencedCounter(String lock, Fence fence) {
        this.lock = lock;
        this.fence = fence;
    }

    /** Advances the fence to the reader's token, so that no earlier holder can write after this read. */
    public synchronized long read(Event.Read read) {
        if (read.requestNanos() > acceptAfterNanos) {
            fence.tryAdvance(lock, read.token());
        }
        return value;
    }

    /** Records the result under the monitor, so that the history has the writes in order. */
    public synchronized long write(Event.Write write, Consumer<Event> history) {
        boolean accepted = write.requestNanos() > acceptAfterNanos && fence.tryAdvance(lock, write.token());
        if (accepted) {
            value = write.value();
        }
        history.accept(new Event.WriteResult(write, accepted));
        return value;
    }

    /** Refuses every write until {@link #reset}, as an operator must while the store's tokens are reset. */
    public synchronized void suspend() {
        acceptAfterNanos = Long.MAX_VALUE;
    }

    /** Resets the fence, and accepts only holds that are requested after {@code resetNanos}. */
    public synchronized void reset(long resetNanos) {
        fence.reset(lock);
        acceptAfterNanos = resetNanos;
    }
}
