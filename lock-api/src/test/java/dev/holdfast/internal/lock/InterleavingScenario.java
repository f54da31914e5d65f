package dev.holdfast.internal.lock;

import static dev.holdfast.internal.simulation.SimulationTestBase.LEASE;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.internal.client.DefaultLockClient;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.memory.MemoryServer;
import dev.holdfast.internal.memory.MemoryStore;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jetbrains.lincheck.datastructures.Validate;

/** One schedule of {@link InterleavingTest}: a lock that starts out held, the steps that act on it, and the invariants. */
public final class InterleavingScenario {
    private static final Duration SHORT_WAIT = Duration.ofMillis(1);
    private static final Duration LONG_WAIT = Duration.ofHours(1);

    enum Step {
        /** Closes the first hold. */
        RELEASE,
        /** Blocks for the lock, and closes the hold. */
        ACQUIRE,
        ACQUIRE_REMOTE,
        /** Interrupts the thread that is in {@link #ACQUIRE}, if there is one. */
        INTERRUPT,
        /** Starts an asynchronous attempt that must succeed. */
        ACQUIRE_ASYNC,
        /** Starts one that may time out or be cancelled. */
        ACQUIRE_ASYNC_SHORT,
        TIME_OUT,
        CANCEL,
        /** Reaches the first hold's deadline. */
        EXPIRE,
        CLOSE_CLIENT
    }

    private final ManualScheduler scheduler = new ManualScheduler();
    private final MemoryServer server = new MemoryServer(scheduler::nanoTime);
    private final DefaultLockClient local = newClient("local");
    private final DefaultLockClient remote = newClient("remote");
    private final Hold firstHold = local.lock("a").acquire(LONG_WAIT);

    // Guarded by this, or written before the threads start.
    private final List<Hold> holds = new ArrayList<>(List.of(firstHold));
    private CompletableFuture<Hold> longAttempt;
    private CompletableFuture<Hold> shortAttempt;
    private Thread acquiringThread;
    private boolean interrupted;
    private int lossCallbackCount;

    private volatile boolean releaseThrew;
    private volatile Throwable failure;

    public InterleavingScenario() throws InterruptedException {}

    private DefaultLockClient newClient(String name) {
        return new DefaultLockClient(LockEngine.open(
                context -> new MemoryStore(server, context), SimulationTestBase.OPTIONS, name, scheduler));
    }

    /** Lincheck takes an exception for a result, so one is kept for {@link #checkEnd}. */
    public void runStep(String step) {
        try {
            execute(Step.valueOf(step));
            scheduler.runTasks();
        } catch (InterruptedException | RuntimeException | AssertionError e) {
            failure = e;
        }
    }

    private void execute(Step step) throws InterruptedException {
        switch (step) {
            case RELEASE -> release();
            case ACQUIRE -> acquire();
            case ACQUIRE_REMOTE -> checkAndClose(remote.lock("a").acquire(LONG_WAIT));
            case INTERRUPT -> interrupt();
            case ACQUIRE_ASYNC -> longAttempt = acquireAsync(LONG_WAIT);
            case ACQUIRE_ASYNC_SHORT -> shortAttempt = acquireAsync(SHORT_WAIT);
            case TIME_OUT -> scheduler.advanceClock(SHORT_WAIT.toNanos());
            case CANCEL -> shortAttempt.cancel(false);
            case EXPIRE -> scheduler.advanceClock(LEASE.toNanos() * 9 / 10);
            case CLOSE_CLIENT -> {
                local.close();
                check(!firstHold.isValid(), "no hold outlives its client");
            }
        }
    }

    private void release() {
        firstHold.onLost(cause -> countLoss());
        boolean valid = firstHold.isValid();
        releaseThrew = !closeUnlessLost(firstHold);
        check(valid || releaseThrew, "loss is final");
    }

    private synchronized void countLoss() {
        lossCallbackCount++;
    }

    private void acquire() {
        synchronized (this) {
            acquiringThread = Thread.currentThread();
        }
        boolean threw = false;
        try {
            checkAndClose(local.lock("a").acquire(LONG_WAIT));
        } catch (InterruptedException e) {
            threw = true;
        } catch (IllegalStateException e) {
            check(local.engine().getPrimitives().isClosed(), "only a closed client refuses");
        }
        synchronized (this) {
            acquiringThread = null;
            boolean flagged = Thread.interrupted();
            check(interrupted ? threw != flagged : !threw && !flagged, "an interrupt is either thrown or kept");
        }
    }

    private synchronized void interrupt() {
        if (acquiringThread != null) {
            interrupted = true;
            acquiringThread.interrupt();
            scheduler.unpark(acquiringThread);
        }
    }

    private CompletableFuture<Hold> acquireAsync(Duration wait) {
        CompletableFuture<Hold> future = local.lock("a").acquireAsync(wait);
        var _ = future.thenAccept(
                hold -> scheduler.execute(Scheduler.ExecutorKind.COMPLETION, () -> checkAndClose(hold)));
        return future;
    }

    private void checkAndClose(Hold hold) {
        synchronized (this) {
            for (Hold earlier : holds) {
                check(!earlier.isValid(), "holds do not overlap");
                check(earlier.token() < hold.token(), "tokens rise");
            }
            holds.add(hold);
        }
        check(closeUnlessLost(hold) || scheduler.nanoTime() > SHORT_WAIT.toNanos(), "nothing is lost before its time");
    }

    @Validate
    public void checkEnd() {
        if (failure != null) {
            throw new AssertionError(failure);
        }
        check(shortAttempt == null || shortAttempt.isDone(), "every attempt ends");
        check(
                longAttempt == null || (longAttempt.isDone() && !longAttempt.isCompletedExceptionally()),
                "the next is served");
        check(lossCallbackCount == (releaseThrew ? 1 : 0), "onLost runs once for a loss, and otherwise never");
        check(local.engine().isEmpty() && remote.engine().isEmpty(), "nothing is left in the clients");
        // A thread may stand still for longer than close() waits for its release.
        boolean isReleaseAbandoned = local.engine().getPrimitives().isClosed()
                && local.engine().countPendingRetries() > 0
                && scheduler.nanoTime() >= SimulationTestBase.TIMEOUT.toNanos();
        check(
                isReleaseAbandoned
                        || remote.engine().getStore().inspect("a").holders().isEmpty(),
                "nothing is left in the store");
    }

    private static boolean closeUnlessLost(Hold hold) {
        try {
            hold.close();
            return true;
        } catch (LockLostException e) {
            return false;
        }
    }

    /** Lincheck would instrument an assertion library too, and look for races in it. */
    private static void check(boolean condition, String invariant) {
        if (!condition) {
            throw new AssertionError("Broken: " + invariant);
        }
    }
}
