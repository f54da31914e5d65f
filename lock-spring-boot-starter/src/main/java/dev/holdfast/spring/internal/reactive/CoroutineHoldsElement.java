package dev.holdfast.spring.internal.reactive;

import dev.holdfast.spring.internal.hold.HoldContext;
import dev.holdfast.spring.internal.hold.InvocationHolds;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import kotlin.Unit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.ThreadContextElement;

/**
 * The part of a coroutine's context that carries its holds to whichever thread runs it. It also keeps the locks until the
 * coroutine has completed, since a cancelled one runs on to its next suspension, and through its {@code finally} blocks.
 */
final class CoroutineHoldsElement extends AbstractCoroutineContextElement
        implements ThreadContextElement<List<InvocationHolds>> {
    private static final CoroutineContext.Key<CoroutineHoldsElement> KEY = new CoroutineContext.Key<>() {};

    private final List<InvocationHolds> invocations;
    /** One for each locking annotation on the method. */
    private final List<SubscriptionHolds> owners;

    private final AtomicBoolean started = new AtomicBoolean();

    private CoroutineHoldsElement(List<InvocationHolds> invocations, List<SubscriptionHolds> owners) {
        super(KEY);
        this.invocations = invocations;
        this.owners = owners;
    }

    /** Returns a continuation with the holds in its context, from which Spring starts the method's coroutine. */
    static Object addTo(Object continuation, List<InvocationHolds> invocations, SubscriptionHolds owner) {
        Continuation<?> caller = (Continuation<?>) continuation;
        CoroutineHoldsElement replaced = caller.getContext().get(KEY);
        List<SubscriptionHolds> owners = new ArrayList<>(List.of(owner));
        if (replaced != null && !replaced.started.get()) {
            owners.addAll(replaced.owners);
        }
        CoroutineContext context = caller.getContext().plus(new CoroutineHoldsElement(invocations, owners));
        return new Continuation<Object>() {
            @Override
            public CoroutineContext getContext() {
                return context;
            }

            @Override
            public void resumeWith(Object result) {
                caller.resumeWith(result);
            }
        };
    }

    /** The first call comes before the coroutine's body, so the body never runs without a reference on its holds. */
    @Override
    public List<InvocationHolds> updateThreadContext(CoroutineContext context) {
        Job job = context.get(Job.Key);
        if (job != null && started.compareAndSet(false, true)) {
            owners.forEach(owner -> bindToJob(job, owner));
        }
        return HoldContext.replace(invocations);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The subscription reports the release.
    private static void bindToJob(Job job, SubscriptionHolds owner) {
        if (owner.tryRetain()) {
            job.invokeOnCompletion(_ -> {
                owner.release();
                return Unit.INSTANCE;
            });
        }
        owner.onEnd(() -> job.cancel((CancellationException) null));
    }

    @Override
    public void restoreThreadContext(CoroutineContext context, List<InvocationHolds> before) {
        HoldContext.replace(before);
    }
}
