package dev.holdfast.internal.client;

import dev.holdfast.LockAdmin;
import dev.holdfast.LockInfo;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.StoreReport;
import dev.holdfast.internal.lock.LockPrimitives;
import dev.holdfast.internal.util.MoveAware;
import dev.holdfast.internal.util.ReservedNames;
import dev.holdfast.internal.util.Text;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The operator's calls, which bypass the call queues. */
record DefaultLockAdmin(LockPrimitives primitives) implements LockAdmin {

    @Override
    public LockInfo inspect(String name) {
        Text.requireName(name);
        return translateFailure(
                "Lock " + Text.quote(name) + " could not be inspected",
                () -> primitives.callStore(store -> store.inspect(name)));
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        Text.requireUtf8("The prefix", prefix, 0, Text.MAX_NAME_BYTES);
        if (limit < 0) {
            throw new IllegalArgumentException("The limit must not be negative, but is " + limit);
        }
        List<LockInfo> locks = translateFailure(
                "The locks could not be listed",
                () -> limit == 0 ? List.of() : primitives.callStore(store -> store.list(prefix, limit)));
        return locks.stream().sorted(Comparator.comparing(LockInfo::name)).toList();
    }

    @Override
    public boolean forceRelease(String name, String claimId) {
        Text.requireName(name);
        String strippedId = claimId.strip();
        boolean wasPresent = translateFailure(
                "Lock " + Text.quote(name) + " could not be released",
                () -> primitives.callStore(store -> store.release(name, strippedId)));
        primitives.requestRenewal(strippedId);
        return wasPresent;
    }

    @Override
    public Optional<Instant> lastStart(String name) {
        String key = ReservedNames.toJobMarkKey(Text.requireName(name));
        long startMillis = translateFailure("Job " + Text.quote(name) + " could not be inspected", () -> readMark(key));
        return startMillis == 0 ? Optional.empty() : Optional.of(Instant.ofEpochMilli(startMillis));
    }

    private long readMark(String key) {
        return primitives.callStore(
                store -> store.marks().map(marks -> marks.read(key).value()).orElse(0L));
    }

    @Override
    public boolean isMoving() {
        return translateFailure(
                "The store could not be identified",
                () -> primitives.callStore(store -> store instanceof MoveAware aware && aware.isMoving()));
    }

    @Override
    public StoreReport check() {
        primitives.requireNotAdminOnly();
        return translateFailure("The store failed its check", this::probeStore);
    }

    private StoreReport probeStore() {
        Claim claim = primitives.newProbeClaim();
        ClaimStatus renewed;
        long roundTripNanos;
        try {
            requireHeld(primitives.callStore(store -> store.claim(claim)));
            long startNanos = primitives.getScheduler().nanoTime();
            renewed = requireHeld(
                    primitives.callStore(store -> store.renew(List.of(claim)).getFirst()));
            roundTripNanos = primitives.getScheduler().nanoTime() - startNanos;
            primitives.callStore(store -> store.release(claim.name(), claim.id()));
        } catch (StoreException e) {
            primitives.releaseInDoubt(claim, e);
            throw e;
        }
        return StoreReport.of(
                primitives.callStore(LockStore::server),
                Duration.ofNanos(roundTripNanos),
                renewed.validFor(),
                collectWarnings());
    }

    /** Under a {@code move:} or {@code shift:} URL the store hides the shift mark, and checks it against its own offset. */
    private List<String> collectWarnings() {
        List<String> warnings = new ArrayList<>(primitives.callStore(LockStore::warnings));
        try {
            long tokenOffset = readMark(ReservedNames.SHIFT_MARK);
            if (tokenOffset != 0) {
                warnings.add("This store's tokens have been shifted, but this URL does not shift them, so fences refuse"
                        + " its holders. Start it with shift:" + tokenOffset + ":");
            }
        } catch (StoreException _) {
            // A login that only takes locks may have no permission to read marks.
        }
        return warnings;
    }

    private static ClaimStatus requireHeld(ClaimStatus status) {
        if (status.state() != ClaimStatus.State.HELD) {
            throw status.failure()
                    .orElseGet(() -> StoreException.transientFailure("A claim on an unused name is " + status, null));
        }
        return status;
    }

    private <T> T translateFailure(String messagePrefix, Supplier<T> call) {
        if (primitives.isClosed()) {
            throw new IllegalStateException(messagePrefix + ": the client is closed");
        }
        try {
            return call.get();
        } catch (StoreException e) {
            throw new LockUnavailableException(messagePrefix + ": " + e.getMessage(), e);
        }
    }
}
