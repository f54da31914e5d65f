package dev.holdfast.internal.lock;

import dev.holdfast.LockMode;
import dev.holdfast.internal.util.Text;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Which thread has taken which lock through the {@code Lock} methods, and how often. Re-entry makes no store call.
 *
 * <p>After a loss, a thread may start a new attempt without unlocking, but only once it has observed the loss at every
 * depth of re-entry. Otherwise an outer section would continue under a new hold without knowing it (rule 6.5).
 *
 * <p>Only the owning thread touches its {@link ThreadHolds}, until that thread has ended. Looking up an entry allocates
 * nothing, so {@code unlock()} is counted even while the heap is full.
 */
final class ThreadHoldRegistry {
    /** A thread that skips {@code unlock()} after each loss would otherwise keep an entry for each name (rule 10.4). */
    private static final int MAX_LOST_HOLDS = 1_024;

    private static final class Entry {
        final GrantedHold hold;
        int writeCount;
        int readCount;
        // How often the thread has observed the loss, in each of the two ways.
        int failedCheckCount;
        int failedReentryCount;

        Entry(GrantedHold hold) {
            this.hold = hold;
        }

        int getCount(LockMode mode) {
            return mode == LockMode.EXCLUSIVE ? writeCount : readCount;
        }

        void addToCount(LockMode mode, int delta) {
            if (mode == LockMode.EXCLUSIVE) {
                writeCount = Math.addExact(writeCount, delta);
            } else {
                readCount = Math.addExact(readCount, delta);
            }
        }

        boolean isLossObservedAtEveryDepth() {
            return Math.max(failedCheckCount, failedReentryCount) >= (long) writeCount + readCount;
        }
    }

    /** One thread's entries, by lock name. */
    private static final class ThreadHolds {
        final Map<String, Entry> active = new HashMap<>(2);
        /** Lost holds that a new attempt has replaced, oldest first. They remain so that {@code unlock()} reports the loss. */
        @Nullable
        SequencedMap<String, Entry> lost;

        void moveToLost(String name, Entry entry) {
            lost = lost != null ? lost : new LinkedHashMap<>();
            lost.put(name, entry);
            active.remove(name);
            if (lost.size() > MAX_LOST_HOLDS) {
                lost.pollFirstEntry();
            }
        }

        @Nullable
        Entry findEntryToUnlock(LockRequest request) {
            Entry entry = active.get(request.name());
            if ((entry == null || entry.getCount(request.mode()) == 0) && lost != null) {
                entry = lost.get(request.name());
            }
            return entry == null || entry.getCount(request.mode()) == 0 ? null : entry;
        }
    }

    private final Map<Thread, ThreadHolds> holdsByThread = new ConcurrentHashMap<>();

    /** Takes the lock again and returns true, if the current thread holds it. */
    boolean tryReenter(LockRequest request) {
        ThreadHolds holds = holdsByThread.get(Thread.currentThread());
        Entry entry = holds == null ? null : holds.active.get(request.name());
        if (holds == null || entry == null) {
            return false;
        }
        if (!entry.hold.isValid()) {
            if (entry.isLossObservedAtEveryDepth()) {
                holds.moveToLost(request.name(), entry);
                return false;
            }
            entry.failedReentryCount++;
            entry.hold.ensureValid();
        }
        if (request.mode() == LockMode.EXCLUSIVE && entry.writeCount == 0) {
            throw new IllegalMonitorStateException("This thread holds lock " + Text.quote(request.name())
                    + " for reading, and would wait for itself: release the read lock first");
        }
        entry.addToCount(request.mode(), 1);
        return true;
    }

    void add(LockRequest request, GrantedHold hold) {
        Entry entry = new Entry(hold);
        entry.addToCount(request.mode(), 1);
        holdsByThread
                .computeIfAbsent(Thread.currentThread(), _ -> new ThreadHolds())
                .active
                .put(request.name(), entry);
    }

    void unlock(LockRequest request) {
        ThreadHolds holds = holdsByThread.get(Thread.currentThread());
        Entry entry = holds == null ? null : holds.findEntryToUnlock(request);
        if (holds == null || entry == null) {
            throw newNotHeldException(request);
        }
        entry.addToCount(request.mode(), -1);
        if (entry.writeCount == 0 && entry.readCount == 0) {
            if (!holds.active.remove(request.name(), entry) && holds.lost != null) {
                holds.lost.remove(request.name());
            }
            if (holds.active.isEmpty() && (holds.lost == null || holds.lost.isEmpty())) {
                holdsByThread.remove(Thread.currentThread());
            }
            entry.hold.close();
        } else if (entry.writeCount == 0 && request.mode() == LockMode.EXCLUSIVE) {
            entry.hold.downgrade();
        }
    }

    /** Returning false for a lost hold counts as observing the loss, since callers then usually skip {@code unlock()}. */
    boolean isHeld(LockRequest request) {
        Entry entry = findActiveEntry(request);
        if (entry == null || entry.getCount(request.mode()) == 0) {
            return false;
        } else if (entry.hold.isValid()) {
            return true;
        }
        entry.failedCheckCount++;
        return false;
    }

    int getHoldCount(LockRequest request) {
        Entry entry = findActiveEntry(request);
        return entry == null ? 0 : entry.getCount(request.mode());
    }

    GrantedHold getHold(LockRequest request) {
        ThreadHolds holds = holdsByThread.get(Thread.currentThread());
        Entry entry = holds == null ? null : holds.findEntryToUnlock(request);
        if (entry == null) {
            throw newNotHeldException(request);
        }
        return entry.hold;
    }

    private @Nullable Entry findActiveEntry(LockRequest request) {
        ThreadHolds holds = holdsByThread.get(Thread.currentThread());
        return holds == null ? null : holds.active.get(request.name());
    }

    private static IllegalMonitorStateException newNotHeldException(LockRequest request) {
        return new IllegalMonitorStateException("This thread does not hold lock " + Text.quote(request.name())
                + (request.mode() == LockMode.SHARED ? " for reading" : ""));
    }

    /** Rule 2.4. The timer must not call this, because virtual threads enter the monitors inside {@link #holdsByThread}. */
    void revokeHoldsOfEndedThreads() {
        holdsByThread.forEach((thread, holds) -> {
            if (!thread.isAlive()) {
                String reason = "its thread " + Text.quote(thread.getName()) + " ended without unlocking it";
                holds.active.values().forEach(entry -> entry.hold.revoke(reason));
                holdsByThread.remove(thread);
            }
        });
    }
}
