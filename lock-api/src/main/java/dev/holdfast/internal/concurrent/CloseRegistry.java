package dev.holdfast.internal.concurrent;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The objects of one kind that a client must stop when it closes. */
public final class CloseRegistry<T> {
    private final Set<T> members = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** Returns false if the client is closing, in which case {@code member} must not start. */
    public boolean add(T member) {
        // Adding before the check means that either close() sees the member, or this method sees the flag.
        members.add(member);
        boolean isRejected = closed;
        if (isRejected) {
            members.remove(member);
        }
        return !isRejected;
    }

    public void remove(T member) {
        members.remove(member);
    }

    public void forEach(Consumer<T> action) {
        members.forEach(action);
    }

    public void close(Consumer<T> stopAction) {
        closed = true;
        forEach(stopAction);
    }
}
