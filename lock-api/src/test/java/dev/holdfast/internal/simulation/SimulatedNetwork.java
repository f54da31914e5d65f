package dev.holdfast.internal.simulation;

import static dev.holdfast.internal.simulation.Simulation.MICROSECOND;
import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockInfo;
import dev.holdfast.internal.memory.MemoryServer;
import dev.holdfast.internal.memory.MemoryStore;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ForwardingStoreContext;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** One client's simulated connection to a memory store. It delays, drops, duplicates and reorders calls and pushes. */
public final class SimulatedNetwork implements LockStore, Marks {

    public enum Fault {
        NONE,
        /** Fails at once, with no effect. */
        REFUSED,
        /** Fails at once, and says that it had no effect. */
        NOT_SENT,
        /** Fails at once and for good. */
        DENIED,
        /** Times out, with no effect. */
        REQUEST_LOST,
        /** Takes effect, and times out. */
        RESPONSE_LOST,
        /** Takes effect, and fails at once. */
        RESET,
        /** Times out, and takes effect later. */
        LATE,
        /** Takes effect twice. */
        DUPLICATED,
        /** Responds just within the timeout. */
        SLOW
    }

    static final long MAX_ARRIVAL_DELAY_NANOS = 500 * MILLISECOND;

    /** Each call's operation, in order. */
    public final List<String> calls = new ArrayList<>();

    public final List<Integer> renewalBatchSizes = new ArrayList<>();
    public final Set<String> claimIds = new HashSet<>();
    /** Reaches the store with no delay or fault. */
    public final MemoryStore directStore;

    public Function<String, Fault> faults = operation -> Fault.NONE;
    /** A call that mentions one of these names hangs. */
    public Predicate<String> hangingNames = name -> false;
    /** The chance that one claim of a batch fails alone, before or after it has taken effect. */
    double partialFailureRate;

    /** The store keeps no claim for longer, as when its session is shorter than the lease. */
    Duration maxLease = Duration.ofDays(1);

    public long latencyNanos = 300 * MICROSECOND;
    /** Whether a call reaches the store halfway through, and not at a random moment. */
    public boolean hasSymmetricLatency;

    public int maxInFlightCount;
    public int maxBatchSize;
    public double pushLossRate;
    long maxPushDelayNanos = 200 * MICROSECOND;
    public int failureCount;
    int responseCount;

    private final Simulation simulation;
    private final long timeoutNanos;
    private final int callsBeforeBatching;
    private int inFlightCount;

    SimulatedNetwork(Simulation simulation, MemoryServer server, StoreContext context, int callsBeforeBatching) {
        this.simulation = simulation;
        this.callsBeforeBatching = callsBeforeBatching;
        timeoutNanos = context.timeout().toNanos();
        directStore = new MemoryStore(server, new LossyPushContext(context));
    }

    /** Makes the next call of this operation, and no other, suffer the fault. */
    public void injectOnce(String operation, Fault fault) {
        AtomicBoolean isInjected = new AtomicBoolean();
        faults = calledOperation ->
                calledOperation.equals(operation) && !isInjected.getAndSet(true) ? fault : Fault.NONE;
    }

    public void injectAlways(Fault fault) {
        faults = operation -> fault;
    }

    private <T> T call(String operation, List<String> names, Supplier<T> effect) {
        maxInFlightCount = Math.max(maxInFlightCount, ++inFlightCount);
        try {
            return callWithFault(
                    names.stream().anyMatch(hangingNames) ? Fault.REQUEST_LOST : faults.apply(operation),
                    operation,
                    effect);
        } finally {
            inFlightCount--;
        }
    }

    private <T> T callWithFault(Fault fault, String operation, Supplier<T> effect) {
        assertThat(Thread.currentThread().isInterrupted()).isFalse();
        calls.add(operation);
        long durationNanos = switch (fault) {
            case REQUEST_LOST, RESPONSE_LOST, LATE -> timeoutNanos;
            case SLOW -> timeoutNanos * 9 / 10;
            default -> 50 * MICROSECOND + latencyNanos / 2 + simulation.nextNanosUpTo(latencyNanos / 2);
        };
        long requestLatencyNanos = hasSymmetricLatency ? durationNanos / 2 : simulation.nextNanosUpTo(durationNanos);
        simulation.sleep(requestLatencyNanos);
        T response = switch (fault) {
            case REFUSED, NOT_SENT, DENIED, REQUEST_LOST, LATE -> null;
            default -> effect.get();
        };
        simulation.sleep(durationNanos - requestLatencyNanos);
        return switch (fault) {
            case NONE, SLOW, DUPLICATED -> {
                responseCount++;
                // A second try might take a lock that the first found busy, and no store can undo that.
                if (fault == Fault.DUPLICATED && !ClaimStatus.busy().equals(response)) {
                    var _ = effect.get();
                }
                yield response;
            }
            case DENIED -> throw StoreException.permanentFailure("Denied", null);
            case NOT_SENT -> {
                failureCount++;
                throw StoreException.notSent(fault.name(), null);
            }
            default -> {
                if (fault == Fault.LATE) {
                    simulation.scheduleAt(
                            simulation.nanoTime() + simulation.nextNanosUpTo(MAX_ARRIVAL_DELAY_NANOS), () -> {
                                var _ = effect.get();
                            });
                }
                failureCount++;
                throw StoreException.transientFailure(fault.name(), null);
            }
        };
    }

