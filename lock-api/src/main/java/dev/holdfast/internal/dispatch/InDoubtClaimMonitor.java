package dev.holdfast.internal.dispatch;

import dev.holdfast.internal.concurrent.CoalescingTimer;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Detects an in-doubt claim that reaches the store after its release (rule 3.5). It polls each such claim once a second,
 * for one lease. It polls by renewing, since one renewal call covers 500 claims and never creates one (rule 11.3).
 */
final class InDoubtClaimMonitor {
    private static final int MAX_MONITORED_CLAIMS = 10_000;
    private static final long POLL_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final class Entry {
        final Claim claim;
        final long deadlineNanos;
        /** The last poll, unless the store has responded that the claim is absent. */
        @Nullable
        Call<Claim, ClaimStatus> unconfirmedPoll;

        Entry(Claim claim, long deadlineNanos) {
            this.claim = claim;
            this.deadlineNanos = deadlineNanos;
        }
    }

    private final Supplier<RenewalQueue> pollQueue;
    private final RetryQueue retryQueue;
    private final Scheduler scheduler;
    private final CoalescingTimer timer;
    /** Guarded by this. */
    private final Set<Entry> entries = new LinkedHashSet<>();

    InDoubtClaimMonitor(Supplier<RenewalQueue> pollQueue, RetryQueue retryQueue, Scheduler scheduler) {
        this.pollQueue = pollQueue;
        this.retryQueue = retryQueue;
        this.scheduler = scheduler;
        timer = new CoalescingTimer(scheduler, this, this::pollClaims);
    }

    /** Beyond {@link #MAX_MONITORED_CLAIMS} the claim is ignored. If it does arrive, it expires with its lease. */
    synchronized void add(Claim claim) {
        long nowNanos = scheduler.nanoTime();
        long leaseNanos = claim.lease().toNanos();
        if (entries.size() < MAX_MONITORED_CLAIMS) {
            entries.add(new Entry(claim, nowNanos + leaseNanos));
            timer.scheduleNoLaterThan(nowNanos + Math.min(POLL_INTERVAL_NANOS, leaseNanos / 2));
        }
    }

    private void pollClaims() {
        long nowNanos = scheduler.nanoTime();
        for (Entry entry : entries) {
            if (nowNanos - entry.deadlineNanos >= 0 && entry.unconfirmedPoll != null) {
                // A poll that got no response may have extended the lease, so the claim needs another release.
                retryQueue.enqueue(RetryQueue.Kind.IN_DOUBT_RELEASE, entry.claim, null);
            }
            entry.unconfirmedPoll = pollQueue
                    .get()
                    .submit(entry.claim, entry.unconfirmedPoll, (status, _) -> onResponse(entry, status));
        }
        entries.removeIf(entry -> nowNanos - entry.deadlineNanos >= 0);
        if (!entries.isEmpty()) {
            timer.scheduleNoLaterThan(nowNanos + POLL_INTERVAL_NANOS);
        }
    }

    private synchronized void onResponse(Entry entry, ClaimStatus status) {
        switch (status.state()) {
            case HELD, WAITING -> {
                retryQueue.enqueue(RetryQueue.Kind.RELEASE, entry.claim, null);
                entries.remove(entry);
            }
            case GONE -> entry.unconfirmedPoll = null;
            case BUSY, FAILED -> {}
        }
    }
}
