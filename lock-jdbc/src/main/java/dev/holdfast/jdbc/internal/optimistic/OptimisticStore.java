package dev.holdfast.jdbc.internal.optimistic;

import dev.holdfast.LockInfo;
import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlExecutor;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.internal.mysql.LockingVariant;
import dev.holdfast.jdbc.internal.mysql.MySqlErrors;
import dev.holdfast.jdbc.internal.mysql.MySqlStore;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;

/**
 * The optimistic variant. Each name's queue is one row, updated by compare-and-set, and leases use the server's clock.
 * No connection or row lock is held between calls, so a frozen client blocks others only until its lease expires.
 */
public final class OptimisticStore extends MySqlStore {
    private static final SqlTemplates SQL = QueueTable.SQL;

    /** A batch costs two statements and one commit whatever its size, so it pays as soon as calls overlap. */
    private static final int CALLS_BEFORE_BATCHING = 1;

    private final LongQueueThrottle throttle = new LongQueueThrottle(context);
    private final QueueTable queues = new QueueTable(database, namespace, throttle, context);
    private final LockedRowGuard lockedRowGuard = new LockedRowGuard(queues, namespace, context.timeout());
    private final PollHints hints = new PollHints(context.clientId());
    private final QueueAppender appender = new QueueAppender(queues, schema, hints);

    public OptimisticStore(Options options, StoreContext context) {
        super(LockingVariant.OPTIMISTIC, options, context, connection -> true);
        startCleanUp(() -> {});
    }

    /** Not retried after a disconnect, because only the engine cleans up a claim that arrives late. */
    @Override
    public ClaimStatus claim(Claim claim) {
        ClaimStatus status = throttle.runThrottled(
                List.of(claim.name()),
                deadline -> database.runUnlessInDoubt(
                        deadline,
                        lockedRowGuard.guard(Set.of(claim.name()), connection -> appender.claim(connection, claim))));
        hints.recordClaim(claim.name(), status.state() == ClaimStatus.State.WAITING);
        return status;
    }

    @Override
    public int callsBeforeBatching() {
        return CALLS_BEFORE_BATCHING;
    }

    @Override
    public List<ClaimStatus> claimAll(List<Claim> claims) {
        Map<String, ClaimStatus> statuses = new HashMap<>();
        throttle.recordArrivals(claims);
        try {
            throttle.runThrottled(
                    collectNames(claims),
                    deadline -> database.runUnlessInDoubt(
                            deadline, lockedRowGuard.guard(collectNames(claims), connection -> {
                                appender.claimAll(connection, claims, statuses);
                                return statuses;
                            })));
        } catch (StoreException e) {
            claims.forEach(claim -> statuses.putIfAbsent(claim.id(), ClaimStatus.failed(e)));
        }
        return claims.stream()
                .map(claim -> Objects.requireNonNull(statuses.get(claim.id())))
                .toList();
    }

    /**
     * Most polls only read: a claim with at least five sixths of its lease left is not extended. When one claim of a
     * row is due, the batch's other claims in that row are extended too, which saves a write for each.
     */
    @Override
    public List<ClaimStatus> renew(List<Claim> claims) {
        Map<String, Long> leases = new HashMap<>();
        for (Claim claim : claims) {
            leases.put(claim.id(), QueueAppender.getLeaseMicros(claim));
        }
        // Decided at each row's first read. Otherwise slow statements could keep a short lease permanently due.
        Map<String, Long> leaseStartMicros = new HashMap<>();
        QueueTable.Result updateResult = updateQueues(claims, false, (queue, entry) -> {
            Long lease = leases.get(entry.id());
            long from = leaseStartMicros.computeIfAbsent(
                    queue.name(), name -> isRenewalDue(queue, leases) ? queue.nowMicros() : 0);
            return lease != null && entry.expiryMicros() < from + lease ? entry.withExpiry(from + lease) : entry;
        });
        Map<String, ClaimStatus> statuses = new HashMap<>();
        updateResult.queues().values().forEach(queue -> statuses.putAll(queue.computeStatuses(hints)));
        return claims.stream()
                .map(claim -> updateResult.lockedNames().contains(claim.name())
                        ? ClaimStatus.failed(StoreException.transientFailure(QueueTable.ROW_LOCKED_MESSAGE, null))
                        : statuses.getOrDefault(claim.id(), ClaimStatus.gone()))
                .toList();
    }

    private QueueTable.Result updateQueues(List<Claim> claims, boolean likelyWrites, QueueTable.Edit edit) {
        Set<String> names = collectNames(claims);
        return throttle.runThrottled(
                names,
                deadline -> database.run(
                        deadline,
                        lockedRowGuard.guard(
                                names, connection -> queues.update(connection, names, likelyWrites, edit))));
    }

