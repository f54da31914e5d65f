package dev.holdfast.redis.common;

import static dev.holdfast.spi.SharedLogger.LOGGER;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.holdfast.LockInfo;
import dev.holdfast.redis.common.Transport.Reply;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Implements each store operation as one Lua script on a lock's queue. A backend supplies the {@link QueueScripts}, the
 * {@link KeyLayout} and a {@link Transport} for its client library.
 *
 * <p>A claim is sent at most once. Only idempotent calls are retried, once, within the same deadline.
 *
 * <p>If the transport requires replica acknowledgements, no claim is reported as held without them, and a grant that
 * was never acknowledged is withdrawn.
 *
 * <p>A failure is reported as not sent only if no earlier step of the operation can have taken effect.
 */
public abstract class QueueStore implements LockStore {

    private final StoreContext context;
    private final Transport transport;
    private final KeyLayout layout;
    private final QueueScripts scripts;
    private final Keyspace keyspace;
    private final Marks marks;
    private final ReplicatedGrants grants = new ReplicatedGrants();

    protected QueueStore(StoreContext context, Transport transport, KeyLayout layout, QueueScripts scripts) {
        this.context = context;
        this.transport = transport;
        this.layout = layout;
        this.scripts = scripts;
        keyspace = new Keyspace(transport, layout.getFormat(), context.adminOnly());
        marks = new RedisMarks(transport, keyspace, layout.getFormat().root(), context::deadline);
    }

    /** Converts a non-zero {@code result} of {@link QueueScripts} to a status, with {@link QueueProtocol#toStatus}. */
    protected abstract ClaimStatus toStatus(Claim claim, Object result);

    /** Returns the arguments that precede those of the operation in every script call. */
    protected List<String> getLeadingArguments() {
        return List.of();
    }

    /** Returns the deadline of an operation that starts now. */
    protected Deadline newDeadline() {
        return context.deadline();
    }

    /** Returns how long a status of {@code claim} stays valid. */
    protected Duration getValidity(Claim claim) {
        return claim.lease();
    }

    /** Returns a warning for each setting of {@code primary} that is unsafe for locks. */
    protected List<String> getWarnings(InfoReply primary) {
        return primary.getWarnings(transport.getRequiredReplicaAcks());
    }

    /** Throws if the layout version or the server version is unsupported. A backend calls this when it opens. */
    public final void verifyKeyspace(Deadline deadline) {
        keyspace.verify(deadline, context.timeout());
    }

    /**
     * Renews all claims, because grant messages may have been lost, and restores the layout version, which a restart or
     * a failover may have lost. It blocks, so it must not run on the subscription's reader thread.
     */
    public final void onReconnect() {
        context.renewAllNow();
        try {
            verifyKeyspace(newDeadline());
        } catch (StoreException e) {
            LOGGER.log(Level.DEBUG, "Could not check the layout after reconnecting", e);
        }
    }

    /** Handles a channel message: {@code <claim id> <token>} is a grant, and a bare id requests a renewal. */
    public final void onMessage(String message) {
        if (message.indexOf(' ') < 0) {
            context.renewNow(message);
        } else if (transport.requiresReplicaAcks()) {
            // WAIT covers only writes on the same connection, so renew claimId to get a replica acknowledgement.
            QueueProtocol.parseGrant(message, (claimId, token) -> context.renewNow(claimId));
        } else {
            QueueProtocol.parseGrant(message, context::granted);
        }
    }

    /**
     * Never retried, even on a dead connection: the first copy could arrive after the second has been released, and the
     * engine watches for a late arrival only if the claim failed.
     */
    @Override
    public final ClaimStatus claim(Claim claim) {
        keyspace.requireKnownLayout();
        Deadline deadline = newDeadline();
        return toClaimStatus(claim, transport.run(newClaimCall(claim), deadline), deadline);
    }

    @Override
    public final List<ClaimStatus> claimAll(List<Claim> claims) {
        keyspace.requireKnownLayout();
        Deadline deadline = newDeadline();
        return runPipelined(
                claims,
                this::newClaimCall,
                deadline,
                (claim, reply) -> toClaimStatus(claim, reply, deadline),
                ClaimStatus::failed);
    }

