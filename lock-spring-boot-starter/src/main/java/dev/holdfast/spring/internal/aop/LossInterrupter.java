package dev.holdfast.spring.internal.aop;

import dev.holdfast.LockLostException;
import dev.holdfast.spring.internal.hold.HoldContext;
import dev.holdfast.spring.internal.hold.InvocationHolds;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Interrupts a method's thread when a hold is lost, and never once the thread has left the method. */
final class LossInterrupter {
    /** Null once the method has ended. Guarded by this. */
    private @Nullable Thread thread = Thread.currentThread();

    /** The loss for which the thread was interrupted. Guarded by this. */
    private @Nullable LockLostException loss;

    private LossInterrupter() {}

    /** Runs the method. If it was interrupted and fails, the caller gets the loss, with that failure as suppressed. */
    static @Nullable Object invoke(InvocationHolds holds, MethodInvocation call) throws Throwable {
        LossInterrupter interrupter = new LossInterrupter();
        try {
            holds.holds().forEach(hold -> hold.onLost(interrupter::interruptThread));
            return HoldContext.invoke(holds, call, MethodInvocation::proceed);
        } catch (Exception failure) {
            LockLostException loss = interrupter.disarm();
            if (loss == null || failure instanceof LockLostException) {
                throw failure;
            }
            // The hold's other onLost actions get the same exception, so it must not be modified.
            LockLostException copy = new LockLostException(
                    loss.lockName().orElse(""), String.valueOf(loss.getMessage()), loss.getCause());
            copy.addSuppressed(failure);
            throw copy;
        } finally {
            interrupter.disarm();
        }
    }

    private synchronized void interruptThread(LockLostException cause) {
        if (thread != null && loss == null) {
            loss = cause;
            thread.interrupt();
        }
    }

    /** Clears an interrupt that the method did not consume, which would affect the thread's next task. */
    private synchronized @Nullable LockLostException disarm() {
        if (thread != null && loss != null) {
            Thread.interrupted();
        }
        thread = null;
        return loss;
    }
}
