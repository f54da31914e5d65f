package dev.holdfast.jdbc.internal.optimistic;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.spi.ClaimStatus;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.stream.Collectors;

/**
 * A snapshot of an optimistic lock's row. Grants are not stored: a claim holds the lock if it is compatible with all
 * claims ahead of it, so a release only removes its own claim.
 *
 * @param nowMicros the server's time at the read
 */
record QueueRow(String name, long version, long nowMicros, List<QueueEntry> entries) {

    static QueueRow read(ResultSet row) throws SQLException {
        return readFromAnyServer(BorrowedConnection.requirePrimaryAndAutoCommit(row));
    }

    /** For inspection only, since a replica may lag. */
    static QueueRow readFromAnyServer(ResultSet row) throws SQLException {
        List<QueueEntry> entries = new ArrayList<>();
        for (var texts = new StringTokenizer(BorrowedConnection.getUtf8(row, 4), "[]"); texts.hasMoreTokens(); ) {
            entries.add(QueueEntry.parse(texts.nextToken()));
        }
        return new QueueRow(BorrowedConnection.getUtf8(row, 1), row.getLong(2), row.getLong(3), entries);
    }

    String format() {
        return entries.stream().map(QueueEntry::format).collect(Collectors.joining());
    }

    /** Returns the latest of its claims' expiries, or zero. */
    long getMaxExpiryMicros() {
        return entries.stream().mapToLong(QueueEntry::expiryMicros).max().orElse(0);
    }

    boolean hasExpired(QueueEntry entry) {
        return entry.expiryMicros() <= nowMicros;
    }

    /** Tells whether a new claim would hold the lock at once. */
    boolean canGrant(boolean shared) {
        return entries.stream().allMatch(entry -> shared && entry.shared());
    }

    /**
     * Returns each claim's status by id. An expired claim blocks others until it is removed, since a renewal may be in
     * flight.
     */
    Map<String, ClaimStatus> computeStatuses(PollHints hints) {
        Map<String, ClaimStatus> statuses = new HashMap<>();
        for (int start = 0, groupIndex = 0; start < entries.size(); groupIndex++) {
            int end = start + 1;
            while (end < entries.size()
                    && entries.get(start).shared()
                    && entries.get(end).shared()) {
                end++;
            }
            if (groupIndex == 1) {
                hints.recordNextWaiters(name, entries.subList(start, end));
            }
            // One delay for the whole group keeps its readers' polls in one batch.
            Duration poll = groupIndex == 0 ? Duration.ZERO : hints.computePollDelay(this, groupIndex, end - start);
            for (QueueEntry entry : entries.subList(start, end)) {
                if (!hasExpired(entry)) {
                    Duration remainingLease = Duration.of(entry.expiryMicros() - nowMicros, ChronoUnit.MICROS);
                    statuses.put(
                            entry.id(),
                            groupIndex == 0
                                    ? ClaimStatus.held(entry.token(), remainingLease)
                                    : ClaimStatus.waiting(remainingLease, poll));
                }
            }
            start = end;
        }
        return statuses;
    }

    LockInfo toLockInfo() {
        List<ClaimInfo> holders = new ArrayList<>();
        List<ClaimInfo> waiters = new ArrayList<>();
        boolean onlyReaders = true;
        for (QueueEntry entry : entries) {
            if (!hasExpired(entry)) {
                onlyReaders &= entry.shared();
                (holders.isEmpty() || onlyReaders ? holders : waiters).add(entry.toClaimInfo(nowMicros));
            }
        }
        return LockInfo.of(name, holders, waiters);
    }
}
