package dev.holdfast.internal.migration;

import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.internal.util.MoveAware;
import dev.holdfast.internal.util.ReservedNames;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import java.util.stream.Stream;

/**
 * The store of {@code move:N:URL}. It writes each claim to the old and the new store, so it excludes the clients of
 * either.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>A claim is sent to the new store only once it holds in the old one. That fixed order prevents deadlock.
 *   <li>A claim is held only while both stores report it held, with the tokens that they first granted.
 *   <li>Each claim id is sent to each store at most once. If that may have failed, the claim is disowned.
 *   <li>A failure of either store fails the call. Falling back to the other store would allow two holders.
 * </ul>
 *
 * <p>{@link DualWriteCall} advances claims, {@link DualWriteClaim} has their state, and {@link TokenSelector} their
 * tokens.
 */
public final class DualWriteStore implements LockStore, MoveAware {
    public static final String SAME_STORE_MESSAGE =
            "The old and the new URL reach the same store and namespace, so a lock would"
                    + " wait for itself, and there is nothing to move";

    private final BatchingDelegate oldStore;
    private final BatchingDelegate newStore;
    private final TokenOffset offset;
    private final StoreContext context;
    private final TokenSelector tokenSelector;
    private final MergedLockView mergedView;
    /** This client's claims by id, from {@link #claimAll} until their first release. */
    private final Map<String, DualWriteClaim> claims = new ConcurrentHashMap<>();

    private DualWriteStore(LockStore oldDelegate, LockStore newDelegate, TokenOffset offset, StoreContext context) {
        oldStore = new BatchingDelegate("old", oldDelegate);
        newStore = new BatchingDelegate("new", newDelegate);
        this.offset = offset;
        this.context = context;
        tokenSelector = new TokenSelector(offset);
        mergedView = new MergedLockView(
                oldStore,
                newStore,
                id -> Optional.ofNullable(claims.get(id))
                        .filter(DualWriteClaim::isGranted)
                        .isPresent());
    }

    public static DualWriteStore open(
            long tokenOffset,
            StoreFactory oldFactory,
            String oldNamespace,
            StoreFactory newFactory,
            StoreContext context) {
        // A grant by one store does not yet grant the lock, so it only triggers a renewal.
        ObjLongConsumer<String> onGranted = (claimId, _) -> context.renewNow(claimId);
        LockStore oldDelegate = oldFactory.open(new WrappedStoreContext(context, oldNamespace, onGranted));
        try {
            LockStore newDelegate = newFactory.open(new WrappedStoreContext(context, context.namespace(), onGranted));
            return new DualWriteStore(oldDelegate, newDelegate, TokenOffset.of(newDelegate, tokenOffset), context);
        } catch (RuntimeException | Error e) {
            oldDelegate.close();
            throw e;
        }
    }

    @Override
    public ClaimStatus claim(Claim claim) {
        ClaimStatus status = claimAll(List.of(claim)).getFirst();
        if (status.failure().isPresent()) {
            throw status.failure().get();
        }
        return status;
    }

    @Override
    public List<ClaimStatus> claimAll(List<Claim> batch) {
        // Register first, so that a concurrent release stops these claims from being sent to the new store.
        List<DualWriteClaim> dualClaims = batch.stream()
                .map(claim -> claims.computeIfAbsent(claim.id(), _ -> new DualWriteClaim(claim)))
                .toList();
        List<ClaimStatus> statuses;
        try {
            if (!batch.stream().allMatch(claim -> ReservedNames.isProbe(claim.name()))) {
                newStore.run(tokenSelector::publishOffset);
            }
            statuses = new DualWriteCall(oldStore, newStore, tokenSelector, context, dualClaims).claim();
        } catch (StoreException e) {
            statuses = Collections.nCopies(batch.size(), ClaimStatus.failed(e));
        }
        // The engine may never release a claim that is not queued. If it does, an unknown id goes to both stores.
        for (int i = 0; i < batch.size(); i++) {
            if (!BatchingDelegate.isQueued(statuses.get(i))) {
                claims.remove(batch.get(i).id());
            }
        }
        return statuses;
    }

    @Override
    public List<ClaimStatus> renew(List<Claim> batch) {
        List<DualWriteClaim> tracked = new ArrayList<>();
        List<Claim> released = new ArrayList<>();
        for (Claim claim : batch) {
            Optional.ofNullable(claims.get(claim.id())).ifPresentOrElse(tracked::add, () -> released.add(claim));
        }
        Map<String, ClaimStatus> statuses = new HashMap<>();
        var renewed = new DualWriteCall(oldStore, newStore, tokenSelector, context, tracked)
                .renew()
                .iterator();
        tracked.forEach(dualClaim -> statuses.put(dualClaim.claim.id(), renewed.next()));
        var oldStatuses = oldStore.renew(released).iterator();
        var newStatuses = newStore.renew(released).iterator();
        released.forEach(claim ->
                statuses.put(claim.id(), combineReleasedClaimStatuses(oldStatuses.next(), newStatuses.next())));
        return batch.stream()
                .map(claim -> statuses.getOrDefault(claim.id(), ClaimStatus.gone()))
                .toList();
    }

    /** The engine polls a released claim in case it arrives late, and releases it again if either store has it. */
    private static ClaimStatus combineReleasedClaimStatuses(ClaimStatus oldStatus, ClaimStatus newStatus) {
        return Stream.of(oldStatus, newStatus)
                .filter(BatchingDelegate::isQueued)
                .map(status -> ClaimStatus.waiting(status.validFor()))
                .findFirst()
                .orElse(oldStatus.failure().isPresent() ? oldStatus : newStatus);
    }

