package dev.holdfast.internal.lock;

import dev.holdfast.LockMode;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.internal.util.Text;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * What a lock object asks for.
 *
 * @param fair whether each attempt needs a claim of its own
 * @param limitNanos the argument of {@code holdAtMost}, or {@link Nanos#FOREVER}
 * @param provisional whether the hold is one of {@link ProvisionalHolds}
 */
record LockRequest(String name, LockMode mode, boolean fair, long limitNanos, boolean provisional) {
    private static final Duration MIN_LIMITED_LEASE = Duration.ofSeconds(1);

    LockRequest(String name, LockMode mode, boolean fair) {
        this(Text.requireName(name), mode, fair, Nanos.FOREVER, false);
    }

    LockRequest withLimit(long newLimitNanos) {
        return new LockRequest(name, mode, fair, newLimitNanos, provisional);
    }

    LockRequest withoutProvisional() {
        return new LockRequest(name, mode, fair, limitNanos, false);
    }

    /** Only the client's own steps depend on a provisional hold, and they must not queue behind users' stages. */
    Scheduler.ExecutorKind getCompletionKind(Scheduler scheduler) {
        return provisional ? Scheduler.ExecutorKind.EVENT_LOOP : scheduler.getCompletionKind();
    }

    boolean allowsHandOff() {
        return !fair && limitNanos == Nanos.FOREVER;
    }

    /** A limit shortens the lease, so that it also applies to a holder that is killed (rule 6.7). */
    Duration computeLease(Duration clientLease) {
        if (limitNanos >= clientLease.toNanos()) {
            return clientLease;
        }
        long leaseMillis = Math.max(TimeUnit.NANOSECONDS.toMillis(limitNanos), MIN_LIMITED_LEASE.toMillis());
        return Duration.ofMillis(Math.min(leaseMillis, clientLease.toMillis()));
    }
}
