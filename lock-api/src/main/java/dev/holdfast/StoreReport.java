package dev.holdfast;

import dev.holdfast.internal.util.Text;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** The result of {@link LockAdmin#check}. */
public final class StoreReport {
    private final String server;
    private final Duration roundTrip;
    private final Duration lease;
    private final List<String> warnings;

    private StoreReport(String server, Duration roundTrip, Duration lease, List<String> warnings) {
        this.server = Objects.requireNonNull(server, "server");
        this.roundTrip = Objects.requireNonNull(roundTrip, "roundTrip");
        this.lease = Objects.requireNonNull(lease, "lease");
        this.warnings = List.copyOf(warnings);
    }

    /** Creates a report. The engine calls this. */
    public static StoreReport of(String server, Duration roundTrip, Duration lease, List<String> warnings) {
        return new StoreReport(server, roundTrip, lease, warnings);
    }

    /** Returns the server's product and version, for people to read. */
    public String server() {
        return server;
    }

    /** Returns how long one renewal took. */
    public Duration roundTrip() {
        return roundTrip;
    }

    /** Returns the lease that the store granted, which may differ from the requested one. */
    public Duration lease() {
        return lease;
    }

    /** Returns the server's settings that endanger locks, a sentence each. */
    public List<String> warnings() {
        return warnings;
    }

    @Override
    public String toString() {
        return "StoreReport[%s, round trip %s, lease %s, %d warnings]"
                .formatted(
                        Text.quote(server),
                        Text.formatDuration(roundTrip),
                        Text.formatDuration(lease),
                        warnings.size());
    }
}
