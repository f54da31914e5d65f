package dev.holdfast.tck.internal.fault;

import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreFactory;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Decorates the backend's store, and passes each call of the engine through a {@link FaultInjector} and a {@link CallRecorder}. */
public final class FaultyStore implements LockStore {
    private static final int MAX_CALLS_BEFORE_BATCHING = 32;

    private record OpenStore(LockStore delegate, StoreContext context) {}

    private final FaultInjector faults = new FaultInjector();
    private final CallRecorder calls = new CallRecorder();
    private final AtomicInteger lastClaimNumber = new AtomicInteger();
    private volatile @Nullable OpenStore opened;
    private volatile UnaryOperator<String> partitioner = name -> delegate().partition(name);
    private volatile boolean batchesEagerly;

    public LockStore open(StoreContext context, StoreFactory factory) {
        opened = new OpenStore(factory.open(new PushDroppingContext(context, faults::isDroppingPushes)), context);
        return this;
    }

    /** Returns the backend's store, for calls that bypass the engine and the faults. */
    public LockStore delegate() {
        return Objects.requireNonNull(opened).delegate();
    }

    public StoreContext context() {
        return Objects.requireNonNull(opened).context();
    }

    public FaultInjector faults() {
        return faults;
    }

    public CallRecorder calls() {
        return calls;
    }

    /** Returns an exclusive claim of this client that the engine does not know, and so will not renew. */
    public Claim newClaim(String name) {
        return newClaim(name, LockMode.EXCLUSIVE);
    }

    public Claim newClaim(String name, LockMode mode) {
        return newClaim(name, mode, context().lease());
    }

    public Claim newClaim(String name, Duration lease) {
        return newClaim(name, LockMode.EXCLUSIVE, lease);
    }

    private Claim newClaim(String name, LockMode mode, Duration lease) {
        return Claim.of(context().clientId() + "-tck" + lastClaimNumber.incrementAndGet(), name, mode, lease, "tck");
    }

    public boolean supportsBatches() {
        return delegate().callsBeforeBatching() <= MAX_CALLS_BEFORE_BATCHING;
    }

    /** Makes the engine batch as soon as one call is in flight, if the store supports it. Call this before {@link #open}. */
    public void batchEagerly() {
        batchesEagerly = true;
    }

    /** Reports a single partition to the engine, for a check of a per-partition bound. */
    public void mergePartitions() {
        partitioner = _ -> "";
    }

    /** Reports {@code names} as a separate partition, whose calls hang. */
    public void hangPartition(Predicate<String> names) {
        partitioner =
                name -> names.test(name) ? "a partition that hangs" : delegate().partition(name);
        faults.hangNames(names);
    }

    @Override
    public ClaimStatus claim(Claim claim) {
        calls.recordRequest(claim);
        return calls.recordResponse(
                execute(Call.CLAIM, List.of(claim.name()), () -> delegate().claim(claim)));
    }

    @Override
    public List<ClaimStatus> claimAll(List<Claim> batch) {
        batch.forEach(calls::recordRequest);
        List<ClaimStatus> statuses =
                execute(Call.CLAIM_ALL, getNames(batch), () -> delegate().claimAll(batch));
        statuses.forEach(calls::recordResponse);
        return statuses;
    }

    @Override
    public List<ClaimStatus> renew(List<Claim> batch) {
        List<ClaimStatus> statuses =
                execute(Call.RENEW, getNames(batch), () -> delegate().renew(batch));
        boolean succeeded =
                statuses.stream().allMatch(status -> status.failure().isEmpty());
        (succeeded ? calls.renewals : calls.failures).incrementAndGet();
        return statuses;
    }

    @Override
    public boolean release(String name, String claimId) {
        calls.sentReleases.incrementAndGet();
        boolean found = execute(Call.RELEASE, List.of(name), () -> delegate().release(name, claimId));
        calls.completedReleases.incrementAndGet();
        return found;
    }

    @Override
    public List<ReleaseStatus> releaseAll(List<Claim> batch) {
        calls.sentReleases.addAndGet(batch.size());
        List<ReleaseStatus> statuses =
                execute(Call.RELEASE_ALL, getNames(batch), () -> delegate().releaseAll(batch));
        statuses.forEach(
                status -> (status.failure().isEmpty() ? calls.completedReleases : calls.failures).incrementAndGet());
        return statuses;
    }

    @Override
    public int callsBeforeBatching() {
        return batchesEagerly && supportsBatches() ? 1 : delegate().callsBeforeBatching();
    }

    @Override
    public void downgrade(Claim claim) {
        execute(Call.OTHER, List.of(claim.name()), () -> {
            delegate().downgrade(claim);
            return claim;
        });
    }

    @Override
    public LockInfo inspect(String name) {
        return execute(Call.INSPECT, List.of(name), () -> delegate().inspect(name));
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return execute(Call.OTHER, List.of(), () -> delegate().list(prefix, limit));
    }

    @Override
    public Optional<Marks> marks() {
        return delegate().marks().map(marks -> new Marks() {
            @Override
            public Mark read(String key) {
                return execute(Call.READ_MARK, List.of(), () -> marks.read(key));
            }

            @Override
            public Mark raise(String key, long value, Duration keep) {
                return execute(Call.RAISE_MARK, List.of(), () -> marks.raise(key, value, keep));
            }
        });
    }

    @Override
    public boolean keepsTimeout() {
        return delegate().keepsTimeout();
    }

    @Override
    public String partition(String name) {
        return partitioner.apply(name);
    }

    @Override
    public String server() {
        return delegate().server();
    }

    @Override
    public List<String> warnings() {
        return delegate().warnings();
    }

    @Override
    public void close() {
        delegate().close();
    }

    @Override
    public String toString() {
        return opened == null ? "a store that is not open" : delegate().toString();
    }

    private <T> T execute(Call call, List<String> names, Supplier<T> operation) {
        // Hangs as the backend would: until its timeout if it enforces one, and otherwise until the outage ends.
        long maxHangNanos = keepsTimeout() ? context().timeout().toNanos() : Long.MAX_VALUE;
        try {
            return faults.execute(call, names, maxHangNanos, operation);
        } catch (RuntimeException e) {
            calls.failures.incrementAndGet();
            throw e;
        }
    }

    private static List<String> getNames(List<Claim> batch) {
        return batch.stream().map(Claim::name).toList();
    }
}
