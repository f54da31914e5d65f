package dev.holdfast.jdbc.internal.optimistic;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Serializes one client's calls on long queues. Concurrent calls would fail each other's compare-and-set, and each
 * retry sends the whole row. This is only an optimization, so a call proceeds without the permit after
 * {@code permitTimeout}.
 */
final class LongQueueThrottle {
    private static final int LONG_QUEUE_LENGTH = 64;
    private static final int MAX_NAMES = 1_024;

    private final Set<String> names = ConcurrentHashMap.newKeySet();
    private final Semaphore permit = new Semaphore(1, true);
    private final StoreContext context;
    private final Duration permitTimeout;

    LongQueueThrottle(StoreContext context) {
        this.context = context;
        permitTimeout = Collections.min(
                List.of(context.timeout().dividedBy(3), context.lease().dividedBy(16)));
    }

    void recordLength(QueueRow queue) {
        if (queue.entries().size() < LONG_QUEUE_LENGTH) {
            names.remove(queue.name());
        } else if (names.add(queue.name()) && names.size() > MAX_NAMES) {
            names.clear();
        }
    }

    /** Also throttles a batch that is about to make a queue long. */
    void recordArrivals(List<Claim> claims) {
        if (claims.size() >= LONG_QUEUE_LENGTH) {
            claims.stream()
                    .collect(Collectors.groupingBy(Claim::name, Collectors.counting()))
                    .forEach((name, count) -> {
                        if (count >= LONG_QUEUE_LENGTH) {
                            names.add(name);
                        }
                    });
        }
    }

    /** Runs {@code call} with a deadline that includes the wait for the permit. */
    <T> T runThrottled(Collection<String> lockNames, Function<Deadline, T> call) {
        Deadline deadline = context.deadline();
        boolean hasPermit = !names.isEmpty()
                && lockNames.stream().anyMatch(names::contains)
                && deadline.within(permitTimeout).tryAcquire(permit);
        try {
            return call.apply(deadline);
        } finally {
            if (hasPermit) {
                permit.release();
            }
        }
    }
}
