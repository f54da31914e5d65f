package dev.holdfast.tck.broken;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Stores whose {@code inspect} would mislead a semaphore or a job. */
final class ListingDefects {
    private ListingDefects() {}

    private static LockInfo withHolders(LockInfo lock, Stream<ClaimInfo> holders) {
        return LockInfo.of(lock.name(), holders.toList(), lock.waiters());
    }

    @Breaks(rule = "14.1", check = "inspectIsCompleteUnderChurn", observed = "left out readers")
    static final class InspectsReplicaThatLags extends ReferenceStore {
        private final Map<String, LockInfo> last = new ConcurrentHashMap<>();

        @Override
        public LockInfo inspect(String name) {
            LockInfo stale = last.put(name, super.inspect(name));
            return stale != null ? stale : LockInfo.of(name, List.of(), List.of());
        }
    }

    @Breaks(rule = "14.1", check = "inspectIsCompleteUnderChurn", observed = "left out readers")
    static final class InspectsByIndex extends ReferenceStore {
        @Override
        public LockInfo inspect(String name) {
            List<ClaimInfo> holders = new ArrayList<>();
            while (true) {
                LockInfo now = super.inspect(name);
                if (holders.size() >= now.holders().size()) {
                    return withHolders(now, holders.stream());
                }
                holders.add(now.holders().get(holders.size()));
                LockSupport.parkNanos(1_000_000);
            }
        }
    }

    @Breaks(rule = "14.1", check = "inspectIsCompleteUnderChurn", observed = "a reader that had been released")
    static final class ShowsReleasedReaders extends ReferenceStore {
        private final Map<String, ClaimInfo> cachedHolders = new ConcurrentHashMap<>();

        @Override
        public LockInfo inspect(String name) {
            LockInfo lock = super.inspect(name);
            lock.holders().forEach(holder -> cachedHolders.put(holder.id(), holder));
            return withHolders(lock, cachedHolders.values().stream());
        }
    }

    @Breaks(rule = "14.1", check = "inspectListsAllOfManyReaders", observed = "inspect showed 100 of 130")
    static final class ShowsFirstPageOfReaders extends ReferenceStore {
        @Override
        public LockInfo inspect(String name) {
            LockInfo lock = super.inspect(name);
            return withHolders(lock, lock.holders().stream().limit(100));
        }
    }

    @Breaks(
            rule = "14.1",
            check = "differentLimitsStayWithinLargest",
            observed = "A permit was granted with 2 of 2 in use")
    static final class ShowsOnlyOwnReaders extends ReferenceStore {
        @Override
        public LockInfo inspect(String name) {
            LockInfo lock = super.inspect(name);
            return withHolders(
                    lock, lock.holders().stream().filter(each -> each.id().startsWith(context.clientId())));
        }
    }

    @Breaks(rule = "14.1", check = "permitsNeverExceedLimit", observed = "permits of 2 were in use")
    static final class ShowsOnlyLatestReader extends ReferenceStore {
        @Override
        public LockInfo inspect(String name) {
            LockInfo lock = super.inspect(name);
            return withHolders(
                    lock,
                    lock.holders().stream().skip(Math.max(0, lock.holders().size() - 1)));
        }
    }

    @Breaks(
            rule = "12.1",
            check = "lostHoldDoesNotAdoptSuccessorsStart",
            observed = "that a successor had started returned normally")
    static final class ShowsCachedOwnClaims extends ReferenceStore {
        private final Map<String, ClaimInfo> ownClaims = new ConcurrentHashMap<>();

        @Override
        public ClaimStatus claim(Claim claim) {
            ownClaims.put(claim.id(), ClaimInfo.of(claim.id(), claim.clientName(), claim.mode(), Duration.ZERO));
            return super.claim(claim);
        }

        @Override
        public LockInfo inspect(String name) {
            LockInfo lock = super.inspect(name);
            return ownClaims.isEmpty() ? lock : withHolders(lock, ownClaims.values().stream());
        }
    }
}
