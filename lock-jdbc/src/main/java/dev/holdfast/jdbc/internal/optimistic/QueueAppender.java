package dev.holdfast.jdbc.internal.optimistic;

import dev.holdfast.LockMode;
import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.internal.mysql.MySqlSchema;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Adds claims to optimistic queues: one by a single statement, or a batch by one read and one write. */
final class QueueAppender {
    private static final SqlTemplates SQL = QueueTable.SQL;

    /** The maximum number of claims for one name, including holders. */
    private static final int CAPACITY = 2_000;

    private final QueueTable queues;
    private final MySqlSchema schema;
    private final PollHints hints;
    private final byte[] namespace;

    QueueAppender(QueueTable queues, MySqlSchema schema, PollHints hints) {
        this.queues = queues;
        this.schema = schema;
        this.hints = hints;
        namespace = schema.namespace();
    }

    static long getLeaseMicros(Claim claim) {
        return TimeUnit.MICROSECONDS.convert(claim.lease());
    }

    ClaimStatus claim(BorrowedConnection connection, Claim claim) throws SQLException {
        // Even a failed take statement locks the row, which delays the holder's release.
        boolean joinAtOnce = claim.mayWait() && hints.isLikelyBusy(claim.name());
        for (int retryCount = 0; ; retryCount++) {
            long token = joinAtOnce && retryCount == 0
                    ? 0
                    : connection.insert(buildTakeQuery(claim)).key();
            if (token != 0) {
                return ClaimStatus.held(token, claim.lease());
            }
            if (claim.mayWait() || isShared(claim) || retryCount > 0) {
                connection.update(buildJoinQuery(List.of(claim)));
            }
            QueueRow queue = queues.update(connection, claim.name(), QueueTable.Edit.NONE)
                    .orElse(null);
            if (queue != null) {
                ClaimStatus status = queue.computeStatuses(hints).get(claim.id());
                if (status != null) {
                    return status;
                } else if (!claim.mayWait() && !queue.canGrant(isShared(claim))) {
                    return ClaimStatus.busy();
                } else if (queue.entries().size() >= CAPACITY) {
                    throw newQueueFullException();
                }
            }
            if (retryCount > 0) {
                // Once is a race with a release. Twice suggests that the namespace's row has been deleted or switched.
                schema.prepare(connection);
            }
        }
    }

    /**
     * Fills {@code statuses} by claim id as it proceeds, so that a failure affects only the claims without a status.
     */
    void claimAll(BorrowedConnection connection, List<Claim> claims, Map<String, ClaimStatus> statuses)
            throws SQLException {
        Map<String, List<Claim>> pendingClaims = claims.stream()
                .filter(claim -> !statuses.containsKey(claim.id()))
                .collect(Collectors.groupingBy(Claim::name, HashMap::new, Collectors.toList()));
        Set<String> namesWithoutRow = append(connection, pendingClaims, Set.copyOf(pendingClaims.keySet()), statuses);
        Optional<Long> version = namesWithoutRow.isEmpty()
                ? Optional.empty()
                : connection.queryFirst(
                        SQL.bind("firstVersion", (Object) namespace),
                        row -> BorrowedConnection.requirePrimaryAndAutoCommit(row)
                                .getLong(1));
        if (version.isPresent()) {
            List<Query> rows = namesWithoutRow.stream()
                    .sorted()
                    .map(name -> SQL.bind("newRow", namespace, SqlTemplates.toBytes(name), version.get()))
                    .toList();
            connection.update(SQL.bind("createRows", Query.join(", ", rows)));
            append(connection, pendingClaims, namesWithoutRow, statuses);
        }
        for (List<Claim> contended : pendingClaims.values()) {
            Map<String, ClaimStatus> joined = Map.of();
            if (contended.stream().allMatch(Claim::mayWait)) {
                connection.update(buildJoinQuery(contended));
                joined = queues.update(connection, contended.getFirst().name(), QueueTable.Edit.NONE)
                        .map(queue -> queue.computeStatuses(hints))
                        .orElse(Map.of());
            }
            for (Claim claim : contended) {
                try {
                    ClaimStatus status = joined.get(claim.id());
                    statuses.put(claim.id(), status != null ? status : claim(connection, claim));
                } catch (StoreException e) {
                    statuses.put(claim.id(), ClaimStatus.failed(e));
                }
            }
        }
    }

