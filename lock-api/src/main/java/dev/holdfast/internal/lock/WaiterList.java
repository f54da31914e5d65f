package dev.holdfast.internal.lock;

import org.jspecify.annotations.Nullable;

/** Waiters in order of arrival. The list is intrusive, so adding allocates nothing and removing needs no search. */
final class WaiterList {
    private @Nullable Waiter first;
    private @Nullable Waiter last;
    private int size;

    void add(Waiter waiter) {
        waiter.previous = last;
        if (last == null) {
            first = waiter;
        } else {
            last.next = waiter;
        }
        last = waiter;
        size++;
    }

    /** Does nothing if {@code waiter} is not in the list. */
    void remove(Waiter waiter) {
        Waiter previous = waiter.previous;
        Waiter next = waiter.next;
        if (previous == null && !waiter.equals(first)) {
            return;
        }
        if (previous == null) {
            first = next;
        } else {
            previous.next = next;
        }
        if (next == null) {
            last = previous;
        } else {
            next.previous = previous;
        }
        waiter.previous = null;
        waiter.next = null;
        size--;
    }

    @Nullable
    Waiter peekFirst() {
        return first;
    }

    int size() {
        return size;
    }

    boolean isEmpty() {
        return size == 0;
    }
}
