package dev.holdfast.internal.lock;

import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockMode;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.dispatch.Call;
import dev.holdfast.internal.dispatch.InspectResponse;
import dev.holdfast.internal.dispatch.StoreDispatcher;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.internal.util.ReservedNames;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;

/** All that the client, its jobs, elections and semaphores, and the operator's calls may use of the engine. */
public final class LockPrimitives {
    private final EngineComponents components;
    private final LockAcquirer acquirer;
    private final ThreadHoldRegistry threadHolds;

    LockPrimitives(EngineComponents components, LockAcquirer acquirer, ThreadHoldRegistry threadHolds) {
        this.components = components;
        this.acquirer = acquirer;
        this.threadHolds = threadHolds;
    }

    // Locks

    public DistributedLock newExclusiveLock(String name, boolean fair) {
        return new DefaultLock(acquirer, threadHolds, new LockRequest(name, LockMode.EXCLUSIVE, fair));
    }

    public DistributedReadWriteLock newReadWriteLock(String name) {
        DistributedLock readLock = new DefaultLock(acquirer, threadHolds, new LockRequest(name, LockMode.SHARED, true));
        return new DefaultLock.ReadWrite(readLock, newExclusiveLock(name, true));
    }

    public HoldGroup acquireAll(Collection<String> names, Duration wait) throws InterruptedException {
        DefaultHoldGroup group = new DefaultHoldGroup(getScheduler(), getStoreTimeoutNanos(), names);
        group.acquireAll(acquirer, Nanos.of(wait));
        return group;
    }

    public ProvisionalHolds getProvisionalHolds() {
        return new ProvisionalHolds(acquirer, components.events());
    }

    /** Returns whether {@code holders} includes the claim behind {@code hold}, which the engine must have granted. */
    public static boolean isListed(Hold hold, List<ClaimInfo> holders) {
        String claimId = ((UserHold) hold).granted().getClaimId();
        return holders.stream().anyMatch(holder -> holder.id().equals(claimId));
    }

    // Store calls

    /** See {@link StoreDispatcher#callDirectly}. */
    public <T> T callStore(Function<LockStore, T> operation) {
        return components.dispatcher().callDirectly(operation);
    }

    /** See {@link StoreDispatcher#prepareInspection}. */
    public Call<String, InspectResponse> prepareInspection(String name, Call.Listener<InspectResponse> listener) {
        return components.dispatcher().prepareInspection(name, listener);
    }

    public StoreException newTimeoutException() {
        return components.dispatcher().newTimeoutException();
    }

    /** Returns a claim on an unused name, which the engine neither sends nor renews. */
    public Claim newProbeClaim() {
        return components
                .claims()
                .newClaim(
                        new LockRequest(
                                ReservedNames.toProbeName(ClaimRegistry.newRandomId()), LockMode.EXCLUSIVE, true),
                        false);
    }

    /** See {@link StoreDispatcher#releaseInDoubt}. */
    public void releaseInDoubt(Claim claim, StoreException failure) {
        getScheduler().runOnPlatformThread(() -> components.dispatcher().releaseInDoubt(claim, failure));
    }

    /** Renews a claim at once, if it is this client's. */
    public void requestRenewal(String claimId) {
        ClaimStateMachine claim = components.claims().findById(claimId);
        if (claim != null) {
            getScheduler().runOnPlatformThread(claim::requestRenewal);
        }
    }

    // The client's settings and state

    public Scheduler getScheduler() {
        return components.scheduler();
    }

    public Duration getLease() {
        return components.claims().getLease();
    }

    public long getStoreTimeoutNanos() {
        return components.dispatcher().getTimeoutNanos();
    }

    public void requireNotAdminOnly() {
        acquirer.requireNotAdminOnly();
    }

    public boolean isClosed() {
        return acquirer.isClosed();
    }
}
