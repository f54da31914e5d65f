package dev.holdfast.internal.event;

import dev.holdfast.LockListener;
import dev.holdfast.internal.concurrent.Log;
import dev.holdfast.internal.concurrent.Scheduler;
import java.util.LinkedList;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Delivers events to the user's listener, in order and on a thread of their own.
 *
 * <p>When a hold is closed, only the store's response shows whether that was a release or a loss, and the next holder may
 * be granted first. So the hold reserves a {@link EventSlot}, and later events wait until it is filled.
 */
public final class EventDispatcher {
    private static final int MAX_BACKLOG = 65_536;

    /** A position in the order of events. */
    public static final class EventSlot {
        /** Guarded by the dispatcher's monitor. */
        private @Nullable Consumer<LockListener> event;

        private boolean isDropped;
    }

    private final LockListener listener;
    private final Scheduler scheduler;

    // Guarded by this.
    @SuppressWarnings("JdkObsolete") // An ArrayDeque loses its contents if the heap is full when it grows.
    private final Queue<EventSlot> backlog = new LinkedList<>();

    private boolean isDelivering;
    private boolean hasWarned;

    public EventDispatcher(LockListener listener, Scheduler scheduler) {
        this.listener = listener;
        this.scheduler = scheduler;
    }

    /** Reserves the next position for an event that is not known yet. The caller must {@linkplain #publish fill} it. */
    public synchronized EventSlot reserveSlot() {
        EventSlot slot = new EventSlot();
        if (backlog.size() < MAX_BACKLOG) {
            backlog.add(slot);
        } else if (!hasWarned) {
            hasWarned = true;
            Log.warnAsync(
                    scheduler, "The lock listener is " + MAX_BACKLOG + " events behind, so new events are dropped");
        }
        return slot;
    }

    /** Publishes {@code event} at {@code reservedSlot}, or at the end if that is null or has been dropped. */
    public synchronized void publish(@Nullable EventSlot reservedSlot, Consumer<LockListener> event) {
        (reservedSlot != null && !reservedSlot.isDropped ? reservedSlot : reserveSlot()).event = event;
        startDeliveryIfReady();
    }

    /** Drops the reserved slots, which an {@link Error} may have left empty for good. */
    public synchronized void reset() {
        backlog.forEach(slot -> slot.isDropped = slot.event == null);
        backlog.removeIf(slot -> slot.isDropped);
        startDeliveryIfReady();
    }

    private boolean isHeadFilled() {
        EventSlot head = backlog.peek();
        return head != null && head.event != null;
    }

    private void startDeliveryIfReady() {
        if (!isDelivering && isHeadFilled()) {
            scheduler.execute(Scheduler.ExecutorKind.LISTENER, this::deliverEvents);
            isDelivering = true;
        }
    }

    private void deliverEvents() {
        for (Consumer<LockListener> event = pollEvent(); event != null; event = pollEvent()) {
            try {
                event.accept(listener);
            } catch (Throwable e) {
                Log.warn(() -> "The lock listener failed", e);
            }
        }
    }

    private synchronized @Nullable Consumer<LockListener> pollEvent() {
        isDelivering = isHeadFilled();
        hasWarned &= !backlog.isEmpty();
        return isDelivering ? backlog.remove().event : null;
    }
}