    /** Pipelines one script for each claim, so that each succeeds or fails independently. */
    private <T> List<T> runPipelined(
            List<Claim> claims,
            Function<Claim, ScriptCall> callFactory,
            Deadline deadline,
            BiFunction<Claim, Reply, T> onReply,
            Function<StoreException, T> onFailure) {
        List<Supplier<Reply>> replies =
                transport.runAll(claims.stream().map(callFactory).toList(), deadline.left(), deadline);
        List<T> results = new ArrayList<>(claims.size());
        for (int i = 0; i < claims.size(); i++) {
            try {
                results.add(onReply.apply(claims.get(i), replies.get(i).get()));
            } catch (StoreException e) {
                results.add(onFailure.apply(e));
            }
        }
        return results;
    }

    private ClaimStatus toClaimStatus(Claim claim, Reply reply, Deadline deadline) {
        if (QueueProtocol.parseResult(reply.value()) == 0) {
            return ClaimStatus.busy();
        }
        if (waitsForReplicas()) {
            grants.track(claim.id());
        }
        return requireReplicated(claim, reply.value(), reply, deadline);
    }

    /** Groups {@code claims} by slot even without Cluster, because one address may be a sharding proxy. */
    @Override
    public final List<ClaimStatus> renew(List<Claim> claims) {
        if (claims.isEmpty()) {
            return List.of();
        }
        Deadline deadline = newDeadline();
        List<List<Integer>> groups = List.copyOf(IntStream.range(0, claims.size())
                .boxed()
                .collect(groupingBy(index -> layout.getSlot(claims.get(index).name())))
                .values());
        List<ScriptCall> calls = groups.stream()
                .map(indexes -> newRenewCall(indexes.stream().map(claims::get).toList()))
                .toList();
        // A shard that hangs must not delay the other shards' replies until they have expired.
        Duration gracePeriod =
                Collections.min(claims.stream().map(this::getValidity).toList()).dividedBy(6);
        List<Supplier<Reply>> replies = transport.runAll(calls, gracePeriod, deadline);

        ClaimStatus[] statuses = new ClaimStatus[claims.size()];
        for (int group = 0; group < groups.size(); group++) {
            List<Integer> indexes = groups.get(group);
            for (int i = 0; i < indexes.size(); i++) {
                statuses[indexes.get(i)] = toRenewalStatus(claims.get(indexes.get(i)), replies.get(group), i, deadline);
            }
        }
        return Arrays.asList(statuses);
    }

    private ClaimStatus toRenewalStatus(Claim claim, Supplier<Reply> outcome, int index, Deadline deadline) {
        try {
            Reply reply = outcome.get();
            Object result = ((List<?>) reply.value()).get(index);
            if (QueueProtocol.parseResult(result) == 0) {
                grants.untrack(claim.id());
                return ClaimStatus.gone();
            }
            return requireReplicated(claim, result, reply, deadline);
        } catch (StoreException e) {
            return ClaimStatus.failed(e);
        }
    }

    private ClaimStatus requireReplicated(Claim claim, Object result, Reply reply, Deadline deadline) {
        boolean held = QueueProtocol.parseResult(result) > 0;
        StoreException replicationFailure = reply.replicationFailure();
        try {
            if (held && waitsForReplicas()) {
                grants.requireAcknowledged(
                        claim.id(), replicationFailure, () -> removeClaim(claim.name(), claim.id(), deadline));
            } else if (held && replicationFailure != null) {
                throw replicationFailure;
            }
        } catch (StoreException e) {
            throw markInDoubt(e);
        }
        return toStatus(claim, result);
    }

    /** Clears the not-sent flag of {@code failure}, because an earlier step of the same operation has taken effect. */
    static StoreException markInDoubt(StoreException failure) {
        return failure.mayHaveTakenEffect()
                ? failure
                : StoreException.transientFailure(String.valueOf(failure.getMessage()), failure.getCause());
    }

    private boolean waitsForReplicas() {
        return transport.getRequiredReplicaAcks() > 0;
    }

    @Override
    public final boolean release(String name, String claimId) {
        grants.untrack(claimId);
        Deadline deadline = newDeadline();
        try {
            return removeClaim(name, claimId, deadline);
        } catch (StoreException e) {
            try {
                // If the retry finds no claim, the first call may have removed it. Returning false would report a loss.
                if (mayRetry(e, deadline) && removeClaim(name, claimId, deadline)) {
                    return true;
                }
            } catch (StoreException retryFailure) {
                throw e.mayHaveTakenEffect() ? markInDoubt(retryFailure) : retryFailure;
            }
            throw e;
        }
    }

    @Override
    public final List<ReleaseStatus> releaseAll(List<Claim> claims) {
        claims.forEach(claim -> grants.untrack(claim.id()));
        return runPipelined(
                claims,
                claim -> newReleaseCall(claim.name(), claim.id()),
                newDeadline(),
                (claim, reply) -> ReleaseStatus.of((Long) reply.value() == 1),
                ReleaseStatus::failed);
    }

