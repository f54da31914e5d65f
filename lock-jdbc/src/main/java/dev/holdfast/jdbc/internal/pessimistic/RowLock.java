package dev.holdfast.jdbc.internal.pessimistic;

import dev.holdfast.LockMode;
import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.internal.mysql.MySqlErrors;
import dev.holdfast.jdbc.internal.mysql.MySqlExecutor;
import dev.holdfast.jdbc.internal.mysql.MySqlSchema;
import dev.holdfast.jdbc.internal.mysql.SqlFiles;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Deadline;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * The statements with which one connection acquires, renews and releases a pessimistic lock. Not thread-safe.
 *
 * <p>InnoDB row locks are not FIFO and cannot be downgraded, so a claim first acquires the name's queue lock, a user
 * lock. A writer keeps it; a reader releases it once it has locked the row. Tokens are allocated under the queue lock,
 * so they increase in grant order. Rows in {@code holdfast_claim} are never committed, so they disappear with their
 * connection.
 */
final class RowLock {
    static final SqlTemplates SQL = SqlFiles.load("pessimistic");

    static final int HOLDING = 2;
    private static final int AT_HEAD = 1;
    private static final int IN_QUEUE = 0;

    private static final long MAX_WAIT_SECONDS = Duration.ofDays(365).toSeconds();
    private static final int NON_BLOCKING_ATTEMPTS = 3;

    private final BorrowedConnection connection;
    private final MySqlSchema schema;
    private final Claim claim;
    private final UserLocks locks;
    private final byte[] namespace;
    private final byte[] name;

    private boolean shared;
    private boolean holdsQueueLock;
    private long connectionId;
    private long token;
    /** When the server may close the connection as idle. */
    private Deadline expiry;

    RowLock(BorrowedConnection connection, MySqlSchema schema, Claim claim, UserLocks locks) {
        this.connection = connection;
        this.schema = schema;
        namespace = schema.namespace();
        this.claim = claim;
        this.locks = locks;
        name = SqlTemplates.toBytes(claim.name());
        shared = claim.mode() == LockMode.SHARED;
        expiry = Deadline.in(claim.lease());
    }

    /** Configures the session so that the server ends its transaction after it has been idle for {@code lease}. */
    static void configureSession(BorrowedConnection connection, Duration lease) throws SQLException {
        long seconds = lease.plusMillis(999).toSeconds();
        connection.update(SQL.bind("configureSession", seconds, Math.max(seconds / 3, 1)));
    }

    /**
     * Acquires the lock unless a conflicting claim exists. A reader that holds the queue lock, a claim that is being
     * released, or the clean-up can block it briefly. Those cases are retried, unless this claim may wait.
     */
    boolean tryTake(Deadline deadline) throws SQLException {
        configureSession(connection, claim.lease());
        long[] arrival = connection
                .queryRows(SQL.bind("acquireUserLocks", locks.queueLockName(), locks.claimLockName()), row ->
                        new long[] {BorrowedConnection.requirePrimary(row).getLong(1), row.getLong(3)})
                .getFirst();
        holdsQueueLock = arrival[0] == 1;
        connectionId = arrival[1];
        Deadline retryDeadline = deadline.halfway();
        int minAttempts = shared ? NON_BLOCKING_ATTEMPTS : 0;
        for (int tries = 0; !(holdsQueueLock && tryLockRow()); tries++) {
            if ((claim.mayWait() && tries >= minAttempts)
                    || retryDeadline.hasPassed()
                    || connection.queryBoolean(SQL.bind("hasConflictingClaim", namespace, name, shared))) {
                return false;
            }
            retryDeadline.pause(MySqlExecutor.BACKOFF.after(tries + 1));
            // Continuous readers could starve non-blocking attempts. GET_LOCK's minimum timeout is one second.
            long seconds = tries < NON_BLOCKING_ATTEMPTS
                    ? 0
                    : Math.min(retryDeadline.left().toSeconds(), 1);
            holdsQueueLock = holdsQueueLock
                    || connection.queryBoolean(SQL.bind("acquireQueueLock", locks.queueLockName(), seconds));
        }
        return true;
    }

    /** Writes the claim row that shows this waiter to {@code inspect}. */
    void recordWaiting() throws SQLException {
        connection.update(buildClaimQuery("writeClaimRow", holdsQueueLock ? AT_HEAD : IN_QUEUE));
    }

    /** Blocks until the claim is at the head of the queue. Returns false if the wait was interrupted. */
    boolean awaitQueueLock() throws SQLException {
        holdsQueueLock = holdsQueueLock
                || connection.queryBoolean(SQL.bind("acquireQueueLock", locks.queueLockName(), MAX_WAIT_SECONDS));
        return holdsQueueLock;
    }

