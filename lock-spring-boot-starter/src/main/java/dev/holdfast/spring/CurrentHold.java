package dev.holdfast.spring;

import dev.holdfast.Hold;
import dev.holdfast.spring.internal.hold.HoldContext;
import dev.holdfast.spring.internal.hold.InvocationHolds;
import dev.holdfast.spring.internal.hold.RefCountedHold;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link WithLock}, {@link WithPermit} or {@link RunOnce} method its hold, also in a Kotlin {@code suspend} method.
 * The operators of a {@code Mono} or a {@code Flux} find it in Reactor's context instead, under the key {@code Hold.class}
 * or {@code HoldGroup.class}.
 */
public final class CurrentHold {
    private CurrentHold() {}

    /**
     * Returns the hold of the innermost annotated method that this thread is in. It may be passed to other
     * threads. Closing it throws {@link IllegalStateException}: the annotation releases the lock.
     *
     * @throws IllegalStateException if this thread is in no such method, or if that locks a collection of names
     */
    public static Hold get() {
        return HoldContext.getInnermost().getSingleHold();
    }

    /**
     * Returns the hold of {@code name}, from any annotated method that this thread is in.
     *
     * @throws IllegalStateException if none of them holds it
     */
    public static Hold get(String name) {
        return HoldContext.getInvocations().stream()
                .flatMap(invocation -> invocation.find(name).stream())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(
                        "This thread is in no @WithLock, @WithPermit or @RunOnce method that holds lock \"" + name
                                + "\""));
    }

    /**
     * Runs {@code work} with {@code hold} as the current one, so that a unit test can call a locked method without Spring.
     * Calls may be nested, for several names. The hold stays open.
     */
    public static <T extends @Nullable Object> T callWith(Hold hold, Callable<T> work) throws Exception {
        List<InvocationHolds> outer = HoldContext.push(
                InvocationHolds.of(new RefCountedHold(Objects.requireNonNull(hold, "hold"), false, _ -> {})));
        try {
            return work.call();
        } finally {
            HoldContext.replace(outer);
        }
    }
}
