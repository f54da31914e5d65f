package dev.holdfast.jdbc.internal.optimistic;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** A lossy cache of recent contention, used to choose poll delays. A wrong hint affects latency, never safety. */
final class PollHints {
    /** Roughly the duration of one handoff on a fast server. */
    private static final long MIN_POLL_MICROS = 400;

    private static final long MAX_HEAD_POLL_MICROS = 200_000;

    private static final int SLOT_COUNT = 256;

    private record VersionObservation(long version, long nanoTime) {}

    private record NextWaiters(String name, List<String> claimIds) {}

    private final String clientId;
    /** This client's claims that were last seen directly behind a name's holders. */
    private final AtomicReferenceArray<@Nullable NextWaiters> nextWaiters = new AtomicReferenceArray<>(SLOT_COUNT);

    /** The hash codes of names whose latest claim had to wait. */
    private final AtomicIntegerArray busyFingerprints = new AtomicIntegerArray(SLOT_COUNT);
    /** When this client first saw the versions that are ahead of the server's clock. */
    private final AtomicReferenceArray<@Nullable VersionObservation> observations =
            new AtomicReferenceArray<>(SLOT_COUNT);

    /** The estimated minimum handoff time: the latency of one release. Lost updates are harmless. */
    private volatile long handoffMicros = MIN_POLL_MICROS;

    PollHints(String clientId) {
        this.clientId = clientId;
    }

    void recordNextWaiters(String name, List<QueueEntry> group) {
        List<String> ownClaimIds = group.stream()
                .map(QueueEntry::id)
                .filter(id -> id.startsWith(clientId))
                .toList();
        if (!ownClaimIds.isEmpty()) {
            nextWaiters.set(getSlotIndex(name), new NextWaiters(name, ownClaimIds));
        }
    }

    /** Removes and returns the claims that a release of {@code name} has probably granted. */
    List<String> takeNextWaiters(String name) {
        NextWaiters recorded = nextWaiters.get(getSlotIndex(name));
        return recorded != null
                        && recorded.name().equals(name)
                        && nextWaiters.compareAndSet(getSlotIndex(name), recorded, null)
                ? recorded.claimIds()
                : List.of();
    }

    boolean isLikelyBusy(String name) {
        return busyFingerprints.get(getSlotIndex(name)) == getFingerprint(name);
    }

    void recordClaim(String name, boolean waits) {
        busyFingerprints.set(getSlotIndex(name), waits ? getFingerprint(name) : 0);
    }

    /** The estimate falls at once but rises slowly, so that one stalled statement does not slow the polls. */
    void recordReleaseLatency(long micros) {
        handoffMicros = Math.max(Math.min(micros, handoffMicros + handoffMicros / 4), MIN_POLL_MICROS);
    }

    /**
     * The delay grows with the row's idle time and with the number of groups ahead. A large group of readers polls less
     * often.
     */
    Duration computePollDelay(QueueRow queue, int groupsAhead, int groupSize) {
        long headDelayMicros =
                Math.max(Math.min(getIdleMicros(queue) / 8, MAX_HEAD_POLL_MICROS), groupSize * MIN_POLL_MICROS);
        long delayMicros = headDelayMicros
                + (groupsAhead - 1) * Math.min(Math.max(headDelayMicros, handoffMicros), MAX_HEAD_POLL_MICROS);
        return Duration.of(
                ThreadLocalRandom.current().nextLong(delayMicros * 3 / 4, delayMicros * 5 / 4), ChronoUnit.MICROS);
    }

    /** A version is the time of the row's last change, unless the server's clock has gone back since an earlier one. */
    private long getIdleMicros(QueueRow queue) {
        if (queue.version() <= queue.nowMicros()) {
            return queue.nowMicros() - queue.version();
        }
        VersionObservation previous = observations.get(getSlotIndex(queue.name()));
        if (previous != null && previous.version() == queue.version()) {
            return TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - previous.nanoTime());
        }
        observations.set(getSlotIndex(queue.name()), new VersionObservation(queue.version(), System.nanoTime()));
        // Two names may keep evicting each other from a slot, so a replaced observation counts as idle time.
        return previous == null || Math.abs(queue.version() - previous.version()) < 1_000 ? 0 : MAX_HEAD_POLL_MICROS;
    }

    private static int getSlotIndex(String name) {
        return Math.floorMod(name.hashCode(), SLOT_COUNT);
    }

    /** Never zero, which marks an empty slot. */
    private static int getFingerprint(String name) {
        return name.hashCode() | 1;
    }
}
