package dev.holdfast.tck.broken;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.tck.broken.StoreState.Entry;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Stores that get time, renewal or release wrong. */
final class LeaseDefects {
    private LeaseDefects() {}

    @Breaks(rule = "4.2", check = "waiterKeepsPositionAcrossLeases", observed = "claims that two waiters needed")
    static final class RenewsHoldersOnly extends ReferenceStore {
        @Override
        ClaimStatus extend(Entry entry) {
            return entry.holds() ? super.extend(entry) : toResponse(entry, Duration.ofMillis(entry.leaseMillis));
        }
    }

    @Breaks(rule = "4.3", check = "killedWaitersExpireTogether", observed = "still waiting")
    static final class GrantsWithFreshLease extends ReferenceStore {
        @Override
        void removeExpired(List<Entry> queue) {
            queue.removeIf(entry -> entry.holds() && entry.expiryMillis <= nowMillis());
        }

        @Override
        void grantEntry(Entry entry) {
            super.grantEntry(entry);
            entry.expiryMillis = nowMillis() + entry.leaseMillis;
        }
    }

    @Breaks(rule = "5.5", check = "liveReaderDoesNotExtendKilledReader", observed = "killed reader still held")
    static final class ExtendsAllReaders extends ReferenceStore {
        @Override
        ClaimStatus extend(Entry entry) {
            if (entry.holds()) {
                state.queue(queueKey(entry.name)).stream().filter(Entry::holds).forEach(super::extend);
            }
            return super.extend(entry);
        }
    }

    @Breaks(rule = "6.1", check = "liveHolderKeepsLock", observed = "lost by a live holder")
    static final class RenewsWithoutExtending extends ReferenceStore {
        @Override
        ClaimStatus extend(Entry entry) {
            return toResponse(entry, Duration.ofMillis(entry.leaseMillis));
        }
    }

    @Breaks(rule = "6.1", check = "renewRespondsInBatchOrder", observed = "responses to a batch")
    static final class ReordersBatch extends ReferenceStore {
        @Override
        public List<ClaimStatus> renew(List<Claim> claims) {
            return super.renew(
                    claims.stream().sorted(Comparator.comparing(Claim::name)).toList());
        }
    }

    @Breaks(rule = "6.2", check = "unrenewedClaimExpires", observed = "lease had run out")
    static final class NeverExpires extends ReferenceStore {
        @Override
        void removeExpired(List<Entry> queue) {}
    }

    @Breaks(rule = "6.2", check = "unrenewedClaimExpires", observed = "lease had run out")
    static final class ExpiresLate extends ReferenceStore {
        @Override
        void removeExpired(List<Entry> queue) {
            queue.removeIf(entry -> entry.expiryMillis + entry.leaseMillis <= nowMillis());
        }
    }

    @Breaks(
            rule = "6.3",
            check = "partitionedHolderLosesBeforeNextGrant",
            observed = "still valid when another client got the lock")
    static final class OverstatesValidity extends ReferenceStore {
        @Override
        ClaimStatus extend(Entry entry) {
            ClaimStatus response = super.extend(entry);
            entry.expiryMillis -= entry.leaseMillis / 2;
            return response;
        }
    }

    @Breaks(rule = "6.3", check = "claimOutlivesValidFor", observed = "The next grant came after")
    static final class OverstatesWaitersValidity extends ReferenceStore {
        @Override
        ClaimStatus extend(Entry entry) {
            ClaimStatus response = super.extend(entry);
            entry.expiryMillis -= entry.holds() ? 0 : entry.leaseMillis / 2;
            return response;
        }
    }

    @Breaks(rule = "6.4", check = "forceReleaseIsReported", observed = "had not been notified")
    static final class RenewsFromCache extends ReferenceStore {
        private final Map<String, ClaimStatus> responses = new ConcurrentHashMap<>();

        @Override
        ClaimStatus extend(Entry entry) {
            responses.put(entry.id, super.extend(entry));
            return responses.get(entry.id);
        }

        @Override
        ClaimStatus renewOne(Claim claim) {
            super.renewOne(claim);
            return responses.get(claim.id());
        }
    }

    @Breaks(
            rule = "6.5",
            check = "callsForReleasedClaimChangeNothing",
            observed = "renewal of a released claim was HELD")
    static final class RecreatesOnRenewal extends ReferenceStore {
        @Override
        ClaimStatus renewOne(Claim claim) {
            return claim(claim);
        }
    }

    @Breaks(rule = "6.4", check = "releaseReportsLoss", observed = "did not throw LockLostException")
    static final class HidesLossAtRelease extends ReferenceStore {
        @Override
        public boolean release(String name, String claimId) {
            super.release(name, claimId);
            return true;
        }
    }

    @Breaks(
            rule = "6.5",
            check = "callsForReleasedClaimChangeNothing",
            observed = "true for a claim that no longer existed")
    static final class ReleasesCurrentHolder extends ReferenceStore {
        @Override
        public boolean release(String name, String claimId) {
            return super.release(name, claimId) || updateQueue(name, queue -> queue.removeIf(Entry::holds));
        }
    }

    @Breaks(rule = "6.5", check = "expiredClaimIsNotRevived", observed = "renewal of an expired claim")
    static final class RevivesExpiredClaims extends ReferenceStore {
        @Override
        ClaimStatus renewOne(Claim claim) {
            atomically(() ->
                    findEntry(state.queue(queueKey(claim.name())), claim.id()).map(this::extend));
            return super.renewOne(claim);
        }
    }

    @Breaks(rule = "6.7", check = "killedHoldersLockExpiresAtLimit", observed = "still busy")
    static final class UsesClientsLease extends ReferenceStore {
        @Override
        Entry newEntry(Claim claim) {
            Entry entry = super.newEntry(claim);
            entry.leaseMillis = context.lease().toMillis();
            return entry;
        }
    }
}
