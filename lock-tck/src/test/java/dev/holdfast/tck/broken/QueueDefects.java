package dev.holdfast.tck.broken;

import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.broken.StoreState.Entry;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** Stores that get names, order or modes wrong. */
final class QueueDefects {
    private QueueDefects() {}

    @Breaks(rule = "1.1", check = "newNameHasOneWinner", observed = "clients that got the lock")
    static final class ChecksThenWrites extends ReferenceStore {
        @Override
        public ClaimStatus claim(Claim claim) {
            boolean free = updateQueue(claim.name(), List::isEmpty);
            LockSupport.parkNanos(50_000_000);
            if (free) {
                updateQueue(claim.name(), queue -> {
                    grantEntry(enqueue(queue, newEntry(claim)));
                    return true;
                });
            }
            return super.claim(claim);
        }
    }

    @Breaks(rule = "1.1", check = "processesExcludeEachOther", observed = "while another process held it")
    static final class GuardsOneJvmOnly extends ReferenceStore {}

    @Breaks(rule = "1.2", check = "lockKindsExcludeEachOther", observed = "read lock")
    static final class QueuesModesSeparately extends ReferenceStore {
        @Override
        boolean isGrantable(Entry entry, List<Entry> ahead) {
            return super.isGrantable(
                    entry,
                    ahead.stream().filter(other -> other.mode == entry.mode).toList());
        }
    }

    @Breaks(rule = "1.3", check = "confusableNamesAreIndependent", observed = "\"A\" was busy")
    static final class FoldsCase extends ReferenceStore {
        @Override
        String queueKey(String name) {
            return super.queueKey(name.toLowerCase(Locale.ROOT));
        }
    }

    @Breaks(rule = "1.3", check = "confusableNamesAreIndependent", observed = "\"a \" was busy")
    static final class TrimsNames extends ReferenceStore {
        @Override
        String queueKey(String name) {
            return super.queueKey(name.stripTrailing());
        }
    }

    @Breaks(rule = "1.3", check = "confusableNamesAreIndependent", observed = "xb\" was busy")
    static final class TruncatesNames extends ReferenceStore {
        @Override
        String queueKey(String name) {
            return super.queueKey(name.substring(0, Math.min(name.length(), 255)));
        }
    }

    @Breaks(rule = "1.3", check = "namespacesAreIndependent", observed = "only in another namespace")
    static final class JoinsNamespaceWithColon extends ReferenceStore {
        @Override
        String queueKey(String name) {
            return context.namespace() + ":" + name;
        }
    }

    @Breaks(rule = "2.3", check = "holdIsNotReentrant", observed = "twice to one thread")
    static final class IdentifiesClaimsByClient extends ReferenceStore {
        @Override
        Optional<Entry> findEntry(List<Entry> queue, String id) {
            return queue.stream()
                    .filter(entry -> entry.id.startsWith(context.clientId()))
                    .findFirst();
        }
    }

    @Breaks(rule = "3.3", check = "busyLockIsReportedAsBusy", observed = "LockUnavailableException")
    static final class ThrowsWhenBusy extends ReferenceStore {
        @Override
        public ClaimStatus claim(Claim claim) {
            ClaimStatus status = super.claim(claim);
            if (status.state() == ClaimStatus.State.BUSY) {
                throw StoreException.transientFailure("Duplicate key", null);
            }
            return status;
        }
    }

    @Breaks(rule = "3.5", check = "interruptLeavesNoClaim", observed = "still queued")
    static final class LeavesWaiterQueued extends ReferenceStore {
        @Override
        public boolean release(String name, String claimId) {
            return updateQueue(name, queue -> queue.removeIf(entry -> entry.holds() && entry.id.equals(claimId)));
        }
    }

    @Breaks(rule = "3.5", check = "timeoutLeavesNoClaim", observed = "still queued")
    static final class QueuesEveryTry extends ReferenceStore {
        @Override
        public ClaimStatus claim(Claim claim) {
            ClaimStatus status = super.claim(claim);
            if (status.state() == ClaimStatus.State.BUSY) {
                updateQueue(claim.name(), queue -> enqueue(queue, newEntry(claim)));
            }
            return status;
        }
    }

    @Breaks(rule = "3.6", check = "waiterPollsWithoutPushes", observed = "still waiting")
    static final class GrantsByPushOnly extends ReferenceStore {
        private final Set<String> queued = ConcurrentHashMap.newKeySet();

        @Override
        ClaimStatus toResponse(Entry entry, Duration validFor) {
            if (!entry.holds()) {
                queued.add(entry.id);
            } else if (queued.contains(entry.id)) {
                context.granted(entry.id, entry.token);
                return ClaimStatus.waiting(validFor);
            }
            return super.toResponse(entry, validFor);
        }
    }

