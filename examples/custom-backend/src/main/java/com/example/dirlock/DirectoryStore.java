package com.example.dirlock;

import com.example.dirlock.NamespaceState.Entry;
import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The store's operations, each one atomic change to the namespace's {@link NamespaceState}. */
final class DirectoryStore implements LockStore {
    /** This store cannot push a grant, so the engine polls for it. */
    private static final Duration POLL_INTERVAL = Duration.ofMillis(25);

    private final SharedFile file;
    private final StoreContext context;

    DirectoryStore(SharedFile file, StoreContext context) {
        this.file = file;
        this.context = context;
    }

    @Override
    public ClaimStatus claim(Claim claim) {
        return updateState(state -> {
            Entry entry = state.findEntry(claim.name(), claim.id()).orElseGet(() -> state.addEntry(claim));
            state.grantEligibleClaims();
            if (!entry.isHeld() && !claim.mayWait()) {
                state.entries.remove(entry);
                return ClaimStatus.busy();
            }
            return extendLease(entry, claim, state);
        });
    }

    @Override
    public List<ClaimStatus> renew(List<Claim> claims) {
        return updateState(state -> claims.stream()
                .map(claim -> state.findEntry(claim.name(), claim.id())
                        .map(entry -> extendLease(entry, claim, state))
                        .orElse(ClaimStatus.gone()))
                .toList());
    }

    @Override
    public boolean release(String name, String claimId) {
        return file.exists() && updateState(state -> state.entries.removeIf(entry -> entry.matches(name, claimId)));
    }

    @Override
    public void downgrade(Claim claim) {
        updateState(state -> state.findEntry(claim.name(), claim.id()).map(entry -> entry.mode = LockMode.SHARED));
    }

    @Override
    public LockInfo inspect(String name) {
        return readState(state -> describeLock(name, state));
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return readState(state -> state.entries.stream()
                .map(entry -> entry.name)
                .filter(name -> name.startsWith(prefix))
                .distinct()
                .limit(limit)
                .map(name -> describeLock(name, state))
                .toList());
    }

    @Override
    public String server() {
        return "Directory " + file;
    }

    @Override
    public void close() {
        // No resource stays open between calls.
    }

    private <T> T updateState(Function<NamespaceState, T> operation) {
        try {
            return file.update(context.deadline(), withExpiryAndGrants(operation));
        } catch (IOException e) {
            throw StoreException.transientFailure("Cannot update " + file + ": " + e, e);
        }
    }

    private <T> T readState(Function<NamespaceState, T> operation) {
        try {
            return file.read(context.deadline(), withExpiryAndGrants(operation));
        } catch (IOException e) {
            throw StoreException.transientFailure("Cannot read " + file + ": " + e, e);
        }
    }

    /**
     * Wraps {@code operation}: removes expired claims, and grants eligible ones before and after it. It removes the
     * expired claims of every name, so that abandoned names need no separate cleanup.
     */
    private static <T> SharedFile.Update<T> withExpiryAndGrants(Function<NamespaceState, T> operation) {
        return (content, nowMillis) -> {
            NamespaceState state = NamespaceState.deserialize(content, nowMillis);
            state.entries.removeIf(entry -> entry.expiryMillis <= nowMillis);
            state.grantEligibleClaims();
            T result = operation.apply(state);
            state.grantEligibleClaims();
            return new SharedFile.Change<>(state.serialize(), result);
        };
    }

    private static ClaimStatus extendLease(Entry entry, Claim claim, NamespaceState state) {
        entry.expiryMillis = state.nowMillis + claim.lease().toMillis();
        return entry.isHeld()
                ? ClaimStatus.held(entry.token, claim.lease())
                : ClaimStatus.waiting(claim.lease(), POLL_INTERVAL);
    }

    private static LockInfo describeLock(String name, NamespaceState state) {
        List<ClaimInfo> holders = new ArrayList<>();
        List<ClaimInfo> waiters = new ArrayList<>();
        for (Entry entry : state.entries) {
            if (entry.name.equals(name)) {
                Duration age = Duration.ofMillis(Math.max(0, state.nowMillis - entry.stateChangeMillis));
                (entry.isHeld() ? holders : waiters).add(ClaimInfo.of(entry.id, entry.client, entry.mode, age));
            }
        }
        return LockInfo.of(name, holders, waiters);
    }
}
