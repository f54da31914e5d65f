package dev.holdfast.tck.broken;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.broken.StoreState.Entry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** Stores with defects in tokens, administration, threads or password handling. */
final class OperationDefects {
    private OperationDefects() {}

    @Breaks(rule = "3.3", check = "wrongPasswordFailsFast", observed = "had not ended")
    static final class RetriesWrongPassword extends ReferenceStore {
        private boolean refused;

        @Override
        void connect(String url) {
            refused = url.contains("password=");
        }

        @Override
        public ClaimStatus claim(Claim claim) {
            if (refused) {
                throw StoreException.transientFailure("Wrong password", null);
            }
            return super.claim(claim);
        }
    }

    @Breaks(rule = "8.1", check = "tokensIncreaseAcrossClients", observed = "not above the earlier")
    static final class ResetsTokensWhenIdle extends ReferenceStore {
        @Override
        void deleteQueue(String key) {
            super.deleteQueue(key);
            state.lastToken = 0;
        }
    }

    @Breaks(rule = "8.1", check = "tokensIncreaseAcrossClients", observed = "not above the earlier")
    static final class CountsTokensPerClient extends ReferenceStore {
        private long lastToken;

        @Override
        void grantEntry(Entry entry) {
            entry.token = ++lastToken;
        }
    }

    @Breaks(rule = "8.1", check = "tokensIncreaseAfterRestart", observed = "token after a restart")
    static final class LosesTokensInRestart extends ReferenceStore {
        @Override
        void restart() {
            atomically(() -> state.lastToken = 0);
        }
    }

    @Breaks(rule = "8.2", check = "renewReturnsOriginalToken", observed = "token after a renewal")
    static final class ReturnsLatestToken extends ReferenceStore {
        @Override
        ClaimStatus toResponse(Entry entry, Duration validFor) {
            return entry.holds() ? ClaimStatus.held(state.lastToken, validFor) : super.toResponse(entry, validFor);
        }
    }

    @Breaks(rule = "10.1", check = "inspectShowsClaimFields", observed = "The age of")
    static final class AgesFromLastRenewal extends ReferenceStore {
        @Override
        ClaimStatus extend(Entry entry) {
            entry.sinceMillis = nowMillis();
            return super.extend(entry);
        }
    }

    @Breaks(rule = "10.1", check = "listFiltersByPrefixAndLimit", observed = "list for the prefix \"a%\"")
    static final class ListsByPattern extends ReferenceStore {
        @Override
        boolean matches(String name, String prefix) {
            return name.startsWith(prefix.replace("%", ""));
        }
    }

    @Breaks(rule = "10.2", check = "forceReleaseRemovesNamedClaim", observed = "returned false for a waiter")
    static final class ReleasesOwnClaimsOnly extends ReferenceStore {
        @Override
        public boolean release(String name, String claimId) {
            return claimId.startsWith(context.clientId()) && super.release(name, claimId);
        }
    }

    @Breaks(rule = "10.2", check = "forceReleaseIgnoresUnknownId", observed = "returned true for the id")
    static final class MatchesIdByPrefix extends ReferenceStore {
        @Override
        public boolean release(String name, String claimId) {
            return updateQueue(name, queue -> queue.removeIf(entry -> entry.id.startsWith(claimId)));
        }
    }

    @Breaks(rule = "10.3", check = "closeLeavesNoPlatformThread", observed = "forgotten-listener")
    static final class LeavesThreadRunning extends ReferenceStore {
        @Override
        void connect(String url) {
            Thread listener =
                    new Thread(() -> LockSupport.parkNanos(Duration.ofMinutes(1).toNanos()), "forgotten-listener");
            listener.setDaemon(true);
            listener.start();
        }
    }

    @Breaks(rule = "10.3", check = "closeLeavesNoVirtualThread", observed = "LeavesVirtualThreadRunning")
    static final class LeavesVirtualThreadRunning extends ReferenceStore {
        @Override
        void connect(String url) {
            Thread.startVirtualThread(
                    () -> LockSupport.parkNanos(Duration.ofMinutes(1).toNanos()));
        }
    }

