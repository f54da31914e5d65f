package dev.holdfast.internal.lock;

import dev.holdfast.internal.concurrent.Log;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.util.Text;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

/**
 * Warns of holds that were garbage-collected while open. They are not released, because a program that ignores its hold on
 * purpose would then lose the lock without notice.
 */
final class HoldLeakDetector {

    private static final class HoldReference extends WeakReference<UserHold> {
        final GrantedHold hold;

        HoldReference(UserHold userHold, ReferenceQueue<UserHold> queue) {
            super(userHold, queue);
            hold = userHold.granted();
        }
    }

    private final ReferenceQueue<UserHold> collected = new ReferenceQueue<>();

    /** Returns an object that the caller must keep reachable for as long as the hold is open. */
    Object register(UserHold userHold) {
        return new HoldReference(userHold, collected);
    }

    void logLeaks(Scheduler scheduler) {
        while (collected.poll() instanceof HoldReference reference) {
            if (reference.hold.isValid()) {
                Log.warnAsync(
                        scheduler,
                        "The hold of lock " + Text.quote(reference.hold.getName())
                                + " was garbage-collected without being closed. The lock stays held until its client"
                                + " closes. In asynchronous code use withLockAsync, which cannot drop a hold");
            }
        }
    }
}
