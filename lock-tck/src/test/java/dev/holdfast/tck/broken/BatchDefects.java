package dev.holdfast.tck.broken;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Stores that get single calls right, and batches wrong. */
final class BatchDefects {
    private BatchDefects() {}

    /** Returns the status that a renewal would, without extending the claim. */
    private static ClaimStatus readWithoutExtending(ReferenceStore store, Claim claim) {
        return store.updateQueue(
                claim.name(),
                queue -> store.findEntry(queue, claim.id())
                        .map(entry -> store.toResponse(entry, claim.lease()))
                        .orElse(ClaimStatus.gone()));
    }

    /** As an update with {@code LIMIT 100} would, it counts only the claims that it finds. */
    @Breaks(rule = "6.1", check = "renewExtendsFullBatch", observed = "had expired")
    static final class RenewsFirstHundred extends ReferenceStore {
        @Override
        public List<ClaimStatus> renew(List<Claim> claims) {
            List<ClaimStatus> responses = new ArrayList<>();
            int found = 0;
            for (Claim claim : claims) {
                ClaimStatus response = found < 100 ? renewOne(claim) : readWithoutExtending(this, claim);
                found += response.state() == ClaimStatus.State.GONE ? 0 : 1;
                responses.add(response);
            }
            return responses;
        }
    }

    @Breaks(rule = "6.1", check = "renewExtendsFullBatch", observed = "had expired")
    static final class StopsExtendingAtGoneClaim extends ReferenceStore {
        @Override
        public List<ClaimStatus> renew(List<Claim> claims) {
            List<ClaimStatus> responses = new ArrayList<>();
            for (Claim claim : claims) {
                responses.add(
                        responses.contains(ClaimStatus.gone()) ? readWithoutExtending(this, claim) : renewOne(claim));
            }
            return responses;
        }
    }

    @Breaks(rule = "6.1", check = "renewExtendsFullBatch", observed = "had expired")
    static final class ExtendsOneHolderPerName extends ReferenceStore {
        @Override
        public List<ClaimStatus> renew(List<Claim> claims) {
            Set<String> written = new HashSet<>();
            List<ClaimStatus> responses = new ArrayList<>();
            for (Claim claim : claims) {
                ClaimStatus seen = readWithoutExtending(this, claim);
                boolean skipped = seen.state() == ClaimStatus.State.HELD && !written.add(claim.name());
                responses.add(skipped ? seen : renewOne(claim));
            }
            return responses;
        }
    }

    @Breaks(rule = "1.1", check = "fullBatchClaimsAndReleasesAll", observed = "locks in the store was 256")
    static final class WritesOnePageOfClaims extends BatchingStore {
        @Override
        public List<ClaimStatus> claimAll(List<Claim> claims) {
            List<ClaimStatus> responses = super.claimAll(claims);
            releaseAll(claims.stream().skip(256).toList());
            return responses;
        }
    }

    @Breaks(rule = "3.2", check = "batchTimesOutWhenStoreHangs", observed = "over the bound")
    static final class TimesOutClaimByClaim extends TcpStore {
        @Override
        public int callsBeforeBatching() {
            return 1;
        }
    }

    @Breaks(rule = "4.1", check = "claimAllPreservesOrder", observed = "responses to a batch of claims")
    static final class SortsClaimsByName extends BatchingStore {
        @Override
        public List<ClaimStatus> claimAll(List<Claim> claims) {
            return super.claimAll(
                    claims.stream().sorted(Comparator.comparing(Claim::name)).toList());
        }
    }

    @Breaks(rule = "4.1", check = "claimAllPreservesOrder", observed = "responses to a batch of claims")
    static final class GrantsFromStateBeforeBatch extends BatchingStore {
        @Override
        public List<ClaimStatus> claimAll(List<Claim> claims) {
            return atomically(() -> {
                ReferenceStore server = withoutRoundTrips();
                List<Claim> free = claims.stream()
                        .filter(claim -> server.updateQueue(claim.name(), List::isEmpty))
                        .toList();
                free.forEach(claim -> grantEntry(enqueue(state.queue(queueKey(claim.name())), newEntry(claim))));
                return server.claimAll(claims);
            });
        }
    }

    @Breaks(rule = "6.3", check = "claimAllKeepsLeasePerClaim", observed = "when the shorter leases")
    static final class TakesFirstLeaseForAll extends BatchingStore {
        @Override
        public List<ClaimStatus> claimAll(List<Claim> claims) {
            Duration lease = claims.getFirst().lease();
            return super.claimAll(claims.stream()
                    .map(claim -> Claim.of(claim.id(), claim.name(), claim.mode(), lease, claim.clientName()))
                    .toList());
        }
    }

    @Breaks(rule = "6.4", check = "releaseAllReportsEachClaim", observed = "were absent")
    static final class DerivesReleaseStatusFromRowCount extends BatchingStore {
        @Override
        public List<ReleaseStatus> releaseAll(List<Claim> claims) {
            boolean anyFound = !super.releaseAll(claims).stream().allMatch(ReleaseStatus::wasAbsent);
            return Collections.nCopies(claims.size(), ReleaseStatus.of(anyFound));
        }
    }

    @Breaks(rule = "7.1", check = "lostBatchReplyIsHarmless", observed = "LockLostException")
    static final class ReturnsStatusOfResentReleases extends BatchingStore {
        @Override
        public List<ReleaseStatus> releaseAll(List<Claim> claims) {
            // Here the server acts before the round trip, so that a fault of the relay loses only the reply.
            List<ReleaseStatus> responses = withoutRoundTrips().releaseAll(claims);
            try {
                return atomically(() -> responses);
            } catch (StoreException _) {
                return withoutRoundTrips().releaseAll(claims);
            }
        }
    }

    @Breaks(rule = "8.1", check = "claimAllTokensIncrease", observed = "A token of a batch")
    static final class ReturnsRowCountAsToken extends BatchingStore {
        @Override
        public List<ClaimStatus> claimAll(List<Claim> claims) {
            return super.claimAll(claims).stream()
                    .map(response -> response.token() == 0 ? response : ClaimStatus.held(1, response.validFor()))
                    .toList();
        }
    }
}