    @Breaks(
            rule = "11.5",
            check = "saturatedCarriersDelayNoRenewal",
            observed = "lost while every carrier was occupied")
    static final class RenewsOnVirtualThread extends ReferenceStore {
        @Override
        public List<ClaimStatus> renew(List<Claim> claims) {
            return CompletableFuture.supplyAsync(() -> super.renew(claims), Thread::startVirtualThread)
                    .join();
        }
    }

    @Breaks(rule = "10.4", check = "idleNamesAreGarbageCollected", observed = "still referred to")
    static final class RetainsEveryClaim extends ReferenceStore {
        private final Set<Claim> sent = ConcurrentHashMap.newKeySet();

        @Override
        public ClaimStatus claim(Claim claim) {
            sent.add(claim);
            return super.claim(claim);
        }
    }

    @Breaks(rule = "10.4", check = "idleNamesLeaveNoStoreData", observed = "still kept something")
    static final class KeepsEmptyQueues extends ReferenceStore {
        @Override
        void deleteQueue(String key) {}
    }

    @Breaks(rule = "10.5", check = "rejectedPasswordIsRedacted", observed = "showed the password")
    static final class ShowsPassword extends ReferenceStore {
        @Override
        void connect(String url) {
            if (url.contains("password=")) {
                throw StoreException.permanentFailure("Login failed", new IOException("Refused: " + url));
            }
        }
    }

    @Breaks(rule = "8.1", check = "tokensIncreaseOnTakeover", observed = "not above the earlier")
    static final class ReusesExpiredToken extends ReferenceStore {
        @Override
        void removeExpired(List<Entry> queue) {
            if (queue.size() > 1
                    && queue.getFirst().expiryMillis <= nowMillis()
                    && !queue.get(1).holds()) {
                queue.get(1).token = queue.getFirst().token;
            }
            super.removeExpired(queue);
        }
    }

    @Breaks(rule = "10.1", check = "listLimitCountsLocks", observed = "locks in a list limited to 2")
    static final class LimitsListByClaims extends ReferenceStore {
        @Override
        public List<LockInfo> list(String prefix, int limit) {
            List<LockInfo> locks = new ArrayList<>();
            int rows = 0;
            for (LockInfo lock : super.list(prefix, limit)) {
                if (rows < limit) {
                    locks.add(lock);
                }
                rows += lock.holders().size() + lock.waiters().size();
            }
            return locks;
        }
    }

    @Breaks(rule = "10.1", check = "adminIgnoresOtherNamespaces", observed = "held only in another namespace")
    static final class InspectsByNamespacePrefix extends ReferenceStore {
        @Override
        public LockInfo inspect(String name) {
            LockInfo own = super.inspect(name);
            List<ClaimInfo> others = atomically(() -> state.queues.values().stream()
                    .flatMap(List::stream)
                    .filter(entry -> entry.name.equals(name) && entry.namespace.startsWith(context.namespace()))
                    .map(entry -> ClaimInfo.of(entry.id, entry.clientName, entry.mode, Duration.ZERO))
                    .toList());
            return own.holders().isEmpty() ? LockInfo.of(name, others, List.of()) : own;
        }
    }

    @Breaks(rule = "10.4", check = "expiredClaimsLeaveNoStoreData", observed = "still kept something")
    static final class NeverSweeps extends ReferenceStore {
        @Override
        void sweep() {}
    }

    @Breaks(rule = "10.1", check = "adminOnlyClientSeesLaterLocks", observed = "an admin-only client listed")
    static final class StaysEmptyForAdmin extends ReferenceStore {
        private boolean openedEmpty;

        @Override
        void connect(String url) {
            openedEmpty = context.adminOnly() && super.list("", 1).isEmpty();
        }

        @Override
        public List<LockInfo> list(String prefix, int limit) {
            return openedEmpty ? List.of() : super.list(prefix, limit);
        }
    }
}
