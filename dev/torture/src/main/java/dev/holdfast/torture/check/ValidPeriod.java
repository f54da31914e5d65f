package dev.holdfast.torture.check;

import static java.util.Objects.requireNonNull;

import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.Granted;
import dev.holdfast.torture.history.History;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The period during which a hold is proven to have been valid. It lies within the true period under any thread
 * scheduling, so an overlap of two periods proves an overlap of two holds.
 *
 * @param claimNanos the start of the attempt that created the store's claim, which local hand-offs may have reused
 * @param series the {@linkplain TokenResets token series} of the hold
 */
record ValidPeriod(Granted grant, long endNanos, long claimNanos, int series) {
    /** A token's low bits count local hand-offs. The high bits are the store's token. */
    private static final int HAND_OFF_BITS = 8;

    private record ClaimKey(String client, String lock, int series, long storeToken) {
        ClaimKey(Granted grant, TokenResets resets) {
            this(grant.client(), grant.lock(), resets.getSeries(grant), grant.token() >> HAND_OFF_BITS);
        }
    }

    /** Returns the periods sorted by start time. A hold that was never observed valid has none. */
    static List<ValidPeriod> parseAll(List<Event> events, TokenResets resets) {
        Map<String, Long> lastValidNanos = new HashMap<>();
        History.filterByType(Event.Valid.class, events)
                .forEach(valid -> lastValidNanos.merge(valid.holdId(), valid.timeNanos(), Math::max));
        Map<ClaimKey, Long> claimNanosByKey = new HashMap<>();
        History.filterByType(Granted.class, events)
                .forEach(grant -> claimNanosByKey.merge(new ClaimKey(grant, resets), grant.requestNanos(), Math::min));
        return History.filterByType(Granted.class, events)
                .filter(grant -> lastValidNanos.containsKey(grant.holdId()))
                .map(grant -> new ValidPeriod(
                        grant,
                        requireNonNull(lastValidNanos.get(grant.holdId())),
                        requireNonNull(claimNanosByKey.get(new ClaimKey(grant, resets))),
                        resets.getSeries(grant)))
                .sorted(Comparator.comparingLong(ValidPeriod::startNanos))
                .toList();
    }

    long startNanos() {
        return grant.timeNanos();
    }

    long token() {
        return grant.token();
    }

    boolean exclusive() {
        return grant.exclusive();
    }

    @Override
    public String toString() {
        return "%s hold %s of %s by %s (token %d)"
                .formatted(exclusive() ? "exclusive" : "shared", grant.holdId(), grant.lock(), grant.client(), token());
    }
}
