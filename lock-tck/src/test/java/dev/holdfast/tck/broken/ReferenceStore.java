package dev.holdfast.tck.broken;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.broken.StoreState.Entry;
import dev.holdfast.tck.broken.StoreState.StoredMark;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** A correct store, written as small overridable steps so that a subclass can break one. Times are in milliseconds. */
public class ReferenceStore implements LockStore, Marks {
    // Set once, by TestStores.
    StoreState state;
    StoreContext context;

    @Override
    public ClaimStatus claim(Claim claim) {
        return updateQueue(claim.name(), queue -> {
            Entry entry = findEntry(queue, claim.id()).orElseGet(() -> enqueue(queue, newEntry(claim)));
            grantEligible(queue);
            if (!entry.holds() && !claim.mayWait()) {
                queue.remove(entry);
                return ClaimStatus.busy();
            }
            return extend(entry);
        });
    }

    @Override
    public List<ClaimStatus> renew(List<Claim> claims) {
        return claims.stream().map(this::renewOne).toList();
    }

    ClaimStatus renewOne(Claim claim) {
        return updateQueue(
                claim.name(),
                queue -> findEntry(queue, claim.id()).map(this::extend).orElse(ClaimStatus.gone()));
    }

    @Override
    public boolean release(String name, String claimId) {
        return updateQueue(name, queue -> queue.removeIf(entry -> entry.id.equals(claimId)));
    }

    @Override
    public void downgrade(Claim claim) {
        updateQueue(claim.name(), queue -> findEntry(queue, claim.id()).map(entry -> entry.mode = LockMode.SHARED));
    }

    @Override
    public LockInfo inspect(String name) {
        return updateQueue(name, queue -> LockInfo.of(name, toClaimInfos(queue, true), toClaimInfos(queue, false)));
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        List<String> names = atomically(() -> state.queues.values().stream()
                .flatMap(List::stream)
                .filter(entry -> entry.namespace.equals(context.namespace()) && matches(entry.name, prefix))
                .map(entry -> entry.name)
                .distinct()
                .toList());
        return names.stream()
                .map(this::inspect)
                .filter(lock -> !lock.holders().isEmpty())
                .limit(limit)
                .toList();
    }

    @Override
    public Optional<Marks> marks() {
        return Optional.of(this);
    }

    @Override
    public Mark read(String key) {
        return atomically(() -> toResponse(getLiveMark(key)));
    }

    @Override
    public Mark raise(String key, long value, Duration keep) {
        return atomically(() -> {
            StoredMark before = getLiveMark(key);
            state.marks.put(markKey(key), merge(before, new StoredMark(value, markTimeMillis() + keep.toMillis())));
            return toResponse(before);
        });
    }

    @Override
    public boolean keepsTimeout() {
        return true;
    }

    @Override
    public void close() {}

    void connect(String url) {
        if (url.contains("password=")) {
            throw StoreException.permanentFailure("Wrong password", null);
        }
    }

    /** Simulates a server restart, which changes nothing if all state is durable. */
    void restart() {}

    /** Removes the expired claims of idle names. The caller holds the monitor of {@code state}. */
    void sweep() {
        for (String key : List.copyOf(state.queues.keySet())) {
            List<Entry> queue = state.queue(key);
            removeExpired(queue);
            if (queue.isEmpty()) {
                deleteQueue(key);
            }
        }
    }

    final <T> T updateQueue(String name, Function<List<Entry>, T> step) {
        return atomically(() -> {
            List<Entry> queue = state.queue(queueKey(name));
            removeExpired(queue);
            grantEligible(queue);
            T response = step.apply(queue);
            grantEligible(queue);
            if (queue.isEmpty()) {
                deleteQueue(queueKey(name));
            }
            return response;
        });
    }

    <T> T atomically(Supplier<T> step) {
        StoreState shared = state;
        synchronized (shared) {
            return step.get();
        }
    }

    long nowMillis() {
        return System.nanoTime() / 1_000_000;
    }

    String queueKey(String name) {
        return context.namespace() + "#" + context.namespace().length() + "#" + name;
    }

    boolean matches(String name, String prefix) {
        return name.startsWith(prefix);
    }

    Optional<Entry> findEntry(List<Entry> queue, String id) {
        return queue.stream().filter(entry -> entry.id.equals(id)).findFirst();
    }

    Entry newEntry(Claim claim) {
        Entry entry = new Entry();
        entry.id = claim.id();
        entry.name = claim.name();
        entry.namespace = context.namespace();
        entry.clientName = claim.clientName();
        entry.mode = claim.mode();
        entry.leaseMillis = claim.lease().toMillis();
        entry.sinceMillis = nowMillis();
        entry.expiryMillis = nowMillis() + entry.leaseMillis;
        return entry;
    }

    Entry enqueue(List<Entry> queue, Entry entry) {
        queue.add(entry);
        return entry;
    }

    ClaimStatus extend(Entry entry) {
        entry.expiryMillis = nowMillis() + entry.leaseMillis;
        return toResponse(entry, Duration.ofMillis(entry.leaseMillis));
    }

    ClaimStatus toResponse(Entry entry, Duration validFor) {
        return entry.holds()
                ? ClaimStatus.held(entry.token, validFor)
                : ClaimStatus.waiting(validFor, Duration.ofMillis(50));
    }

    void removeExpired(List<Entry> queue) {
        queue.removeIf(entry -> entry.expiryMillis <= nowMillis());
    }

    final void grantEligible(List<Entry> queue) {
        for (int index = 0; index < queue.size(); index++) {
            Entry entry = queue.get(index);
            if (!entry.holds() && isGrantable(entry, queue.subList(0, index))) {
                grantEntry(entry);
            }
        }
    }

    boolean isGrantable(Entry entry, List<Entry> ahead) {
        return ahead.stream().allMatch(other -> other.mode == LockMode.SHARED && entry.mode == LockMode.SHARED);
    }

    void grantEntry(Entry entry) {
        entry.token = ++state.lastToken;
        entry.sinceMillis = nowMillis();
    }

    long getAgeMillis(Entry entry) {
        return nowMillis() - entry.sinceMillis;
    }

    void deleteQueue(String key) {
        state.queues.remove(key);
    }

    String markKey(String key) {
        return queueKey(key);
    }

    long markTimeMillis() {
        return state.epochMillis + nowMillis();
    }

    StoredMark getLiveMark(String key) {
        StoredMark mark = state.marks.getOrDefault(markKey(key), StoredMark.NONE);
        return mark.expiryMillis() > markTimeMillis() ? mark : StoredMark.NONE;
    }

    StoredMark merge(StoredMark old, StoredMark requested) {
        return new StoredMark(
                Math.max(old.value(), requested.value()), Math.max(old.expiryMillis(), requested.expiryMillis()));
    }

    Mark toResponse(StoredMark mark) {
        return Mark.of(mark.value(), Instant.ofEpochMilli(markTimeMillis()));
    }

    private List<ClaimInfo> toClaimInfos(List<Entry> queue, boolean holders) {
        return queue.stream()
                .filter(entry -> entry.holds() == holders)
                .map(entry ->
                        ClaimInfo.of(entry.id, entry.clientName, entry.mode, Duration.ofMillis(getAgeMillis(entry))))
                .toList();
    }
}
