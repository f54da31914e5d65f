package dev.holdfast;

import dev.holdfast.internal.util.Text;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The claims on one lock at one moment. */
public final class LockInfo {
    private final String name;
    private final List<ClaimInfo> holders;
    private final List<ClaimInfo> waiters;

    private LockInfo(String name, List<ClaimInfo> holders, List<ClaimInfo> waiters) {
        this.name = Objects.requireNonNull(name, "name");
        this.holders = List.copyOf(holders);
        this.waiters = List.copyOf(waiters);
    }

    /** Describes a lock. Backends call this. */
    public static LockInfo of(String name, List<ClaimInfo> holders, List<ClaimInfo> waiters) {
        return new LockInfo(name, holders, waiters);
    }

    /** Returns the lock's name. */
    public String name() {
        return name;
    }

    /** Returns the claims that hold the lock: none, one exclusive claim, or any number of shared ones. */
    public List<ClaimInfo> holders() {
        return holders;
    }

    /** Returns the waiting claims, next first. Threads of one client that wait for a non-fair lock share one claim. */
    public List<ClaimInfo> waiters() {
        return waiters;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LockInfo that
                && name.equals(that.name)
                && holders.equals(that.holders)
                && waiters.equals(that.waiters);
    }

    @Override
    public int hashCode() {
        return Objects.hash(name, holders, waiters);
    }

    @Override
    public String toString() {
        return "LockInfo[" + Text.quote(name) + ", holders=" + holders + ", waiters=" + waiters + "]";
    }
}
