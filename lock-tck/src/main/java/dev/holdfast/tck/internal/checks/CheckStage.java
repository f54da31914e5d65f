package dev.holdfast.tck.internal.checks;

import dev.holdfast.tck.internal.process.SharedFault;
import org.jspecify.annotations.Nullable;

/**
 * Determines when a check starts and what runs concurrently. Stages start in declaration order, the slow ones first.
 */
public enum CheckStage {
    /** Runs alone, because it measures the whole JVM or causes long garbage collections. */
    ISOLATED,
    /** Shares a child JVM that is killed. */
    KILLED_CHILD,
    /** Shares a child JVM that has a skewed clock and is suspended. */
    SUSPENDED_CHILD,
    /** Shares a child JVM that has a skewed clock and is killed. */
    KILLED_SKEWED_CHILD,
    /** Waits for leases to expire. */
    SLOW,
    FAST,
    /** Shares one server restart. No check of another stage runs concurrently. */
    RESTART,
    /** Runs alone and last, because it deletes the server's data. */
    EMPTY_RESTART;

    public boolean isExclusive() {
        return this == ISOLATED || this == RESTART || this == EMPTY_RESTART;
    }

    /** Returns the fault that the checks of this stage share, if any. */
    public SharedFault.@Nullable Kind faultKind() {
        return switch (this) {
            case KILLED_CHILD -> SharedFault.Kind.KILL_CHILD;
            case SUSPENDED_CHILD -> SharedFault.Kind.SUSPEND_SKEWED_CHILD;
            case KILLED_SKEWED_CHILD -> SharedFault.Kind.KILL_SKEWED_CHILD;
            case RESTART -> SharedFault.Kind.RESTART_SERVER;
            case ISOLATED, SLOW, FAST, EMPTY_RESTART -> null;
        };
    }
}
