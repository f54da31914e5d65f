package dev.holdfast.shedlock;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import java.util.Optional;
import net.javacrumbs.shedlock.core.AbstractSimpleLock;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.support.LockException;

/** Adapts a {@link Hold} to ShedLock's {@link SimpleLock}. */
final class HoldfastSimpleLock extends AbstractSimpleLock {
    private final Hold hold;
    private final LockAtLeastUntil storedEnd;

    HoldfastSimpleLock(LockConfiguration config, Hold hold, LockAtLeastUntil storedEnd) {
        super(config);
        this.hold = hold;
        this.storedEnd = storedEnd;
    }

    @Override
    protected void doUnlock() {
        closeIgnoringLoss(hold);
    }

    /** ShedLock never unlocks after an empty result, so only a lost hold returns one. Any other failure is thrown. */
    @Override
    protected Optional<SimpleLock> doExtend(LockConfiguration config) {
        try {
            hold.extendLimit(config.getLockAtMostFor());
        } catch (LockLostException _) {
            closeIgnoringLoss(hold);
            return Optional.empty();
        }
        try {
            if (storedEnd.tryWrite(config) || storedEnd.isAtLeast(config)) {
                return Optional.of(new HoldfastSimpleLock(config, hold, storedEnd));
            }
        } catch (LockUnavailableException | LockLostException e) {
            throw toShedLockException(e);
        }
        throw new LockException("The lockAtLeastFor of " + hold + " was not extended: another node is writing it");
    }

    static void closeIgnoringLoss(Hold hold) {
        try {
            hold.close();
        } catch (LockLostException _) {
            // The loss is already logged. ShedLock unlocks in a finally block, where throwing would hide the task's
            // result.
        }
    }

    static LockException toShedLockException(RuntimeException failure) {
        return new LockException(String.valueOf(failure.getMessage()), failure);
    }
}