    /**
     * Blocks until the readers have released the row. The server does not detect a dead client during a row-lock wait,
     * so the wait is split into short intervals. The queue lock preserves the claim's position between them.
     */
    boolean awaitRow(BooleanSupplier cancelled) throws SQLException {
        if (token == 0) {
            // allocateToken commits, and a claim row must never be committed. A rollback would cost a log flush.
            connection.update(SQL.bind("deleteClaimRow", namespace, name, claim.id()));
        }
        if (tryLockRow()) {
            return true;
        }
        while (!cancelled.getAsBoolean()) {
            recordWaiting();
            if (lockRow(shared ? "shared" : "exclusive")) {
                return true;
            }
        }
        return false;
    }

    private boolean tryLockRow() throws SQLException {
        while (token == 0) {
            try {
                allocateToken();
            } catch (SQLException e) {
                if (MySqlErrors.INSTANCE.classify(e) != FailureKind.CONFLICT) {
                    throw e;
                }
                connection.update(SQL.bind("rollback"));
            }
        }
        // No writer holds the row while a reader holds the queue lock.
        return lockRow(shared ? "shared" : "exclusiveIfFree");
    }

    /** Runs under the queue lock, so tokens increase in grant order. Commits, so no token repeats after a crash. */
    private void allocateToken() throws SQLException {
        BorrowedConnection.InsertResult insertResult = connection.insert(SQL.bind("allocateToken", namespace, name));
        while (insertResult.key() == 0) {
            requireAlive();
            // The namespace's row has been deleted or switched.
            schema.prepare(connection);
            insertResult = connection.insert(SQL.bind("allocateToken", namespace, name));
        }
        if (insertResult.count() == 1) {
            connection.update(SQL.bind("createRow", namespace, name));
        }
        connection.update(SQL.bind("commit"));
        token = insertResult.key();
    }

    private boolean lockRow(String locking) throws SQLException {
        try {
            while (connection.update(buildClaimQuery("lockRow", SQL.bind(locking))) == 0) {
                requireAlive();
                // The row must be committed before it is locked, or else readers could not share it.
                connection.update(SQL.bind("rollback"));
                connection.update(SQL.bind("createRow", namespace, name));
                connection.update(SQL.bind("commit"));
            }
        } catch (SQLException e) {
            if (MySqlErrors.INSTANCE.classify(e) == FailureKind.CONFLICT) {
                return false;
            }
            throw e;
        }
        if (shared) {
            connection.queryBoolean(SQL.bind("releaseQueueLock", locks.queueLockName()));
            holdsQueueLock = false;
        }
        return true;
    }

    /**
     * Resets the server's idle timer, and returns true if the claim is still valid. Row locks are not replicated, so
     * this throws on a demoted server. A version above a writer's token shows that another server was primary in
     * between.
     */
    boolean ping() throws SQLException {
        long maxVersion = shared || token == 0 ? Long.MAX_VALUE : token;
        Deadline renewed = Deadline.in(claim.lease());
        boolean alive = connection
                .queryRows(
                        SQL.bind("isClaimAliveOnThisConnection", namespace, name, locks.claimLockName(), maxVersion),
                        row -> BorrowedConnection.requirePrimary(row).getBoolean(1))
                .getFirst();
        expiry = renewed;
        return alive;
    }

    boolean isLeaseExpired() {
        return expiry.hasPassed();
    }

    /** An update count of zero may come from the statement's guard condition, and must not be retried indefinitely. */
    private void requireAlive() throws SQLException {
        if (!ping()) {
            throw new SQLException("The claim was released by force, or the driver replaced its connection", "08003");
        }
    }

    /** The queue lock excludes other claims while the row is unlocked and locked again. */
    void downgrade() throws SQLException {
        if (!shared) {
            shared = true;
            connection.update(SQL.bind("rollback"));
            while (!lockRow("shared")) {
                recordWaiting();
            }
        }
    }

    /** Releases the row lock and both user locks, and restores the session's settings. */
    void releaseAndRestore() throws SQLException {
        connection.update(SQL.bind("rollback"));
        connection.update(SQL.bind("unlockAndRestoreSession", locks.queueLockName(), locks.claimLockName()));
    }

    private Query buildClaimQuery(String statement, Object lastArgument) {
        return SQL.bind(
                statement,
                namespace,
                name,
                claim.id(),
                locks.claimLockName(),
                SqlTemplates.toBytes(claim.clientName()),
                shared,
                lastArgument);
    }

    boolean holdsQueueLock() {
        return holdsQueueLock;
    }

    long connectionId() {
        return connectionId;
    }

    long token() {
        return token;
    }
}
