package dev.holdfast.jdbc.internal.optimistic;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.internal.mysql.MySqlErrors;
import dev.holdfast.jdbc.internal.mysql.MySqlExecutor;
import dev.holdfast.jdbc.internal.mysql.MySqlProbes;
import dev.holdfast.jdbc.internal.mysql.SqlFiles;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads optimistic queues and updates them by compare-and-set on {@code version}, many rows per statement.
 *
 * <p>Each round reads the pending rows, applies the {@link Edit}, and writes the rows that changed. A row that another
 * transaction has locked is skipped, so that it does not block the other names of the batch.
 */
final class QueueTable {
    static final SqlTemplates SQL = SqlFiles.load("optimistic");
    static final String ROW_LOCKED_MESSAGE = "MySQL: " + LockedRowGuard.REASON;

    /**
     * A hot row can change faster than one round trip. After this many attempts, single claims are replaced instead.
     */
    private static final int MAX_WHOLE_ROW_ATTEMPTS = 2;

    /** Keeps a statement well inside the smallest default of {@code max_allowed_packet}. */
    private static final int MAX_ENTRIES_PER_STATEMENT = 2_000;
    /** Replacements are nested {@code REPLACE} calls, limited by the server's stack size. */
    private static final int MAX_REPLACEMENTS = 50;

    /** A change to a queue. It is applied again after a failed compare-and-set, so it must be idempotent. */
    interface Edit {
        Edit NONE = (queue, entry) -> entry;

        /** Returns the new value of an unexpired claim, or null to remove it. */
        @Nullable
        QueueEntry apply(QueueRow queue, QueueEntry entry);

        /** Returns the claims to append after {@link #apply} has been applied to {@code queue}. */
        default List<QueueEntry> getAdditions(QueueRow queue) {
            return List.of();
        }
    }

    /**
     * The outcome for each name that has a row.
     *
     * @param queues the queues after the edit
     * @param lockedNames not edited, because an open transaction has locked the row
     * @param contended not given their additions, because the row kept changing
     */
    record Result(Map<String, QueueRow> queues, Set<String> lockedNames, Set<String> contended) {}

    /** The edited queue, with the version that was read. {@code changes} maps each old claim text to the new one. */
    private record Revision(QueueRow after, Map<String, String> changes, int additions) {}

    private final MySqlExecutor database;
    private final byte[] namespace;
    private final LongQueueThrottle throttle;
    /** How long a batch waits for a row that is locked and does not change. */
    private final Duration lockedRowTimeout;

    QueueTable(MySqlExecutor database, byte[] namespace, LongQueueThrottle throttle, StoreContext context) {
        this.throttle = throttle;
        this.database = database;
        this.namespace = namespace;
        lockedRowTimeout = Collections.min(
                List.of(context.timeout().dividedBy(8), context.lease().dividedBy(16)));
    }

    /** Verifies that the result came from the primary, even if it is empty. */
    List<QueueRow> read(BorrowedConnection connection, Collection<String> names) throws SQLException {
        List<QueueRow> rows =
                connection.queryRows(SQL.bind("read", namespace, SqlTemplates.toBytes(names)), QueueRow::read);
        if (rows.isEmpty()) {
            database.requireUsable(connection);
        }
        return rows;
    }

    /**
     * Removes the expired claims of {@code name} and edits the others. Returns the resulting queue, if the row exists.
     */
    Optional<QueueRow> update(BorrowedConnection connection, String name, Edit edit) throws SQLException {
        return Optional.ofNullable(
                update(connection, Set.of(name), false, edit).queues().get(name));
    }

    /**
     * Updates several names. A locked row does not block the others.
     *
     * @param likelyWrites true if most rows will change, so that the first read should also detect locked rows
     */
    Result update(BorrowedConnection connection, Set<String> names, boolean likelyWrites, Edit edit)
            throws SQLException {
        Result result = new Result(new HashMap<>(), new HashSet<>(), new HashSet<>());
        Map<String, Long> lockedVersions = new HashMap<>();
        Map<String, Integer> writes = new HashMap<>();
        Deadline lockedRowDeadline = Deadline.in(lockedRowTimeout);
        Set<String> pendingNames = names;
        for (int round = 1; !pendingNames.isEmpty(); round++) {
            Set<String> unlocked = new HashSet<>(names.size() == 1 ? names : Set.of());
            List<Revision> revisions = new ArrayList<>();
            for (QueueRow queue : likelyWrites && names.size() > 1 && round == 1
                    ? readAndCollectUnlocked(connection, pendingNames, unlocked)
                    : read(connection, pendingNames)) {
                Revision revision = planRevision(queue, edit);
                throttle.recordLength(revision.after());
                if (revision.changes().isEmpty() && revision.additions() == 0) {
                    result.queues().put(queue.name(), queue);
                } else {
                    revisions.add(revision);
                }
            }
            pendingNames = collectNames(revisions);
            if (!unlocked.containsAll(pendingNames)) {
                unlocked.addAll(MySqlProbes.findUnlockedNames(connection, namespace, pendingNames));
            }

            List<Revision> wholeRowRevisions = new ArrayList<>();
            Set<String> locked = new HashSet<>();
            for (Revision revision : revisions) {
                String name = revision.after().name();
                long version = revision.after().version();
                // A row whose version changed since it was first found locked is only contended, so keep waiting.
                if (!unlocked.contains(name) && lockedVersions.computeIfAbsent(name, first -> version) == version) {
                    locked.add(name);
                } else if (writes.merge(name, 1, Integer::sum) <= MAX_WHOLE_ROW_ATTEMPTS) {
                    wholeRowRevisions.add(revision);
                } else if (revision.additions() > 0) {
                    result.contended().add(name);
                } else {
                    replaceClaims(connection, revision);
                }
            }
            if (compareAndSet(connection, wholeRowRevisions)) {
                wholeRowRevisions.forEach(
                        revision -> result.queues().put(revision.after().name(), revision.after()));
                pendingNames.removeAll(collectNames(wholeRowRevisions));
            }
            pendingNames.removeAll(result.contended());
            if (!locked.isEmpty() && !lockedRowDeadline.pause(MySqlExecutor.BACKOFF.after(round)) && round > 1) {
                result.lockedNames().addAll(locked);
                pendingNames.removeAll(locked);
            }
        }
        return result;
    }

