package dev.holdfast.internal.lock;

import dev.holdfast.LockOptions;
import dev.holdfast.internal.concurrent.Log;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.dispatch.StoreDispatcher;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreContext;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/** What a store sees of its client. It routes each push to the claim that it is about. */
final class EngineStoreContext implements StoreContext {
    private final LockOptions options;
    private final String clientId;
    private final ClaimRegistry claims;
    private final Scheduler scheduler;
    /** Set once the store is open, which is before its first claim. */
    private volatile @Nullable StoreDispatcher dispatcher;

    EngineStoreContext(LockOptions options, String clientId, ClaimRegistry claims, Scheduler scheduler) {
        this.options = options;
        this.clientId = clientId;
        this.claims = claims;
        this.scheduler = scheduler;
    }

    void setDispatcher(StoreDispatcher dispatcher) {
        this.dispatcher = dispatcher;
    }

    @Override
    public String namespace() {
        return options.namespace();
    }

    @Override
    public Duration lease() {
        return claims.getLease();
    }

    @Override
    public Duration timeout() {
        return options.storeTimeout();
    }

    @Override
    public Duration connectTimeout() {
        return options.connectTimeout();
    }

    @Override
    public boolean adminOnly() {
        return options.adminOnly();
    }

    @Override
    public String clientId() {
        return clientId;
    }

    @Override
    public ThreadFactory threads(String role) {
        return scheduler.newThreadFactory(role);
    }

    /** A failure of the store's own task leaves the engine's state intact, so it must not cause a reset. */
    @Override
    public Executor executor() {
        return task -> scheduler.execute(
                Scheduler.ExecutorKind.WORKER, () -> Log.runAndLogFailure("A task of the lock store", task));
    }

    @Override
    public void granted(String claimId, long token) {
        ClaimStateMachine claim = claims.findById(claimId);
        if (claim != null) {
            // ClaimStatus checks the token's range.
            long checkedToken = ClaimStatus.held(token, options.lease()).token();
            applyPush(() -> claim.onGrantPushed(checkedToken));
        }
    }

    @Override
    public void renewNow(String claimId) {
        ClaimStateMachine claim = claims.findById(claimId);
        if (claim != null) {
            applyPush(claim::requestRenewal);
        }
    }

    @Override
    public void renewAllNow() {
        applyPush(() -> claims.getAll().forEach(ClaimStateMachine::requestRenewal));
    }

    @Override
    public void disown(Claim claim) {
        applyPush(() -> Objects.requireNonNull(dispatcher).releaseInDoubt(claim, null));
    }

    /** A push must not block, so one from a virtual thread does not wait for the event loop. */
    private void applyPush(Runnable step) {
        if (Thread.currentThread().isVirtual()) {
            scheduler.execute(Scheduler.ExecutorKind.EVENT_LOOP, step);
        } else {
            scheduler.runOnPlatformThread(step);
        }
    }
}
