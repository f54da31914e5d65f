package dev.holdfast.tck.internal.support;

import java.time.Duration;

/** The leases and timeouts of the checks, scaled by {@code holdfast.tck.stretch}. */
public final class Timing {
    private final double stretch;
    private final Duration clockTick;
    private final Duration longestLease;

    public Timing(Fixture fixture, double stretch) {
        this.stretch = stretch;
        this.clockTick = fixture.clockTick();
        this.longestLease = fixture.longestLease();
        if (longestLease.toSeconds() < 10) {
            throw new IllegalArgumentException(
                    "The fixture's longestLease() must be at least 10 s, but is " + Stopwatch.format(longestLease));
        }
    }

    public Duration scaleMillis(long millis) {
        return Duration.ofMillis(Math.round(millis * stretch));
    }

    public Duration scaleLease(int seconds) {
        return Duration.ofSeconds(Math.min((long) Math.ceil(seconds * stretch), longestLease.toSeconds()));
    }

    /** For a check that waits for a lease to expire. */
    public Duration shortLease() {
        return scaleLease(4);
    }

    /** For a check that must distinguish a renewal interval, or the engine's safety margin, from scheduling noise. */
    public Duration mediumLease() {
        return scaleLease(9);
    }

    /** Long enough that expiry cannot hide a leaked claim. */
    public Duration longLease() {
        return scaleLease(30);
    }

    /** The store timeout of a client whose calls are made to time out. */
    public Duration shortStoreTimeout() {
        return scaleMillis(3_000);
    }

    /** The scheduling delay that is added to each upper bound of the contract. */
    public Duration tolerance() {
        return scaleMillis(2_500);
    }

    /** The two seconds that rules 3.5 and 3.6 allow for the grant of a free lock, plus the tolerance. */
    public Duration grantTimeout() {
        return tolerance().plusSeconds(2);
    }

    /** How long a check waits before it asserts that nothing has happened. */
    public Duration quietPeriod() {
        return scaleMillis(400);
    }

    /** The timeout of a step for which the contract has no bound. */
    public Duration defaultTimeout() {
        return scaleMillis(30_000);
    }

    public Duration clockTick() {
        return clockTick;
    }

    /** The maximum lifetime of a claim that is no longer renewed. */
    public Duration expiryTimeout(Duration lease) {
        return lease.plus(clockTick).plus(tolerance());
    }

    /** The maximum time until a holder is notified that the store has dropped its claim. */
    public Duration lossTimeout(Duration lease) {
        return lease.dividedBy(3).plus(tolerance());
    }
}
