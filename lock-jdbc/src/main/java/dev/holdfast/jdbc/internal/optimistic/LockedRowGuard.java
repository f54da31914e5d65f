package dev.holdfast.jdbc.internal.optimistic;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.SqlExecutor;
import dev.holdfast.jdbc.internal.mysql.MySqlErrors;
import dev.holdfast.jdbc.internal.mysql.MySqlProbes;
import dev.holdfast.spi.Deadline;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Fails calls fast on a locked row where an earlier call timed out. The server keeps waiting after the client times
 * out, so each further call would occupy another server connection.
 */
final class LockedRowGuard {
    static final String REASON = "an open transaction has this lock's row in holdfast_lock locked";

    private static final int MAX_NAMES = 1_000;
    private static final long UNKNOWN_VERSION = -1;

    private final QueueTable queues;
    private final byte[] namespace;
    /** The names whose last call timed out, with the version at which the row was then found locked. */
    private final Map<String, Long> suspects = new ConcurrentHashMap<>();

    /** When each name's in-flight call counts as slow. The engine may send the next call before that one fails. */
    private final Map<String, Deadline> inFlightDeadlines = new ConcurrentHashMap<>();

    private final Duration slowCallThreshold;

    LockedRowGuard(QueueTable queues, byte[] namespace, Duration timeout) {
        slowCallThreshold = timeout.dividedBy(2);
        this.queues = queues;
        this.namespace = namespace;
    }

    /** Work on several names is not wrapped, because it detects locked rows itself. */
    <T> SqlExecutor.SqlWork<T> guard(Set<String> names, SqlExecutor.SqlWork<T> work) {
        if (names.size() != 1) {
            return work;
        }
        String name = names.iterator().next();
        return connection -> {
            Deadline slowCallDeadline = Deadline.in(slowCallThreshold);
            Deadline earlier = inFlightDeadlines.putIfAbsent(name, slowCallDeadline);
            try {
                if (earlier != null && earlier.hasPassed()) {
                    markSuspect(name);
                }
                requireUnlocked(connection, name);
                return work.execute(connection);
            } catch (SQLException e) {
                if (MySqlErrors.INSTANCE.classify(e) == FailureKind.DISCONNECTED) {
                    markSuspect(name);
                }
                throw e;
            } finally {
                inFlightDeadlines.remove(name, slowCallDeadline);
            }
        };
    }

    private void markSuspect(String name) {
        if (suspects.size() >= MAX_NAMES) {
            suspects.clear();
        }
        suspects.putIfAbsent(name, UNKNOWN_VERSION);
    }

    private void requireUnlocked(BorrowedConnection connection, String name) throws SQLException {
        Long lockedVersion = suspects.get(name);
        if (lockedVersion == null) {
            return;
        }
        if (MySqlProbes.findUnlockedNames(connection, namespace, List.of(name)).isEmpty()) {
            for (QueueRow row : queues.read(connection, List.of(name))) {
                // A row whose version changes is only contended.
                if (lockedVersion == UNKNOWN_VERSION || lockedVersion == row.version()) {
                    suspects.put(name, row.version());
                    throw MySqlErrors.newRowLockedException(REASON);
                }
            }
        }
        suspects.remove(name);
    }
}
