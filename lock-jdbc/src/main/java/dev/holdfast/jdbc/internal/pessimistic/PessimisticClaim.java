package dev.holdfast.jdbc.internal.pessimistic;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.FailureKind;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.internal.mysql.MySqlErrors;
import dev.holdfast.jdbc.internal.mysql.MySqlExecutor;
import dev.holdfast.jdbc.internal.mysql.MySqlSchema;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of one pessimistic claim and its connection.
 *
 * <p>Only the holder of {@code connectionPermit} runs statements on the connection: first the thread in {@link #start},
 * then the waiter thread while {@code WAITING}, then each renewal, downgrade or release. Other threads can only abort
 * the socket, or send {@code KILL} on another connection. A connection that a {@code KILL} may still reach never
 * returns to the pool.
 */
final class PessimisticClaim {
    private static final SqlTemplates SQL = RowLock.SQL;

    /** A connection that fails within this time was already dead before the call. */
    private static final Duration IMMEDIATE_FAILURE_THRESHOLD = Duration.ofMillis(250);

    /** What all claims of a store share. */
    record Dependencies(
            MySqlExecutor database,
            MySqlSchema schema,
            ConnectionBudget budget,
            StoreContext context,
            LongSupplier activeClaimCount) {}

    private enum State {
        STARTING,
        /** A waiter thread is blocked on the connection. */
        WAITING,
        HELD,
        /** The wait was interrupted, and the connection is still usable. */
        STOPPED,
        /** The connection was discarded, but the server may still have its session. */
        BROKEN,
        ENDED
    }

    private final Dependencies dependencies;
    private final Claim claim;
    private final UserLocks locks;

    /** Exclusive access to the connection. It has no permit at first, because {@link #start} owns it. */
    private final Semaphore connectionPermit = new Semaphore(0);
    /** Prevents one release from returning the connection while another is interrupting it. */
    private final Semaphore releasePermit = new Semaphore(1);

    // Written only by the holder of connectionPermit.
    private volatile State state = State.STARTING;
    private volatile @Nullable BorrowedConnection connection;
    private @Nullable RowLock rowLock;
    private volatile boolean holdsQueueLock;
    private volatile boolean lost;

    private volatile boolean cancelled;
    /** This client closed the connection, so its failure is no sign of a loss. */
    private volatile boolean abandoned;
    /** A {@code KILL QUERY} may still be in flight, so the connection must not be reused. */
    private volatile boolean killPending;

    PessimisticClaim(Dependencies dependencies, Claim claim, UserLocks locks) {
        this.dependencies = dependencies;
        this.claim = claim;
        this.locks = locks;
    }

    /** Acquires the lock, or starts a waiter thread and returns once the server has enqueued it. */
    ClaimStatus start(Deadline deadline) {
        boolean handedOver = false;
        long connectionId;
        try {
            RowLock lock = tryTakeOnPrimary(deadline);
            if (state == State.HELD) {
                return ClaimStatus.held(lock.token(), claim.lease());
            } else if (!claim.mayWait()) {
                returnConnection();
                return ClaimStatus.busy();
            }
            connectionId = lock.connectionId();
            startWaiting(lock);
            handedOver = true;
        } catch (SQLException e) {
            fail(e);
            throw dependencies.database().recreateTablesAndTranslate(e, deadline);
        } finally {
            if (!handedOver) {
                connectionPermit.release();
            }
        }
        awaitEnqueued(connectionId, deadline);
        return ClaimStatus.waiting(claim.lease());
    }

    /** After a switchover, the pool may hold many connections to the old primary. Each is discarded in turn. */
    private RowLock tryTakeOnPrimary(Deadline deadline) throws SQLException {
        Deadline retryDeadline = deadline.halfway();
        for (int failures = 1; ; failures++) {
            RowLock lock = open(deadline);
            try {
                state = lock.tryTake(deadline) ? State.HELD : State.STARTING;
                return lock;
            } catch (SQLException e) {
                if (MySqlErrors.INSTANCE.classify(e) != FailureKind.READ_ONLY || retryDeadline.hasPassed()) {
                    throw e;
                }
                fail(e);
                retryDeadline.pause(MySqlExecutor.BACKOFF.after(failures));
            }
        }
    }

    private RowLock open(Deadline deadline) {
        dependencies.budget().acquireClaimPermit(deadline.halfway(), dependencies.activeClaimCount());
        try {
            BorrowedConnection borrowed = dependencies.database().borrow(deadline, true);
            connection = borrowed;
            rowLock = new RowLock(borrowed, dependencies.schema(), claim, locks);
            return rowLock;
        } catch (RuntimeException e) {
            dependencies.budget().releaseClaimPermit();
            throw e;
        }
    }

    private void startWaiting(RowLock lock) throws SQLException {
        lock.recordWaiting();
        try {
            dependencies.budget().acquireWaiterPermit();
        } catch (StoreException refused) {
            returnConnection();
            throw refused;
        }
        holdsQueueLock = lock.holdsQueueLock();
        state = State.WAITING;
        dependencies.context().executor().execute(() -> awaitGrant(lock));
    }

    /** A claim that starts after this one returns must be enqueued behind it (rule 4.1). */
    private void awaitEnqueued(long connectionId, Deadline deadline) {
        Deadline retryDeadline = deadline.halfway();
        for (int tries = 0; state == State.WAITING && !holdsQueueLock && !retryDeadline.hasPassed(); tries++) {
            retryDeadline.pause(MySqlExecutor.BACKOFF.after(tries + 1));
            if (dependencies.database().run(deadline, other -> isWaitingForQueueLock(other, connectionId))) {
                return;
            }
        }
    }

    private static boolean isWaitingForQueueLock(BorrowedConnection other, long connectionId) throws SQLException {
        return other.queryRows(
                        SQL.bind("connections"),
                        each -> each.getLong("Id") == connectionId && "User lock".equals(each.getString("State")))
                .contains(true);
    }

    private void awaitGrant(RowLock lock) {
        boolean granted = false;
        try {
            connection().setDeadline(null);
            holdsQueueLock = !cancelled && lock.awaitQueueLock();
            if (holdsQueueLock && lock.awaitRow(() -> cancelled)) {
                // Every WAITING status was computed before this ping, so its validity also covers the grant.
                state = State.HELD;
                connection().setDeadline(Deadline.in(claim.lease()));
                granted = lock.ping();
            } else {
                state = State.STOPPED;
            }
        } catch (SQLException e) {
            if (MySqlErrors.isInterruption(e)) {
                state = State.STOPPED;
            } else {
                fail(e);
            }
        } catch (RuntimeException e) {
            // The engine sends a new claim, which hits the same exception on a thread that can report it.
            state = State.STOPPED;
        } finally {
            dependencies.budget().releaseWaiterPermit();
            long token = lock.token();
            connectionPermit.release();
            if (granted) {
                dependencies.context().granted(claim.id(), token);
            } else {
                dependencies.context().renewNow(claim.id());
            }
        }
    }

    /** Checks a waiter through another connection, and a holder through its own. */
    ClaimStatus renew(Deadline deadline) {
        if (state == State.WAITING) {
            return dependencies
                            .database()
                            .run(deadline, other -> PessimisticTables.isClaimAlive(other, locks.claimLockName()))
                    ? ClaimStatus.waiting(claim.lease())
                    : ClaimStatus.gone();
        }
        acquire(connectionPermit, deadline);
        try {
            // A ping timeout closes the connection and drops the lock, so the ping may take a full lease.
            return state == State.HELD && getRowLock(Deadline.in(claim.lease())).ping()
                    ? ClaimStatus.held(Objects.requireNonNull(rowLock).token(), claim.lease())
                    : ClaimStatus.gone();
        } catch (SQLException e) {
            if (!endsClaim(e)) {
                throw dependencies.database().recreateTablesAndTranslate(e, deadline);
            }
            lost |= !abandoned;
            fail(e);
            return ClaimStatus.gone();
        } finally {
            connectionPermit.release();
        }
    }

    /** May take a full lease, like a ping. On failure the row may be unlocked, so the claim is abandoned. */
    void downgrade(Deadline deadline) {
        acquire(connectionPermit, deadline);
        try {
            if (state == State.HELD) {
                getRowLock(Deadline.in(claim.lease())).downgrade();
            }
        } catch (SQLException e) {
            lost |= !abandoned;
            fail(e);
            dependencies.context().renewNow(claim.id());
        } finally {
            connectionPermit.release();
        }
    }

    /** Returns false if the claim had been dropped or revoked. After a failure, it must be called again. */
    boolean release(Deadline deadline) {
        cancelled = true;
        acquire(releasePermit, deadline);
        try {
            stopWaiting(deadline);
            try {
                releaseOnServer(deadline);
            } finally {
                connectionPermit.release();
            }
            return !lost;
        } finally {
            releasePermit.release();
        }
    }

    /** Acquires {@code connectionPermit}, and aborts the connection if it is unresponsive. */
    private void stopWaiting(Deadline deadline) {
        boolean stopped = false;
        try {
            stopped = interruptWait(deadline);
        } finally {
            // In these states, the holder of connectionPermit never returns the connection to the pool.
            if (!stopped && (state == State.WAITING || state == State.HELD)) {
                abandon();
            }
        }
        if (!stopped) {
            acquire(connectionPermit, deadline);
        }
    }

    /**
     * Returns true if it acquired {@code connectionPermit}. A {@code KILL QUERY} that arrives before the blocking
     * statement has no effect, so it is repeated.
     */
    private boolean interruptWait(Deadline deadline) {
        Deadline retryDeadline = deadline.halfway();
        for (int tries = 2; state == State.WAITING && !retryDeadline.hasPassed(); tries++) {
            boolean wasKillPending = killPending;
            killPending = true;
            if (!dependencies.database().runUnlessInDoubt(deadline, other -> kill(other, "interrupt"))) {
                // The server has closed the connection, but the waiter thread has not noticed yet.
                return false;
            }
            killPending = wasKillPending;
            if (retryDeadline
                    .within(Duration.ofMillis(1L << Math.min(tries, 8)))
                    .tryAcquire(connectionPermit)) {
                return true;
            }
        }
        return retryDeadline.tryAcquire(connectionPermit);
    }

    private void releaseOnServer(Deadline deadline) {
        if (connection != null) {
            Deadline immediateFailureDeadline = deadline.halfway().within(IMMEDIATE_FAILURE_THRESHOLD);
            boolean pinging = state == State.HELD;
            boolean expired = Objects.requireNonNull(rowLock).isLeaseExpired();
            try {
                RowLock lock = getRowLock(deadline);
                // An overloaded server may not have dropped an expired claim yet.
                lost = pinging && (!lock.ping() || expired);
                pinging = false;
                returnConnection();
            } catch (SQLException e) {
                FailureKind failure = MySqlErrors.INSTANCE.classify(e);
                boolean wasDead = failure == FailureKind.DISCONNECTED
                        && (expired || (!abandoned && !immediateFailureDeadline.hasPassed()));
                lost |= pinging && (wasDead || failure == FailureKind.READ_ONLY);
                fail(e);
                if (failure == FailureKind.MISSING_TABLE) {
                    throw dependencies.database().recreateTablesAndTranslate(e, deadline);
                }
            }
        }
        if (state == State.BROKEN) {
            dependencies.database().run(deadline, other -> kill(other, "disconnect"));
        }
        state = State.ENDED;
    }

    /** Returns false if the server has no connection of this claim. */
    private boolean kill(BorrowedConnection other, String statement) throws SQLException {
        try {
            other.update(SQL.bind(statement, locks.claimLockName()));
            return true;
        } catch (SQLException e) {
            if (MySqlErrors.isNoSuchConnection(e)) {
                return false;
            }
            throw e;
        }
    }

    private static boolean endsClaim(SQLException e) {
        FailureKind failure = MySqlErrors.INSTANCE.classify(e);
        return failure == FailureKind.DISCONNECTED || failure == FailureKind.READ_ONLY;
    }

    private static void acquire(Semaphore permit, Deadline deadline) {
        if (!deadline.tryAcquire(permit)) {
            throw MySqlErrors.INSTANCE.translate(MySqlExecutor.newTimeoutException());
        }
    }

    private void returnConnection() throws SQLException {
        Objects.requireNonNull(rowLock).releaseAndRestore();
        if (killPending) {
            connection().discard();
        } else {
            connection().close();
        }
        end(State.ENDED);
    }

    private void fail(SQLException cause) {
        dependencies.database().recordFailure(connection(), cause);
        connection().discard();
        end(State.BROKEN);
    }

    private void end(State finalState) {
        connection = null;
        state = finalState;
        dependencies.budget().releaseClaimPermit();
    }

    /** Aborts the connection from any thread, which ends a statement that is blocked on it. */
    void abandon() {
        abandoned = true;
        BorrowedConnection current = connection;
        if (current != null) {
            current.discard();
        }
    }

    /** Returns true if the claim is held or waiting, and is not being released. */
    boolean isActive() {
        return !cancelled && (state == State.WAITING || state == State.HELD);
    }

    private RowLock getRowLock(Deadline deadline) {
        connection().setDeadline(deadline);
        return Objects.requireNonNull(rowLock);
    }

    private BorrowedConnection connection() {
        return Objects.requireNonNull(connection);
    }
}
