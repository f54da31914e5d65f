package dev.holdfast.spring.internal.hold;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NamedThreadLocal;

/** The holds of the annotated methods that the current thread is in. */
public final class HoldContext {
    /** Outermost first. It is no {@code ScopedValue}, because a coroutine must set and restore it in separate calls. */
    private static final ThreadLocal<List<InvocationHolds>> INVOCATIONS =
            new NamedThreadLocal<>("Holdfast locked methods");

    private HoldContext() {}

    public static List<InvocationHolds> getInvocations() {
        return Objects.requireNonNullElse(INVOCATIONS.get(), List.of());
    }

    public static InvocationHolds getInnermost() {
        List<InvocationHolds> invocations = getInvocations();
        if (invocations.isEmpty()) {
            throw new IllegalStateException(
                    "This thread is not in a @WithLock method, nor one with @WithPermit or @RunOnce."
                            + " A call on `this` takes no lock,"
                            + " work on another thread must be given the hold, and a unit test needs CurrentHold.callWith");
        }
        return invocations.getLast();
    }

    /** Proceeds with {@code call} through {@code interceptor}, with {@code holds} as the innermost holds. */
    public static @Nullable Object invoke(InvocationHolds holds, MethodInvocation call, MethodInterceptor interceptor)
            throws Throwable {
        List<InvocationHolds> outer = push(holds);
        try {
            return interceptor.invoke(call);
        } finally {
            replace(outer);
        }
    }

    /** Adds {@code holds} as the innermost, and returns the previous invocations. */
    public static List<InvocationHolds> push(InvocationHolds holds) {
        return replace(
                Stream.concat(getInvocations().stream(), Stream.of(holds)).toList());
    }

    /** Replaces this thread's invocations, and returns the previous ones. */
    public static List<InvocationHolds> replace(List<InvocationHolds> invocations) {
        List<InvocationHolds> previous = getInvocations();
        if (invocations.isEmpty()) {
            INVOCATIONS.remove();
        } else {
            INVOCATIONS.set(invocations);
        }
        return previous;
    }
}
