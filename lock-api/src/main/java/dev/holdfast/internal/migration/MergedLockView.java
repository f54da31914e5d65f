package dev.holdfast.internal.migration;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Merges the results of {@code inspect} and {@code list} from the two stores of a {@link DualWriteStore}.
 *
 * @param isGranted true for the id of a claim that this client was granted, which is lost if either store lacks it
 */
record MergedLockView(BatchingDelegate oldStore, BatchingDelegate newStore, Predicate<String> isGranted) {

    LockInfo inspect(String name) {
        return merge(inspect(oldStore, name), inspect(newStore, name));
    }

    List<LockInfo> list(String prefix, int limit) {
        Map<String, LockInfo> oldLocks = list(oldStore, prefix, limit);
        Map<String, LockInfo> newLocks = list(newStore, prefix, limit);
        return Stream.concat(newLocks.keySet().stream(), oldLocks.keySet().stream())
                .distinct()
                .limit(limit)
                .map(name ->
                        merge(findLock(oldStore, oldLocks, name, limit), findLock(newStore, newLocks, name, limit)))
                .toList();
    }

    private static Map<String, LockInfo> list(BatchingDelegate delegate, String prefix, int limit) {
        return delegate.call(() -> delegate.store().list(prefix, limit)).stream()
                .collect(Collectors.toMap(LockInfo::name, Function.identity(), (first, _) -> first));
    }

    private static LockInfo findLock(
            BatchingDelegate delegate, Map<String, LockInfo> listedLocks, String name, int limit) {
        LockInfo lock = listedLocks.get(name);
        if (lock != null) {
            return lock;
        }
        return listedLocks.size() < limit ? LockInfo.of(name, List.of(), List.of()) : inspect(delegate, name);
    }

    private static LockInfo inspect(BatchingDelegate delegate, String name) {
        return delegate.call(() -> delegate.store().inspect(name));
    }

    /**
     * A claim that holds in the old store and waits in the new one is a waiter. Otherwise a holder in either store is a
     * holder.
     */
    private LockInfo merge(LockInfo oldLock, LockInfo newLock) {
        Map<String, ClaimInfo> holders = new LinkedHashMap<>();
        Map<String, ClaimInfo> waiters = new LinkedHashMap<>();
        newLock.holders().forEach(claim -> holders.put(claim.id(), claim));
        newLock.waiters().forEach(claim -> waiters.put(claim.id(), claim));
        oldLock.holders().stream()
                .filter(claim -> !waiters.containsKey(claim.id()))
                .forEach(claim -> holders.putIfAbsent(claim.id(), claim));
        oldLock.waiters().stream()
                .filter(claim -> !holders.containsKey(claim.id()))
                .forEach(claim -> waiters.putIfAbsent(claim.id(), claim));
        holders.keySet().removeIf(id -> isGranted.test(id) && !(isHolder(oldLock, id) && isHolder(newLock, id)));
        return LockInfo.of(newLock.name(), List.copyOf(holders.values()), List.copyOf(waiters.values()));
    }

    private static boolean isHolder(LockInfo lock, String claimId) {
        return lock.holders().stream().anyMatch(claim -> claim.id().equals(claimId));
    }
}