    private boolean removeClaim(String name, String claimId, Deadline deadline) {
        return (Long) transport.run(newReleaseCall(name, claimId), deadline).value() == 1;
    }

    @Override
    public final void downgrade(Claim claim) {
        callWithOneRetry(
                newDeadline(),
                deadline -> transport.run(
                        newLockCall(scripts.downgrade(), claim.name(), ScriptCall.AckPolicy.NEVER, claim.id()),
                        deadline));
    }

    /** Semaphores and jobs depend on the result, so only an admin-only client may read it from a replica. */
    @Override
    public final LockInfo inspect(String name) {
        ScriptCall call = newInspectCall(name, !context.adminOnly());
        Reply reply = callWithOneRetry(newDeadline(), deadline -> transport.run(call, deadline));
        return QueueProtocol.parseLockInfo(name, reply.value());
    }

    @Override
    public final List<LockInfo> list(String prefix, int limit) {
        return callWithOneRetry(
                newDeadline(),
                deadline -> keyspace.listLocks(prefix, limit, name -> newInspectCall(name, false), deadline));
    }

    @Override
    public final Optional<Marks> marks() {
        return Optional.of(marks);
    }

    @Override
    public final String server() {
        return callWithOneRetry(newDeadline(), keyspace::readAllInfo).stream()
                .map(InfoReply::getProduct)
                .distinct()
                .collect(joining(", "));
    }

    @Override
    public final List<String> warnings() {
        return callWithOneRetry(newDeadline(), keyspace::readAllInfo).stream()
                .flatMap(primary -> getWarnings(primary).stream())
                .toList();
    }

    private ScriptCall newClaimCall(Claim claim) {
        return newLockCall(
                scripts.claim(),
                claim.name(),
                ScriptCall.AckPolicy.IF_HELD,
                claim.id(),
                QueueProtocol.encodeMode(claim.mode()),
                encodeLease(claim),
                claim.clientName(),
                QueueProtocol.encodeFlag(claim.mayWait()));
    }

    /** All {@code claims} are in one slot, so their shared token counter is sent once, as the first key. */
    private ScriptCall newRenewCall(List<Claim> claims) {
        KeyLayout.LockKeys first = layout.getKeys(claims.getFirst().name());
        List<String> keys = new ArrayList<>(List.of(first.keys().getLast()));
        List<String> arguments = new ArrayList<>(getLeadingArguments());
        for (Claim claim : claims) {
            keys.addAll(layout.getKeys(claim.name()).keys());
            keys.removeLast();
            Collections.addAll(arguments, claim.id(), encodeLease(claim));
        }
        return new ScriptCall(scripts.renew(), first.slot(), keys, arguments, ScriptCall.AckPolicy.IF_HELD);
    }

    /** Returns a call that removes {@code claimId} if it is present, and grants the lock to the eligible waiters. */
    protected final ScriptCall newReleaseCall(String name, String claimId) {
        return newLockCall(scripts.release(), name, ScriptCall.AckPolicy.NEVER, claimId);
    }

    private ScriptCall newInspectCall(String name, boolean primaryOnly) {
        return newLockCall(scripts.inspect(), name, ScriptCall.AckPolicy.NEVER, QueueProtocol.encodeFlag(primaryOnly));
    }

    private ScriptCall newLockCall(Script script, String name, ScriptCall.AckPolicy ackPolicy, String... arguments) {
        List<String> leading = getLeadingArguments();
        List<String> allArguments = Arrays.asList(arguments);
        if (!leading.isEmpty()) {
            allArguments = new ArrayList<>(leading);
            Collections.addAll(allArguments, arguments);
        }
        KeyLayout.LockKeys lockKeys = layout.getKeys(name);
        return new ScriptCall(script, lockKeys.slot(), lockKeys.keys(), allArguments, ackPolicy);
    }

    private static String encodeLease(Claim claim) {
        return Long.toString(claim.lease().toMillis());
    }

    /** Retries once, because a connection that broke while idle fails only when it is used. */
    static <T> T callWithOneRetry(Deadline deadline, Function<Deadline, T> idempotentCall) {
        try {
            return idempotentCall.apply(deadline);
        } catch (StoreException e) {
            if (mayRetry(e, deadline)) {
                return idempotentCall.apply(deadline);
            }
            throw e;
        }
    }

    private static boolean mayRetry(StoreException failure, Deadline deadline) {
        return failure.isTransient() && !deadline.hasPassed();
    }
}
