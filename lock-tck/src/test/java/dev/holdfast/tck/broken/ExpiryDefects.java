package dev.holdfast.tck.broken;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.tck.broken.StoreState.Entry;
import java.time.Duration;
import java.util.List;

/** Stores that miscalculate when a claim expires, or overlook that it has. */
final class ExpiryDefects {
    private ExpiryDefects() {}

    @Breaks(rule = "6.3", check = "claimOutlivesFractionalValidFor", observed = "The next grant came after")
    static final class TruncatesLeaseToSeconds extends ReferenceStore {
        @Override
        ClaimStatus extend(Entry entry) {
            ClaimStatus response = super.extend(entry);
            entry.expiryMillis -= entry.leaseMillis < 1_000 ? 0 : entry.leaseMillis % 1_000;
            return response;
        }
    }

    @Breaks(rule = "6.3", check = "claimOutlivesFractionalValidFor", observed = "The next grant came after")
    static final class StoresExpiryInSeconds extends ReferenceStore {
        @Override
        ClaimStatus extend(Entry entry) {
            ClaimStatus response = super.extend(entry);
            entry.expiryMillis -= Math.floorMod(entry.expiryMillis, 1_000);
            return response;
        }
    }

    @Breaks(rule = "6.3", check = "maxLeaseDoesNotOverflow", observed = "with the longest lease")
    static final class OverflowsLongLease extends ReferenceStore {
        @Override
        ClaimStatus extend(Entry entry) {
            ClaimStatus response = super.extend(entry);
            int micros = (int) (entry.leaseMillis * 1_000);
            entry.expiryMillis = nowMillis() + micros / 1_000;
            return response;
        }
    }

    /** Many stores read a time to live of zero as none. */
    @Breaks(rule = "6.2", check = "renewedDowngradedAndShortClaimsExpire", observed = "\"brief\"")
    static final class NeverExpiresSubSecondLeases extends ReferenceStore {
        @Override
        void removeExpired(List<Entry> queue) {
            queue.removeIf(entry -> entry.leaseMillis / 1_000 != 0 && entry.expiryMillis <= nowMillis());
        }
    }

    @Breaks(rule = "6.2", check = "renewedDowngradedAndShortClaimsExpire", observed = "\"renewed\"")
    static final class AddsLeaseToOldExpiry extends ReferenceStore {
        @Override
        ClaimStatus renewOne(Claim claim) {
            return updateQueue(
                    claim.name(),
                    queue -> findEntry(queue, claim.id())
                            .map(entry -> {
                                entry.expiryMillis += entry.leaseMillis;
                                return toResponse(entry, Duration.ofMillis(entry.leaseMillis));
                            })
                            .orElse(ClaimStatus.gone()));
        }
    }

    /** As writing a key again does in Redis, unless the write says to keep the time to live. */
    @Breaks(rule = "6.2", check = "renewedDowngradedAndShortClaimsExpire", observed = "\"downgraded\"")
    static final class DropsExpiryInDowngrade extends ReferenceStore {
        @Override
        public void downgrade(Claim claim) {
            super.downgrade(claim);
            updateQueue(
                    claim.name(),
                    queue -> findEntry(queue, claim.id()).map(entry -> entry.expiryMillis = Long.MAX_VALUE));
        }
    }

    @Breaks(rule = "4.3", check = "killedWriterExpiresBehindReader", observed = "still waiting")
    static final class ExpiresOnlyTheHead extends ReferenceStore {
        @Override
        void removeExpired(List<Entry> queue) {
            while (!queue.isEmpty() && queue.getFirst().expiryMillis <= nowMillis()) {
                queue.remove(0);
            }
        }
    }
}
