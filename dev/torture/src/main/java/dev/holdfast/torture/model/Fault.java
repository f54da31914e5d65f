package dev.holdfast.torture.model;

import java.util.Locale;

/** A type of fault. {@link Store} defines which faults apply to it, and their {@link FaultEffect}. */
public enum Fault {
    KILL_CLIENT,
    FREEZE_CLIENT,
    CUT_NETWORK,
    DROP_REPLIES,
    RESET_CONNECTIONS,
    /** Open connections discard all traffic, while new connections work. */
    SILENCE_CONNECTIONS,
    FORCE_RELEASE,
    /** Freezes the primary or leader. */
    FREEZE_SERVER,
    /** Kills the primary, or all of an ensemble, and starts it with its data. */
    RESTART_SERVER,
    RESTART_EMPTY,
    /** A planned change of primary. The old primary stays up and keeps its connections. */
    SWITCH_OVER,
    /** Kills the primary or leader, and another server takes over. */
    FAIL_OVER,
    MIGRATE_SLOT,
    FREEZE_FOLLOWER,
    RESTART_FOLLOWER,
    /** Partitions a follower from the other servers, but not from its clients. */
    ISOLATE_FOLLOWER,
    ISOLATE_LEADER;

    /** Returns true if this affects only one client or its network. */
    public boolean affectsOneClient() {
        return switch (this) {
            case KILL_CLIENT, FREEZE_CLIENT, CUT_NETWORK, DROP_REPLIES, RESET_CONNECTIONS, SILENCE_CONNECTIONS -> true;
            default -> false;
        };
    }

    /** Returns the name used on the command line. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