    @Override
    public boolean release(String name, String claimId) {
        Claim claim = Claim.of(claimId, name, LockMode.EXCLUSIVE, context.lease(), "unused");
        DualWriteClaim dualClaim = claims.get(claimId);
        ReleaseStatus status = releaseAll(List.of(claim)).getFirst();
        if (status.failure().isPresent()) {
            // The engine does not retry a forceRelease, and a waiter that has left claims can never be granted.
            if (dualClaim != null && !dualClaim.isGranted() && !claims.containsKey(claimId)) {
                context.disown(dualClaim.claim);
            }
            throw status.failure().get();
        }
        return !status.wasAbsent();
    }

    /** Releases in the new store first, so that the next claim that the old store grants finds the new one free. */
    @Override
    public List<ReleaseStatus> releaseAll(List<Claim> batch) {
        List<Claim> sentToNewStore = new ArrayList<>();
        List<Boolean> wasGranted = new ArrayList<>();
        for (Claim claim : batch) {
            DualWriteClaim dualClaim = claims.get(claim.id());
            boolean removed = dualClaim != null
                    && dualClaim.claim.name().equals(claim.name())
                    && claims.remove(claim.id(), dualClaim);
            if (dualClaim == null || !removed || dualClaim.end()) {
                sentToNewStore.add(claim);
            }
            wasGranted.add(dualClaim != null && removed && dualClaim.isGranted());
        }
        Map<String, ReleaseStatus> newStatusesById = new HashMap<>();
        var statuses = newStore.release(sentToNewStore).iterator();
        sentToNewStore.forEach(claim -> newStatusesById.put(claim.id(), statuses.next()));
        List<ReleaseStatus> oldStatuses = oldStore.release(batch);
        List<ReleaseStatus> results = new ArrayList<>();
        for (int i = 0; i < batch.size(); i++) {
            results.add(combineReleaseStatuses(
                    oldStatuses.get(i),
                    newStatusesById.getOrDefault(batch.get(i).id(), oldStatuses.get(i)),
                    wasGranted.get(i)));
        }
        return results;
    }

    /** A granted claim was absent (lost) if either store lacked it, and any other only if both did. */
    private static ReleaseStatus combineReleaseStatuses(
            ReleaseStatus oldStatus, ReleaseStatus newStatus, boolean wasGranted) {
        Optional<StoreException> failure = oldStatus.failure().or(newStatus::failure);
        boolean absent = wasGranted
                ? oldStatus.wasAbsent() || newStatus.wasAbsent()
                : oldStatus.wasAbsent() && newStatus.wasAbsent();
        return failure.map(ReleaseStatus::failed).orElse(ReleaseStatus.of(!absent));
    }

    @Override
    public void downgrade(Claim claim) {
        newStore.run(() -> newStore.store().downgrade(claim));
        oldStore.run(() -> oldStore.store().downgrade(claim));
    }

    @Override
    public LockInfo inspect(String name) {
        return mergedView.inspect(name);
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return mergedView.list(prefix, limit);
    }

    @Override
    public Optional<Marks> marks() {
        Marks newMarks = offset.marksWithoutShiftMark();
        return Optional.of(oldStore.store()
                .marks()
                .<Marks>map(
                        oldMarks -> new DualWriteMarks(oldStore, oldMarks, newStore, newMarks, !context.adminOnly()))
                .orElse(newMarks));
    }

    @Override
    public int callsBeforeBatching() {
        return Math.max(oldStore.store().callsBeforeBatching(), newStore.store().callsBeforeBatching());
    }

    @Override
    public String partition(String name) {
        return oldStore.store().partition(name) + " " + newStore.store().partition(name);
    }

    @Override
    public boolean isMoving() {
        return true;
    }

    @Override
    public String server() {
        return newStore.call(newStore.store()::server) + ", moving from " + oldStore.call(oldStore.store()::server)
                + (newStore.call(tokenSelector::hasCutOver) ? ", after the cut-over" : ", before the cut-over");
    }

    @Override
    public List<String> warnings() {
        return Stream.of(
                        oldStore.call(oldStore.store()::warnings).stream().map(warning -> "The old store: " + warning),
                        newStore.call(newStore.store()::warnings).stream().map(warning -> "The new store: " + warning),
                        newStore.call(tokenSelector::findWarnings).stream(),
                        findMissingPrefixWarning(),
                        isSameStore() ? Stream.of(SAME_STORE_MESSAGE + ".") : Stream.<String>empty())
                .flatMap(Function.identity())
                .toList();
    }

    private Stream<String> findMissingPrefixWarning() {
        return oldStore.store().marks().stream()
                .map(marks -> oldStore.call(() -> marks.read(ReservedNames.SHIFT_MARK))
                        .value())
                .filter(shiftMark -> shiftMark != 0)
                .map(shiftMark ->
                        "The old store's tokens have been shifted. Start its URL with shift:" + shiftMark + ":");
    }

    private boolean isSameStore() {
        String id = context.clientId() + "-" + UUID.randomUUID().toString().substring(0, 8);
        Claim probe =
                Claim.of(id, ReservedNames.toProbeName(id), LockMode.EXCLUSIVE, context.lease(), "holdfast check");
        try {
            oldStore.call(() -> oldStore.store().claim(probe));
            return !newStore.call(() -> newStore.store().inspect(probe.name()))
                    .holders()
                    .isEmpty();
        } finally {
            if (oldStore.release(List.of(probe)).getFirst().failure().isPresent()) {
                context.disown(probe);
            }
        }
    }

    @Override
    public void close() {
        try (LockStore _ = oldStore.store()) {
            newStore.store().close();
        }
    }
}