    private List<QueueRow> readAndCollectUnlocked(
            BorrowedConnection connection, Set<String> names, Set<String> unlocked) throws SQLException {
        List<QueueRow> rows = new ArrayList<>();
        try {
            rows.addAll(connection.queryRows(
                    SQL.bind("readUnlocked", namespace, SqlTemplates.toBytes(names)), QueueRow::read));
        } catch (SQLException e) {
            if (!MySqlErrors.lacksSkipLocked(e)) {
                throw e;
            }
        }
        rows.forEach(row -> unlocked.add(row.name()));
        List<String> otherNames =
                names.stream().filter(name -> !unlocked.contains(name)).toList();
        if (!otherNames.isEmpty()) {
            rows.addAll(read(connection, otherNames));
        }
        return rows;
    }

    private static Set<String> collectNames(List<Revision> revisions) {
        return revisions.stream()
                .map(revision -> revision.after().name())
                .collect(Collectors.toCollection(HashSet::new));
    }

    private static Revision planRevision(QueueRow queue, Edit edit) {
        List<QueueEntry> entries = new ArrayList<>();
        Map<String, String> changes = new HashMap<>();
        for (QueueEntry entry : queue.entries()) {
            QueueEntry edited = queue.hasExpired(entry) ? null : edit.apply(queue, entry);
            if (edited != null) {
                entries.add(edited);
            }
            if (!entry.equals(edited)) {
                changes.put(entry.format(), edited == null ? "" : edited.format());
            }
        }
        QueueRow after = new QueueRow(queue.name(), queue.version(), queue.nowMicros(), entries);
        List<QueueEntry> additions = edit.getAdditions(after);
        entries.addAll(additions);
        return new Revision(after, changes, additions.size());
    }

    /**
     * Returns true if every row was written. Each write changes its row, so {@code useAffectedRows} makes no
     * difference.
     */
    private boolean compareAndSet(BorrowedConnection connection, List<Revision> revisions) throws SQLException {
        List<QueueRow> batch = new ArrayList<>();
        int additions = revisions.stream().mapToInt(Revision::additions).max().orElse(0);
        int written = 0;
        int entries = 0;
        int remainingCount = revisions.size();
        for (Revision revision : revisions) {
            batch.add(revision.after());
            entries += revision.after().entries().size();
            if (--remainingCount == 0 || entries >= MAX_ENTRIES_PER_STATEMENT) {
                written += connection.update(SQL.bind(
                        "compareAndSet",
                        namespace,
                        SqlTemplates.toBytes(batch.stream().map(QueueRow::name).toList()),
                        batch.stream().map(QueueRow::version).toList(),
                        batch.stream().map(QueueRow::getMaxExpiryMicros).toList(),
                        SqlTemplates.toBytes(
                                batch.stream().map(QueueRow::format).toList()),
                        batch.stream().mapToLong(QueueRow::nowMicros).max().orElseThrow(),
                        additions,
                        additions == 0 ? SQL.bind("guard") : SQL.bind("mayClaim", (Object) namespace)));
                batch.clear();
                entries = 0;
            }
        }
        return written == revisions.size();
    }

    private void replaceClaims(BorrowedConnection connection, Revision revision) throws SQLException {
        Query queue = SQL.bind("stored");
        int changeCount = 0;
        for (Map.Entry<String, String> change : revision.changes().entrySet()) {
            queue = SQL.bind(
                    "replaced", queue, SqlTemplates.toBytes(change.getKey()), SqlTemplates.toBytes(change.getValue()));
            if (++changeCount % MAX_REPLACEMENTS == 0
                    || changeCount == revision.changes().size()) {
                QueueRow after = revision.after();
                connection.update(SQL.bind(
                        "replace", namespace, SqlTemplates.toBytes(after.name()), queue, after.getMaxExpiryMicros()));
                queue = SQL.bind("stored");
            }
        }
    }
}
