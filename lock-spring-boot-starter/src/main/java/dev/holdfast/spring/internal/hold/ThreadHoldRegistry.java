package dev.holdfast.spring.internal.hold;

import dev.holdfast.Hold;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The holds that threads have taken through the annotations, and may re-enter. */
public final class ThreadHoldRegistry {
    /** A permit has another key than a read lock of the same name, which its semaphore has not counted. */
    private record Key(Thread thread, String name, boolean isPermit) {}

    private final Map<Key, RefCountedHold> holds = new ConcurrentHashMap<>();

    public boolean holdsLock(String name) {
        return holds.containsKey(new Key(Thread.currentThread(), name, false));
    }

    /** Returns this thread's hold with one more reference, or empty if the call needs a hold of its own. */
    public Optional<RefCountedHold> tryReenter(String name, boolean isPermit, boolean isShared) {
        RefCountedHold hold = holds.get(new Key(Thread.currentThread(), name, isPermit));
        return hold != null && (isPermit ? hold.trySharePermit() : hold.tryReenter(isShared))
                ? Optional.of(hold)
                : Optional.empty();
    }

    /** {@code name} is the requested name, which differs from the hold's if the application's client adds a prefix. */
    public RefCountedHold add(String name, Hold hold, boolean isPermit, boolean isShared) {
        Key key = new Key(Thread.currentThread(), name, isPermit);
        RefCountedHold refCounted = new RefCountedHold(hold, isShared, ended -> holds.remove(key, ended));
        holds.put(key, refCounted);
        return refCounted;
    }
}