    /** Removes the completed names from {@code pendingClaims}, and returns the names that have no row. */
    private Set<String> append(
            BorrowedConnection connection,
            Map<String, List<Claim>> pendingClaims,
            Set<String> names,
            Map<String, ClaimStatus> statuses)
            throws SQLException {
        QueueTable.Result result = queues.update(connection, names, true, new QueueTable.Edit() {
            @Override
            public QueueEntry apply(QueueRow queue, QueueEntry entry) {
                return entry;
            }

            @Override
            public List<QueueEntry> getAdditions(QueueRow queue) {
                return createEntries(pendingClaims.getOrDefault(queue.name(), List.of()), queue);
            }
        });
        Set<String> namesWithoutRow = new HashSet<>();
        for (String name : names) {
            QueueRow queue = result.queues().get(name);
            if (queue != null) {
                Map<String, ClaimStatus> found = queue.computeStatuses(hints);
                for (Claim claim : Objects.requireNonNull(pendingClaims.remove(name))) {
                    ClaimStatus busyStatus =
                            !claim.mayWait() && !queue.canGrant(isShared(claim)) ? ClaimStatus.busy() : null;
                    ClaimStatus status = found.getOrDefault(claim.id(), busyStatus);
                    statuses.put(claim.id(), status != null ? status : ClaimStatus.failed(newQueueFullException()));
                }
            } else if (result.lockedNames().contains(name)) {
                ClaimStatus failed =
                        ClaimStatus.failed(StoreException.transientFailure(QueueTable.ROW_LOCKED_MESSAGE, null));
                Objects.requireNonNull(pendingClaims.remove(name)).forEach(claim -> statuses.put(claim.id(), failed));
            } else if (!result.contended().contains(name)) {
                namesWithoutRow.add(name);
            }
        }
        return namesWithoutRow;
    }

    /** Skips claims that are already queued, that would have to wait but may not, or that exceed the capacity. */
    private static List<QueueEntry> createEntries(List<Claim> claims, QueueRow queue) {
        Set<String> present =
                queue.entries().stream().map(QueueEntry::id).collect(Collectors.toCollection(HashSet::new));
        boolean onlyReaders = queue.canGrant(true);
        long token = Math.max(queue.version() + 1, queue.nowMicros());
        List<QueueEntry> entries = new ArrayList<>();
        for (Claim claim : claims) {
            boolean holds = present.isEmpty() || (onlyReaders && isShared(claim));
            if ((holds || claim.mayWait()) && present.size() < CAPACITY && present.add(claim.id())) {
                onlyReaders &= isShared(claim);
                String client = QueueEntry.encode(claim.clientName());
                long expiry = queue.nowMicros() + getLeaseMicros(claim);
                entries.add(new QueueEntry(claim.id(), expiry, isShared(claim), token++, queue.nowMicros(), client));
            }
        }
        return entries;
    }

    private Query buildTakeQuery(Claim claim) {
        String mode = QueueEntry.formatMode(isShared(claim));
        String client = QueueEntry.encode(claim.clientName());
        return SQL.bind(
                "acquireIfFree",
                namespace,
                SqlTemplates.toBytes(claim.name()),
                claim.id(),
                getLeaseMicros(claim),
                mode,
                client);
    }

    /** Atomically appends one claim, or several waiting claims of one name, without compare-and-set. */
    private Query buildJoinQuery(List<Claim> claims) {
        List<Query> entries = new ArrayList<>();
        List<Query> absent = new ArrayList<>();
        long maxLeaseMicros = 0;
        for (Claim claim : claims) {
            String mode = QueueEntry.formatMode(isShared(claim));
            String client = QueueEntry.encode(claim.clientName());
            entries.add(SQL.bind("entry", claim.id(), getLeaseMicros(claim), mode, client, entries.size()));
            absent.add(SQL.bind("absent", claim.id()));
            maxLeaseMicros = Math.max(maxLeaseMicros, getLeaseMicros(claim));
        }
        Claim first = claims.getFirst();
        return SQL.bind(
                "join",
                namespace,
                SqlTemplates.toBytes(first.name()),
                Query.join(", ", entries),
                Query.join(" AND ", absent),
                claims.size() - 1,
                maxLeaseMicros,
                first.mayWait(),
                isShared(first),
                CAPACITY);
    }

    private static boolean isShared(Claim claim) {
        return claim.mode() == LockMode.SHARED;
    }

    private static StoreException newQueueFullException() {
        return StoreException.permanentFailure(
                "The lock already has " + CAPACITY + " claims, the most that one name can queue in MySQL."
                        + " Let fewer wait, or use lock(name), whose waiters share one claim for each client",
                null);
    }
}