    @Breaks(rule = "3.7", check = "reacquisitionDoesNotBarge", observed = "The last holder was granted")
    static final class AllowsBarging extends ReferenceStore {
        private final Set<String> grantedIds = ConcurrentHashMap.newKeySet();

        @Override
        ClaimStatus toResponse(Entry entry, Duration validFor) {
            if (entry.holds()) {
                grantedIds.add(entry.id);
                return super.toResponse(entry, validFor);
            }
            return ClaimStatus.waiting(validFor);
        }

        @Override
        public ClaimStatus claim(Claim claim) {
            // A client that has held the lock before takes it back from a waiter that has yet to wake up.
            return updateQueue(claim.name(), queue -> {
                Entry entry = newEntry(claim);
                queue.add(grantedIds.isEmpty() ? queue.size() : 0, entry);
                grantEligible(queue);
                return extend(entry);
            });
        }
    }

    @Breaks(rule = "4.1", check = "fairLockIsGrantedInFifoOrder", observed = "out of order")
    static final class ServesLastComeFirst extends ReferenceStore {
        @Override
        Entry enqueue(List<Entry> queue, Entry entry) {
            queue.add((int) queue.stream().filter(Entry::holds).count(), entry);
            return entry;
        }
    }

    @Breaks(rule = "4.2", check = "cancelledWaiterPreservesOrder", observed = "when another waiter cancelled")
    static final class WatchesOnlyTheClaimAhead extends ReferenceStore {
        @Override
        public boolean release(String name, String claimId) {
            return updateQueue(name, queue -> {
                int index = queue.stream().map(entry -> entry.id).toList().indexOf(claimId);
                if (index >= 0 && index + 1 < queue.size()) {
                    grantEntry(queue.get(index + 1));
                }
                return queue.removeIf(entry -> entry.id.equals(claimId));
            });
        }
    }

    @Breaks(rule = "5.1", check = "adjacentReadersAreGrantedTogether", observed = "second reader was still waiting")
    static final class AdmitsOneReaderAtATime extends ReferenceStore {
        @Override
        boolean isGrantable(Entry entry, List<Entry> ahead) {
            return ahead.isEmpty();
        }
    }

    @Breaks(rule = "5.2", check = "waitingWriterBlocksNewReaders", observed = "to a new reader while a writer waited")
    static final class LetsReadersPassWriters extends ReferenceStore {
        @Override
        boolean isGrantable(Entry entry, List<Entry> ahead) {
            return super.isGrantable(
                    entry,
                    entry.mode == LockMode.SHARED
                            ? ahead.stream().filter(Entry::holds).toList()
                            : ahead);
        }
    }

    @Breaks(rule = "5.3", check = "downgradeIsAtomic", observed = "during or after a downgrade")
    static final class DowngradesInTwoSteps extends ReferenceStore {
        @Override
        public void downgrade(Claim claim) {
            release(claim.name(), claim.id());
            claim(Claim.of(claim.id(), claim.name(), LockMode.SHARED, claim.lease(), claim.clientName()));
        }
    }

    @Breaks(rule = "5.3", check = "downgradeGrantsQueuedReaders", observed = "first reader was still waiting")
    static final class IgnoresDowngrade extends ReferenceStore {
        @Override
        public void downgrade(Claim claim) {}
    }

    @Breaks(rule = "5.3", check = "downgradedClaimStaysShared", observed = "after a downgraded claim was renewed")
    static final class RestoresModeOnRenewal extends ReferenceStore {
        @Override
        ClaimStatus renewOne(Claim claim) {
            updateQueue(claim.name(), queue -> findEntry(queue, claim.id()).map(entry -> entry.mode = claim.mode()));
            return super.renewOne(claim);
        }
    }

    @Breaks(rule = "7.1", check = "duplicateClaimIsIdempotent", observed = "duplicate of the held claim")
    static final class AddsDuplicates extends ReferenceStore {
        @Override
        public ClaimStatus claim(Claim claim) {
            return updateQueue(claim.name(), queue -> {
                Entry entry = enqueue(queue, newEntry(claim));
                grantEligible(queue);
                return extend(entry);
            });
        }
    }

    @Breaks(rule = "4.1", check = "fairLockIsGrantedInFifoOrder", observed = "out of order")
    static final class SortsSequenceNumbersAsText extends ReferenceStore {
        @Override
        Entry enqueue(List<Entry> queue, Entry entry) {
            entry.sortKey =
                    queue.stream().mapToLong(other -> other.sortKey).max().orElse(0) + 1;
            queue.add(entry);
            queue.sort(Comparator.comparing((Entry each) -> !each.holds())
                    .thenComparing(each -> Long.toString(each.sortKey)));
            return entry;
        }
    }
}
