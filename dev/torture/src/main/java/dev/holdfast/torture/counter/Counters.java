package dev.holdfast.torture.counter;

import static java.util.Objects.requireNonNull;

import dev.holdfast.torture.model.Workload;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** One counter per lock, and their shared fence. */
public final class Counters implements AutoCloseable {
    private final Fence fence;
    private final Map<String, FencedCounter> byLock;

    public Counters(Fence fence) {
        this.fence = fence;
        byLock =
                Workload.LOCKS.stream().collect(Collectors.toMap(lock -> lock, lock -> new FencedCounter(lock, fence)));
    }

    public static Counters inMemory() {
        return new Counters(Fence.inMemory());
    }

    public FencedCounter get(String lock) {
        return requireNonNull(byLock.get(lock));
    }

    public void forEach(Consumer<FencedCounter> action) {
        byLock.values().forEach(action);
    }

    @Override
    public void close() {
        fence.close();
    }
}
