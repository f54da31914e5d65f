package dev.holdfast.internal.memory;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The claim queues of one {@code memory:} store, and the reference implementation of the queue rule in {@link
 * dev.holdfast.spi.LockStore}.
 *
 * <p>This monitor guards all state. There is no background thread: each operation on a queue calls {@link
 * #expireAndGrant}. An expired claim behind a waiter may stay in its queue, so every read checks {@code isLive}.
 */
public final class MemoryServer {

    record Key(String namespace, String name) {}

    private static final class Entry {
        final Claim claim;
        final LongConsumer onGrant;
        LockMode mode;
        long stateChangedNanos;
        long expiryNanos;
        /** Zero while the claim waits. */
        long token;

        Entry(Claim claim, LongConsumer onGrant, long nowNanos) {
            this.claim = claim;
            this.onGrant = onGrant;
            mode = claim.mode();
            stateChangedNanos = nowNanos;
            expiryNanos = nowNanos + claim.lease().toNanos();
        }

        boolean isLive(long nowNanos) {
            return nowNanos - expiryNanos < 0;
        }
    }

    final MemoryMarks marks;

    private final LongSupplier nanoClock;
    /** Each queue maps claim ids to entries in arrival order, and is removed when empty. */
    private final Map<Key, Map<String, Entry>> queues = new HashMap<>();

    private long lastToken;

    /** Creates an empty store on a monotonic clock in nanoseconds. */
    public MemoryServer(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        marks = new MemoryMarks(nanoClock);
    }

    synchronized ClaimStatus claim(Key key, Claim claim, LongConsumer onGrant) {
        long nowNanos = nanoClock.getAsLong();
        Map<String, Entry> queue = queues.computeIfAbsent(key, _ -> new LinkedHashMap<>());
        Entry entry = queue.computeIfAbsent(claim.id(), _ -> new Entry(claim, onGrant, nowNanos));
        Entry head = expireAndGrant(key, nowNanos);
        if (head == null || !entry.isLive(nowNanos)) {
            return ClaimStatus.gone();
        }
        if (entry.token == 0 && !claim.mayWait()) {
            queue.remove(claim.id());
            return ClaimStatus.busy();
        }
        return toStatus(entry, head, nowNanos);
    }

    synchronized ClaimStatus renew(Key key, String claimId) {
        long nowNanos = nanoClock.getAsLong();
        Entry head = expireAndGrant(key, nowNanos);
        Entry entry = getQueue(key).get(claimId);
        if (head == null || entry == null || !entry.isLive(nowNanos)) {
            return ClaimStatus.gone();
        }
        entry.expiryNanos = nowNanos + entry.claim.lease().toNanos();
        return toStatus(entry, head, nowNanos);
    }

    private static ClaimStatus toStatus(Entry entry, Entry head, long nowNanos) {
        Duration validFor = Duration.ofNanos(entry.expiryNanos - nowNanos);
        return entry.token != 0
                ? ClaimStatus.held(entry.token, validFor)
                : ClaimStatus.waiting(validFor, Duration.ofNanos(head.expiryNanos - nowNanos));
    }

    synchronized boolean release(Key key, String claimId) {
        long nowNanos = nanoClock.getAsLong();
        Map<String, Entry> queue = queues.get(key);
        Entry entry = queue == null ? null : queue.remove(claimId);
        expireAndGrant(key, nowNanos);
        return entry != null && entry.isLive(nowNanos);
    }

    synchronized void downgrade(Key key, String claimId) {
        Entry entry = getQueue(key).get(claimId);
        if (entry != null && entry.token != 0) {
            entry.mode = LockMode.SHARED;
            expireAndGrant(key, nanoClock.getAsLong());
        }
    }

    synchronized LockInfo inspect(Key key) {
        long nowNanos = nanoClock.getAsLong();
        expireAndGrant(key, nowNanos);
        List<ClaimInfo> holders = new ArrayList<>();
        List<ClaimInfo> waiters = new ArrayList<>();
        for (Entry entry : getQueue(key).values()) {
            if (entry.isLive(nowNanos)) {
                Duration age = Duration.ofNanos(nowNanos - entry.stateChangedNanos);
                (entry.token != 0 ? holders : waiters)
                        .add(ClaimInfo.of(entry.claim.id(), entry.claim.clientName(), entry.mode, age));
            }
        }
        return LockInfo.of(key.name(), holders, waiters);
    }

    synchronized List<LockInfo> list(String namespace, String prefix, int limit) {
        return List.copyOf(queues.keySet()).stream()
                .filter(key -> key.namespace().equals(namespace) && key.name().startsWith(prefix))
                .map(this::inspect)
                .filter(lock -> !lock.holders().isEmpty())
                .limit(limit)
                .toList();
    }

    synchronized void removeExpiredClaims() {
        List.copyOf(queues.keySet()).forEach(key -> expireAndGrant(key, nanoClock.getAsLong()));
    }

    private Map<String, Entry> getQueue(Key key) {
        return queues.getOrDefault(key, Map.of());
    }

    /** Removes expired claims from the front of the queue, grants those that can now hold, and returns the head. */
    private @Nullable Entry expireAndGrant(Key key, long nowNanos) {
        Entry head = null;
        for (Iterator<Entry> iterator = getQueue(key).values().iterator(); iterator.hasNext(); ) {
            Entry entry = iterator.next();
            if (!entry.isLive(nowNanos)) {
                iterator.remove();
                continue;
            }
            if (head == null) {
                head = entry;
            } else if (head.mode == LockMode.EXCLUSIVE || entry.mode == LockMode.EXCLUSIVE) {
                break;
            }
            if (entry.token == 0) {
                entry.token = ++lastToken;
                entry.stateChangedNanos = nowNanos;
                entry.onGrant.accept(entry.token);
            }
        }
        if (head == null) {
            queues.remove(key);
        }
        return head;
    }
}
