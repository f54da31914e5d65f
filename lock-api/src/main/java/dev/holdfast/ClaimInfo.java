package dev.holdfast;

import dev.holdfast.internal.util.Text;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One claim on a lock, held or waiting, as an operator sees it. */
public final class ClaimInfo {
    private final String id;
    private final String clientName;
    private final LockMode mode;
    private final Duration age;

    private ClaimInfo(String id, String clientName, LockMode mode, Duration age) {
        this.id = Objects.requireNonNull(id, "id");
        this.clientName = Objects.requireNonNull(clientName, "clientName");
        this.mode = Objects.requireNonNull(mode, "mode");
        this.age = age.isNegative() ? Duration.ZERO : age;
    }

    /** Describes a claim. Backends call this. A negative age, after a step of the store's clock, counts as zero. */
    public static ClaimInfo of(String id, String clientName, LockMode mode, Duration age) {
        return new ClaimInfo(id, clientName, mode, age);
    }

    /** Returns the id that {@link LockAdmin#forceRelease} takes. */
    public String id() {
        return id;
    }

    /** Returns the {@linkplain LockOptions#withClientName name} of the client that made the claim. */
    public String clientName() {
        return clientName;
    }

    /** Returns whether the claim is shared or exclusive. */
    public LockMode mode() {
        return mode;
    }

    /**
     * Returns how long the claim has held the lock, or else waited for it, by the store's clock. A store that does not
     * record grants counts a holder's age from the claim's arrival.
     */
    public Duration age() {
        return age;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ClaimInfo that
                && id.equals(that.id)
                && clientName.equals(that.clientName)
                && mode == that.mode
                && age.equals(that.age);
    }

    @Override
    public int hashCode() {
        return Objects.hash(id, clientName, mode, age);
    }

    @Override
    public String toString() {
        return "ClaimInfo[%s, %s, %s, %s]"
                .formatted(Text.escape(id), Text.quote(clientName), mode, Text.formatDuration(age));
    }
}
