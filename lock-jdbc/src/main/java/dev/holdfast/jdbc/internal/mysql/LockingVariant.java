package dev.holdfast.jdbc.internal.mysql;

import java.util.List;
import java.util.Locale;

/** The locking variants, and the tables that each needs in addition to {@code holdfast_namespace}. */
public enum LockingVariant {
    OPTIMISTIC,
    PESSIMISTIC;

    List<String> tables() {
        return this == OPTIMISTIC
                ? List.of("holdfast_lock")
                : List.of("holdfast_lock", "holdfast_row", "holdfast_claim", "holdfast_revoked");
    }

    /** Returns the name that URLs and the table of namespaces use. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
