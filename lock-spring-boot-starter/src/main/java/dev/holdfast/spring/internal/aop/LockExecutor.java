package dev.holdfast.spring.internal.aop;

import dev.holdfast.Hold;
import dev.holdfast.spring.internal.client.ClientLookup;
import dev.holdfast.spring.internal.hold.HoldContext;
import dev.holdfast.spring.internal.hold.InvocationHolds;
import dev.holdfast.spring.internal.hold.RefCountedHold;
import dev.holdfast.spring.internal.hold.ThreadHoldRegistry;
import dev.holdfast.spring.internal.lifecycle.ActiveCallTracker;
import dev.holdfast.spring.internal.metadata.LockedMethod;
import dev.holdfast.spring.internal.metadata.LockingAnnotation;
import dev.holdfast.spring.internal.metadata.NameTemplate;
import dev.holdfast.spring.internal.metadata.ReturnTypes;
import dev.holdfast.spring.internal.support.OptionalLibrary;
import dev.holdfast.spring.internal.transaction.SnapshotWarning;
import dev.holdfast.spring.internal.transaction.TransactionHoldBinder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Runs a blocking method under its locks or permits.
 *
 * <p>The call has one reference on each {@link RefCountedHold}, and every path releases it exactly once: on return, on an
 * exception, or when a returned stage completes. A transaction has a reference of its own, so the lock outlives the commit.
 */
public final class LockExecutor {
    private static final boolean HAS_SPRING_TX = OptionalLibrary.SPRING_TX.isPresent();

    private final ClientLookup client;
    private final ThreadHoldRegistry threadHolds;
    private final ActiveCallTracker activeCalls;
    private final @Nullable SnapshotWarning snapshotWarning =
            HAS_SPRING_TX && OptionalLibrary.SPRING_JDBC.isPresent() ? new SnapshotWarning() : null;

    public LockExecutor(ClientLookup client, ThreadHoldRegistry threadHolds, ActiveCallTracker activeCalls) {
        this.client = client;
        this.threadHolds = threadHolds;
        this.activeCalls = activeCalls;
    }

    /** Acquires the holds, and invokes the method or skips it. */
    @Nullable
    Object execute(MethodInvocation call, Class<?> beanType, LockedMethod method) throws Throwable {
        NameTemplate.Names names = method.name().evaluate(call.getArguments());
        if (snapshotWarning != null
                && method.annotation() == LockingAnnotation.WITH_LOCK
                && !method.fence()
                && !names.sorted().stream().allMatch(threadHolds::holdsLock)) {
            snapshotWarning.warnIfSnapshotMayBeStale(call.getMethod(), beanType);
        }
        activeCalls.onCallStarted();
        try {
            Optional<InvocationHolds> holds = acquireAll(call, method, names);
            return holds.isPresent()
                    ? invokeAndRelease(call, method, holds.get())
                    : ReturnTypes.newSkippedResult(call.getMethod().getReturnType());
        } finally {
            activeCalls.onCallEnded();
        }
    }

    /** Acquires every name under one deadline, or none. Returns empty if the call is to be skipped. */
    private Optional<InvocationHolds> acquireAll(MethodInvocation call, LockedMethod method, NameTemplate.Names names)
            throws InterruptedException {
        List<RefCountedHold> acquired = new ArrayList<>();
        InvocationHolds holds = new InvocationHolds(acquired, names.fromCollection());
        long startNanos = System.nanoTime();
        try {
            for (String name : names.sorted()) {
                Optional<RefCountedHold> hold =
                        reenterOrAcquire(call, method, name, method.getRemainingWait(acquired.size(), startNanos));
                if (hold.isEmpty()) {
                    break;
                }
                acquired.add(hold.get());
            }
            if (acquired.size() == names.sorted().size()) {
                // An earlier hold may have been lost during the wait for a later one.
                acquired.subList(0, acquired.size() - 1).forEach(Hold::ensureValid);
                return Optional.of(holds);
            }
        } catch (Throwable failure) {
            releaseAfterFailure(failure, holds, RefCountedHold::release);
            throw failure;
        }
        holds.forEachReversed(RefCountedHold::release);
        return Optional.empty();
    }

    private Optional<RefCountedHold> reenterOrAcquire(
            MethodInvocation call, LockedMethod method, String name, Duration wait) throws InterruptedException {
        Optional<RefCountedHold> reentered = threadHolds.tryReenter(name, method.takesPermit(), method.isShared());
        if (reentered.isPresent()) {
            return reentered;
        }
        try {
            return method.acquire(client.get(), name, wait)
                    .map(hold -> threadHolds.add(name, hold, method.takesPermit(), method.isShared()));
        } catch (InterruptedException e) {
            if (ReflectionUtils.declaresException(call.getMethod(), InterruptedException.class)) {
                throw e;
            }
            Thread.currentThread().interrupt();
            throw new IllegalStateException("The wait for lock \"" + name + "\" was interrupted", e);
        }
    }

    /** Invokes the method, and then releases the call's references on {@code holds}. */
    @SuppressWarnings("FutureReturnValueIgnored") // The proxy returns the future to its caller.
    public @Nullable Object invokeAndRelease(MethodInvocation call, LockedMethod method, InvocationHolds holds)
            throws Throwable {
        Object result;
        try {
            if (HAS_SPRING_TX) {
                holds.holds().forEach(TransactionHoldBinder::bind);
            }
            result = method.interruptOnLoss()
                    ? LossInterrupter.invoke(holds, call)
                    : HoldContext.invoke(holds, call, MethodInvocation::proceed);
            if (result instanceof CompletionStage<?> stage
                    && call.getMethod().getReturnType().isAssignableFrom(CompletableFuture.class)) {
                return releaseOnCompletion(stage, holds);
            }
            ReturnTypes.awaitOrRejectResult(method.annotation(), call.getMethod(), result);
        } catch (Throwable failure) {
            releaseAfterFailure(failure, holds, RefCountedHold::release);
            throw failure;
        }
        holds.forEachReversed(RefCountedHold::release);
        return result;
    }

    /** The caller gets a separate future, so that cancelling it neither releases the lock early nor skips the release. */
    private static CompletableFuture<@Nullable Object> releaseOnCompletion(
            CompletionStage<?> stage, InvocationHolds holds) {
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        holds.forEachReversed(RefCountedHold::transferToStage);
        var _ = stage.whenComplete((value, failure) -> {
            if (failure != null) {
                releaseAfterFailure(failure, holds, RefCountedHold::releaseFromStage);
                result.completeExceptionally(failure);
                return;
            }
            try {
                holds.forEachReversed(RefCountedHold::releaseFromStage);
                result.complete(value);
            } catch (RuntimeException loss) {
                result.completeExceptionally(loss);
            }
        });
        return result;
    }

    private static void releaseAfterFailure(
            Throwable failure, InvocationHolds holds, Consumer<RefCountedHold> releaseAction) {
        try {
            holds.forEachReversed(releaseAction);
        } catch (RuntimeException loss) {
            InvocationHolds.addSuppressed(failure, loss);
        }
    }
}
