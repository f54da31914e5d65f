package dev.holdfast.torture.model;

import java.util.Collections;
import java.util.List;

/**
 * The permitted effect of a fault on holds and marks: a cell of the guarantees table in docs/reliability.md.
 *
 * @param losesMarks whether the store may lose the record of a job's start
 * @param resetsTokens whether tokens may restart from a low value
 */
public record FaultEffect(DropScope dropScope, Survival survival, boolean losesMarks, boolean resetsTokens) {
    static final FaultEffect KEEPS_HOLDS = new FaultEffect(DropScope.NONE, Survival.ALWAYS, false, false);
    public static final FaultEffect SAFE = new FaultEffect(DropScope.NONE, Survival.IF_BRIEF, false, false);
    public static final FaultEffect ENDS_HOLDS_SAFELY =
            new FaultEffect(DropScope.NONE, Survival.NOT_PROMISED, false, false);
    public static final FaultEffect LOSES_DATA = new FaultEffect(DropScope.ALL, Survival.NOT_PROMISED, true, false);
    public static final FaultEffect RESETS_TOKENS = new FaultEffect(DropScope.ALL, Survival.NOT_PROMISED, true, true);

    /** The claims that the store may drop before their lease expires, in increasing order of scope. */
    public enum DropScope {
        NONE,
        CLIENT,
        LOCK,
        ALL
    }

    /** Whether an affected hold must still be valid after the fault, in increasing order of strength. */
    public enum Survival {
        NOT_PROMISED,
        /** If the fault is shorter than a quarter of the lease (rule 6.6). */
        IF_BRIEF,
        /** For a fault of any duration, because the client has another route to the store. */
        ALWAYS
    }

    public static FaultEffect fenced(DropScope dropScope) {
        return new FaultEffect(dropScope, Survival.NOT_PROMISED, false, false);
    }

    /** Returns the effect of {@code fault} on a hold that depends on all of {@code stores}. */
    public static FaultEffect of(Fault fault, List<Store> stores) {
        return stores.stream()
                .filter(store -> store.getFaults().contains(fault))
                .map(store -> store.getEffect(fault))
                .reduce(KEEPS_HOLDS, FaultEffect::combineWith);
    }

    public FaultEffect combineWith(FaultEffect other) {
        return new FaultEffect(
                Collections.max(List.of(dropScope, other.dropScope)),
                Collections.min(List.of(survival, other.survival)),
                losesMarks || other.losesMarks,
                resetsTokens || other.resetsTokens);
    }
}
