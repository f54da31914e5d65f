package dev.holdfast.internal.lock;

import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockLostException;
import dev.holdfast.LockMode;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.internal.util.Text;
import dev.holdfast.spi.Durations;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/** Several holds, taken in the order of their names under one deadline (rule 9.1). */
final class DefaultHoldGroup implements HoldGroup {
    private final Scheduler scheduler;
    private final long storeTimeoutNanos;
    private final List<String> sortedNames;
    /** In the order of {@link #sortedNames}. It is complete before the user gets the group. */
    private final List<UserHold> holds = new ArrayList<>();

    DefaultHoldGroup(Scheduler scheduler, long storeTimeoutNanos, Collection<String> names) {
        this.scheduler = scheduler;
        this.storeTimeoutNanos = storeTimeoutNanos;
        sortedNames = names.stream().map(Text::requireName).distinct().sorted().toList();
    }

    /** {@code waitNanos} and one store timeout cover every attempt, and the releases after a failure (rule 3.2). */
    void acquireAll(LockAcquirer acquirer, long waitNanos) throws InterruptedException {
        long waitEndNanos = scheduler.nanoTime() + waitNanos;
        long deadlineNanos = waitEndNanos + storeTimeoutNanos;
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        try {
            for (String name : sortedNames) {
                long nowNanos = scheduler.nanoTime();
                long remainingWaitNanos = Nanos.clamp(waitEndNanos - nowNanos);
                // The first attempt has the whole store timeout, and so may call the store on this thread.
                long graceNanos = holds.isEmpty() ? storeTimeoutNanos : deadlineNanos - nowNanos - remainingWaitNanos;
                Outcome outcome = acquirer.acquireInterruptibly(
                        new LockRequest(name, LockMode.EXCLUSIVE, false),
                        new WaitPolicy(remainingWaitNanos, graceNanos, true),
                        Function.identity());
                if (outcome instanceof Outcome.Unavailable(StoreException failure)
                        && scheduler.nanoTime() - deadlineNanos >= 0) {
                    throw newDeadlineException(name, waitNanos + storeTimeoutNanos, failure);
                }
                holds.add(outcome.getHoldOrThrow(name, waitNanos).toUserHold());
            }
            ensureValid();
        } catch (InterruptedException | RuntimeException e) {
            closeAll(e instanceof LockUnavailableException ? scheduler.nanoTime() : deadlineNanos)
                    .forEach(e::addSuppressed);
            throw e;
        } catch (Error e) {
            scheduler.recordError();
            throw e;
        }
    }

    private LockUnavailableException newDeadlineException(String name, long elapsedNanos, StoreException failure) {
        String message = "Lock %s could not be taken: after %s the store had granted only %d of the group's %d locks"
                .formatted(
                        Text.quote(name),
                        Durations.format(Duration.ofNanos(elapsedNanos)),
                        holds.size(),
                        sortedNames.size());
        return new LockUnavailableException(name, message, failure);
    }

    @Override
    public Hold get(String name) {
        int index = Collections.binarySearch(sortedNames, name);
        if (index < 0) {
            throw new IllegalArgumentException("Lock " + Text.quote(name) + " is not in this group");
        }
        return holds.get(index);
    }

    @Override
    public void ensureValid() {
        holds.forEach(Hold::ensureValid);
    }

    @Override
    public void close() {
        List<LockLostException> losses = closeAll(scheduler.nanoTime() + Nanos.FOREVER);
        if (!losses.isEmpty()) {
            LockLostException first = losses.removeFirst();
            losses.forEach(first::addSuppressed);
            throw first;
        }
    }

    /**
     * Ends every hold before the first store call, so that none is lost while another's release hangs (rule 7.2). The
     * releases run concurrently. Once one has failed or timed out, the rest are not waited for. Returns the losses.
     */
    private List<LockLostException> closeAll(long deadlineNanos) {
        try {
            List<LockLostException> losses = new ArrayList<>();
            List<GrantedHold.Release> releases = new ArrayList<>();
            scheduler.runOnPlatformThread(() -> {
                for (UserHold hold : holds.reversed()) {
                    collectLoss(losses, () -> hold.granted().end(releases::add));
                }
                releases.forEach(GrantedHold.Release::submit);
            });
            boolean isStoreResponding = true;
            for (GrantedHold.Release release : releases) {
                long timeoutNanos = isStoreResponding ? storeTimeoutNanos : 0;
                try {
                    isStoreResponding &=
                            release.awaitUntil(Nanos.earlier(deadlineNanos, scheduler.nanoTime() + timeoutNanos));
                } catch (LockLostException e) {
                    losses.add(e);
                }
            }
            return losses;
        } catch (Error e) {
            scheduler.recordError();
            throw e;
        }
    }

    private static void collectLoss(List<LockLostException> losses, Runnable action) {
        try {
            action.run();
        } catch (LockLostException e) {
            losses.add(e);
        }
    }

    @Override
    public String toString() {
        return "HoldGroup" + holds;
    }
}
