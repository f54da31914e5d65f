package dev.holdfast.torture.check;

import dev.holdfast.torture.history.Event;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Recovery is complete when every client has been granted a lock and every lock has been granted. */
public final class Recovery {
    private Recovery() {}

    /**
     * Returns the recovery time, counting only attempts that began after {@code afterNanos}, or empty if incomplete.
     */
    public static Optional<Duration> measureTime(
            List<Event> events, long afterNanos, List<String> clients, List<String> locks) {
        Set<String> pendingClients = new HashSet<>(clients);
        Set<String> pendingLocks = new HashSet<>(locks);
        for (Event event : events) {
            if (event instanceof Event.Granted grant
                    && grant.requestNanos() > afterNanos
                    && locks.contains(grant.lock())) {
                pendingClients.remove(grant.client());
                pendingLocks.remove(grant.lock());
                if (pendingClients.isEmpty() && pendingLocks.isEmpty()) {
                    return Optional.of(Duration.ofNanos(grant.timeNanos() - afterNanos));
                }
            }
        }
        return Optional.empty();
    }
}
