package dev.holdfast.internal.lock;

import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.concurrent.Log;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.concurrent.ThreadScheduler;
import dev.holdfast.internal.dispatch.StoreDispatcher;
import dev.holdfast.internal.event.EventDispatcher;
import dev.holdfast.internal.util.Text;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreFactory;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The life cycle of one client's locks: it opens the store and connects the components to it, runs their maintenance, and
 * shuts them down. No component refers back to it.
 *
 * <p>An {@link Error} can leave any component halfway through a step. None of them tries to recover. Each entry point only
 * records the error, and the next maintenance run {@linkplain #reset resets} them all (rule 11.4).
 */
public final class LockEngine {
    private static final long MAX_MAINTENANCE_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final LockStore store;
    private final Scheduler scheduler;
    private final ClaimRegistry claims;
    private final StoreDispatcher dispatcher;
    private final EngineComponents components;
    private final LockAcquirer acquirer;
    private final ThreadHoldRegistry threadHolds = new ThreadHoldRegistry();
    private final LockPrimitives primitives;
    private final String description;

    /** The scheduler's error count when the last reset began. Only the event loop uses it. */
    private int handledErrorCount;

    private volatile Consumer<StoreException> resetAction = _ -> {};

    private LockEngine(StoreFactory factory, LockOptions options, String clientId, Scheduler scheduler) {
        this.scheduler = scheduler;
        claims = new ClaimRegistry(clientId, options);
        EngineStoreContext context = new EngineStoreContext(options, clientId, claims, scheduler);
        store = factory.open(context);
        dispatcher = new StoreDispatcher(store, scheduler, context.lease(), context.timeout());
        context.setDispatcher(dispatcher);
        LockEvents events = new LockEvents(
                options.listener()
                        .map(listener -> new EventDispatcher(listener, scheduler))
                        .orElse(null),
                scheduler);
        components = new EngineComponents(scheduler, dispatcher, events, claims, new HoldLeakDetector());
        acquirer = new LockAcquirer(components, options.adminOnly());
        primitives = new LockPrimitives(components, acquirer, threadHolds);
        description = "LockClient[" + clientId + ", " + Text.quote(options.clientName()) + "]";
    }

    public static LockEngine open(StoreFactory factory, LockOptions options) {
        String clientId = ClaimRegistry.newRandomId();
        return open(factory, options, clientId, ThreadScheduler.start(clientId));
    }

    /** The engine closes {@code scheduler}, also if the store cannot be opened. */
    public static LockEngine open(StoreFactory factory, LockOptions options, String clientId, Scheduler scheduler) {
        LockEngine engine = null;
        try {
            engine = scheduler.callOnPlatformThread(Scheduler.ExecutorKind.WORKER, () -> {
                LockEngine opened = new LockEngine(factory, options, clientId, scheduler);
                opened.scheduleMaintenance();
                return opened;
            });
            return engine;
        } catch (StoreException e) {
            throw new LockUnavailableException("The lock store could not be opened: " + e.getMessage(), e);
        } finally {
            if (engine == null) {
                scheduler.close(0);
            }
        }
    }

    public LockPrimitives getPrimitives() {
        return primitives;
    }

    /** Sets what a reset does for the features built on the engine. {@code action} gets the failure to report. */
    public void setResetAction(Consumer<StoreException> action) {
        resetAction = action;
    }

    public LockStore getStore() {
        return store;
    }

    /** This task is nearly always the timer's next, so scheduling a claim's renewal seldom has to wake the timer. */
    private void scheduleMaintenance() {
        long intervalNanos = Math.min(claims.getLease().toNanos() / 4, MAX_MAINTENANCE_INTERVAL_NANOS);
        scheduler.scheduleAt(scheduler.nanoTime() + intervalNanos, () -> {
            scheduler.execute(Scheduler.ExecutorKind.EVENT_LOOP, this::runMaintenance);
            scheduleMaintenance();
        });
    }

    private void runMaintenance() {
        int errorCount = scheduler.getErrorCount();
        if (errorCount != handledErrorCount) {
            reset();
            handledErrorCount = errorCount;
        }
        threadHolds.revokeHoldsOfEndedThreads();
        components.leakDetector().logLeaks(scheduler);
    }

    /** Reports every hold lost, fails every waiter and releases every claim. Later attempts get new queues. */
    private void reset() {
        dispatcher.reset();
        components.events().reset();
        resetAction.accept(StoreException.transientFailure(LocalQueue.RESET_REASON, null));
        claims.getAll().forEach(ClaimStateMachine::reset);
        acquirer.forEachQueue(LocalQueue::reset);
        Log.warnAsync(
                scheduler,
                description + " was reset after an Error: its holds were lost, and its waiting attempts failed");
    }

    /** Declares the loss of this client's holds of {@code name}, and returns their claim ids. */
    public List<String> revoke(String name, String reason) {
        // All are found first, since revoking one may let in a successor, which must keep its hold.
        List<ClaimStateMachine> heldClaims = claims.getAll().stream()
                .filter(claim -> claim.getClaim().name().equals(name) && claim.isHeld())
                .toList();
        return scheduler.callOnPlatformThread(() -> heldClaims.stream()
                .filter(claim -> claim.revoke(reason))
                .map(claim -> claim.getClaim().id())
                .toList());
    }

    /** Returns whether the engine keeps no queue, waiter or claim. */
    public boolean isEmpty() {
        return acquirer.isEmpty() && claims.getAll().isEmpty();
    }

    public int countPendingRetries() {
        return dispatcher.countPendingRetries();
    }

    /** Rule 10.3. */
    public void close() {
        if (scheduler.callOnPlatformThread(Scheduler.ExecutorKind.WORKER, this::releaseAllAndCloseStore)) {
            scheduler.close(dispatcher.getTimeoutNanos());
        }
    }

    /** Returns false if the engine was closed before. */
    private boolean releaseAllAndCloseStore() {
        if (!acquirer.close()) {
            return false;
        }
        long deadlineNanos = scheduler.nanoTime() + dispatcher.getTimeoutNanos();
        while (claims.getAll().stream().anyMatch(ClaimStateMachine::isHeld)
                && scheduler.nanoTime() - deadlineNanos < 0) {
            scheduler.sleepBriefly();
        }
        claims.getAll().forEach(claim -> claim.revoke("its client was closed"));
        dispatcher.retryAllNow();
        awaitReleases();
        dispatcher.close();
        return true;
    }

    /** Waits until no release has succeeded for a store timeout. The claims that are left then expire in the store. */
    private void awaitReleases() {
        int minPendingCount = Integer.MAX_VALUE;
        long deadlineNanos = scheduler.nanoTime();
        // A failed release enters the retry queue before its claim is unregistered, so this order of counting cannot
        // miss it.
        for (int pendingCount;
                (pendingCount = claims.getAll().size() + dispatcher.countRetryable()) > 0;
                scheduler.sleepBriefly()) {
            if (pendingCount < minPendingCount) {
                minPendingCount = pendingCount;
                deadlineNanos = scheduler.nanoTime() + dispatcher.getTimeoutNanos();
            } else if (scheduler.nanoTime() - deadlineNanos >= 0) {
                return;
            }
        }
    }

    @Override
    public String toString() {
        return description;
    }
}