    private static Set<String> collectNames(List<Claim> claims) {
        return claims.stream().map(Claim::name).collect(Collectors.toSet());
    }

    private static boolean isRenewalDue(QueueRow queue, Map<String, Long> leases) {
        return queue.entries().stream().anyMatch(entry -> {
            Long lease = leases.get(entry.id());
            return lease != null && entry.expiryMicros() - queue.nowMicros() < lease - lease / 6;
        });
    }

    /** A connection that died in the pool is replaced within the call, so that the lock is free when it returns. */
    @Override
    public boolean release(String name, String claimId) {
        if (!isClaimId(claimId)) {
            return false;
        }
        Query release = SQL.bind(
                "release",
                namespace,
                SqlTemplates.toBytes(name),
                SqlTemplates.toBytes(QueueEntry.formatPrefix(claimId)));
        AtomicBoolean inDoubt = new AtomicBoolean();
        SqlExecutor.SqlWork<Boolean> removeClaim = connection -> {
            try {
                long start = System.nanoTime();
                if (connection.update(release) > 0) {
                    hints.recordReleaseLatency(TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - start));
                    hints.takeNextWaiters(name).forEach(context::renewNow);
                    return true;
                }
                // An expired claim is removed too, or a renewal that is still in flight could revive it.
                queues.update(connection, name, QueueTable.Edit.NONE);
                return connection.update(release) > 0 || inDoubt.get();
            } catch (SQLException e) {
                // An attempt whose response was lost may have removed the claim (rule 7.1).
                inDoubt.compareAndSet(false, MySqlErrors.INSTANCE.classify(e) == FailureKind.DISCONNECTED);
                throw e;
            }
        };
        return throttle.runThrottled(
                List.of(name),
                deadline -> database.runOrElse(deadline, false, lockedRowGuard.guard(Set.of(name), removeClaim)));
    }

    /** A claim counts as found once any read has seen it, since a write whose reply was lost may have removed it. */
    @Override
    public List<ReleaseStatus> releaseAll(List<Claim> claims) {
        Set<String> ids = claims.stream().map(Claim::id).collect(Collectors.toSet());
        Set<String> found = new HashSet<>();
        QueueTable.Result updateResult = updateQueues(claims, true, (queue, entry) -> {
            if (!ids.contains(entry.id())) {
                return entry;
            }
            found.add(entry.id());
            return null;
        });
        for (QueueRow queue : updateResult.queues().values()) {
            queue.computeStatuses(hints).forEach((id, status) -> {
                if (status.state() == ClaimStatus.State.HELD) {
                    context.granted(id, status.token());
                }
            });
        }
        return claims.stream()
                .map(claim -> updateResult.lockedNames().contains(claim.name())
                        ? ReleaseStatus.failed(StoreException.transientFailure(QueueTable.ROW_LOCKED_MESSAGE, null))
                        : ReleaseStatus.of(found.contains(claim.id())))
                .toList();
    }

    @Override
    public void downgrade(Claim claim) {
        database.run(connection -> queues.update(
                connection,
                claim.name(),
                (queue, entry) -> entry.id().equals(claim.id()) ? entry.downgraded() : entry));
    }

    @Override
    public LockInfo inspect(String name) {
        SqlExecutor.SqlWork<List<QueueRow>> read = connection -> context.adminOnly()
                ? connection.queryRows(
                        SQL.bind("read", namespace, SqlTemplates.toBytes(List.of(name))), QueueRow::readFromAnyServer)
                : queues.read(connection, List.of(name));
        return database.runOrElse(List.<QueueRow>of(), read).stream()
                .map(QueueRow::toLockInfo)
                .findFirst()
                .orElseGet(() -> LockInfo.of(name, List.of(), List.of()));
    }

    /** Reads further pages until {@code limit} is reached, because a row can outlive its claims by up to a lease. */
    @Override
    public List<LockInfo> list(String prefix, int limit) {
        BorrowedConnection.RowReader<QueueRow> reader =
                context.adminOnly() ? QueueRow::readFromAnyServer : QueueRow::read;
        return database.runOrElse(List.of(), connection -> {
            if (!context.adminOnly()) {
                database.requireUsable(connection);
            }
            List<LockInfo> found = new ArrayList<>();
            for (String from = prefix; found.size() < limit; ) {
                int pageSize = limit - found.size();
                List<QueueRow> page = connection.queryRows(
                        SQL.bind(
                                "list",
                                namespace,
                                SqlTemplates.toBytes(from),
                                SqlTemplates.getPrefixUpperBound(prefix),
                                pageSize),
                        reader);
                page.stream()
                        .map(QueueRow::toLockInfo)
                        .filter(lock -> !lock.holders().isEmpty())
                        .forEach(found::add);
                if (page.size() < pageSize) {
                    break;
                }
                from = page.get(pageSize - 1).name() + '\0';
            }
            return found;
        });
    }
}