    @Override
    public ClaimStatus claim(Claim claim) {
        requireNewId(claim);
        return call("claim", List.of(claim.name()), () -> applyClaim(claim));
    }

    @Override
    public List<ClaimStatus> claimAll(List<Claim> claims) {
        claims.forEach(this::requireNewId);
        return callBatch("claim", claims, this::applyClaim, ClaimStatus::failed);
    }

    private ClaimStatus applyClaim(Claim claim) {
        if (claim.lease().compareTo(maxLease) <= 0) {
            return directStore.claim(claim);
        }
        Claim shorter = Claim.of(claim.id(), claim.name(), claim.mode(), maxLease, claim.clientName());
        return directStore.claim(claim.mayWait() ? shorter : shorter.withoutWaiting());
    }

    @Override
    public List<ReleaseStatus> releaseAll(List<Claim> claims) {
        return callBatch(
                "release",
                claims,
                claim -> ReleaseStatus.of(directStore.release(claim.name(), claim.id())),
                ReleaseStatus::failed);
    }

    /** A duplicate of a batch would make the tries in it again, so it takes effect once. */
    private <A> List<A> callBatch(
            String operation, List<Claim> claims, Function<Claim, A> effect, Function<StoreException, A> failed) {
        maxBatchSize = Math.max(maxBatchSize, claims.size());
        List<A> results = new ArrayList<>();
        return call(operation, getNames(claims), () -> {
            for (Claim claim : claims.subList(results.size(), claims.size())) {
                boolean fails = simulation.nextBoolean(partialFailureRate);
                A result = !fails || simulation.nextBoolean(0.5) ? effect.apply(claim) : null;
                results.add(fails ? failed.apply(StoreException.transientFailure("Failed alone", null)) : result);
            }
            return results;
        });
    }

    private List<String> getNames(List<Claim> claims) {
        List<String> names = claims.stream().map(Claim::name).toList();
        if (names.stream().map(this::partition).distinct().count() > 1) {
            simulation.spawn(
                    () -> assertThat(names).as("a batch across partitions").isNull());
        }
        return names;
    }

    /** What comes before a slash. */
    @Override
    public String partition(String name) {
        return name.substring(0, name.indexOf('/') + 1);
    }

    @Override
    public int callsBeforeBatching() {
        return callsBeforeBatching;
    }

    private void requireNewId(Claim claim) {
        if (!claimIds.add(claim.id())) {
            simulation.spawn(
                    () -> assertThat(claim.id()).as("an id that is sent twice").isNull());
        }
    }

    @Override
    public List<ClaimStatus> renew(List<Claim> claims) {
        renewalBatchSizes.add(claims.size());
        return call("renew", getNames(claims), () -> directStore.renew(claims));
    }

    @Override
    public boolean release(String name, String claimId) {
        return call("release", List.of(name), () -> directStore.release(name, claimId));
    }

    @Override
    public void downgrade(Claim claim) {
        call("downgrade", List.of(claim.name()), () -> {
            directStore.downgrade(claim);
            return claim;
        });
    }

    @Override
    public LockInfo inspect(String name) {
        return call("inspect", List.of(name), () -> directStore.inspect(name));
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return call("list", List.of(), () -> directStore.list(prefix, limit));
    }

    @Override
    public Optional<Marks> marks() {
        return Optional.of(this);
    }

    @Override
    public Mark read(String key) {
        return call("read", List.of(), () -> directStore.read(key));
    }

    @Override
    public Mark raise(String key, long value, Duration keep) {
        return call("raise", List.of(), () -> directStore.raise(key, value, keep));
    }

    @Override
    public boolean keepsTimeout() {
        return true;
    }

    @Override
    public void close() {}

    private final class LossyPushContext extends ForwardingStoreContext {
        private final StoreContext engine;

        LossyPushContext(StoreContext engine) {
            super(engine);
            this.engine = engine;
        }

        @Override
        public void granted(String claimId, long token) {
            if (!simulation.nextBoolean(pushLossRate)) {
                do {
                    Runnable push = simulation.nextBoolean(pushLossRate)
                            ? () -> engine.renewNow(claimId)
                            : () -> engine.granted(claimId, token);
                    simulation.scheduleAt(simulation.nanoTime() + simulation.nextNanosUpTo(maxPushDelayNanos), push);
                } while (simulation.nextBoolean(pushLossRate));
            }
        }
    }
}
