package dev.holdfast.spring.internal.hold;

import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The holds of one call of a locked method, in the order of their names.
 *
 * @param fromCollection whether the template had a collection, so that no hold is "the" hold even if there is only one
 */
public record InvocationHolds(List<RefCountedHold> holds, boolean fromCollection) implements HoldGroup {

    public static InvocationHolds of(RefCountedHold hold) {
        return new InvocationHolds(List.of(hold), false);
    }

    public Hold getSingleHold() {
        if (fromCollection) {
            throw new IllegalStateException("This method locks a collection of names: call CurrentHold.get(name)");
        }
        return holds.getFirst();
    }

    public Optional<RefCountedHold> find(String name) {
        return holds.stream().filter(hold -> hold.name().equals(name)).findFirst();
    }

    @Override
    public Hold get(String name) {
        return find(name).orElseThrow(() -> new IllegalArgumentException("Lock \"" + name + "\" is not in this group"));
    }

    @Override
    public void ensureValid() {
        holds.forEach(Hold::ensureValid);
    }

    /** Applies an action to every hold, the last one first, and then throws the first failure. */
    public void forEachReversed(Consumer<RefCountedHold> action) {
        RuntimeException firstFailure = null;
        for (RefCountedHold hold : holds.reversed()) {
            try {
                action.accept(hold);
            } catch (RuntimeException e) {
                if (firstFailure == null) {
                    firstFailure = e;
                } else {
                    addSuppressed(firstFailure, e);
                }
            }
        }
        if (firstFailure != null) {
            throw firstFailure;
        }
    }

    @SuppressWarnings("ReferenceEquality")
    public // An exception cannot suppress itself.
    static void addSuppressed(Throwable failure, Throwable other) {
        if (other != failure) {
            failure.addSuppressed(other);
        }
    }

    @Override
    public void close() {
        throw new IllegalStateException("These locks are released by their annotation: do not close their group");
    }
}
