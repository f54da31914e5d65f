package dev.holdfast.jdbc.internal.pessimistic;

import dev.holdfast.LockInfo;
import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.internal.mysql.LockingVariant;
import dev.holdfast.jdbc.internal.mysql.MySqlErrors;
import dev.holdfast.jdbc.internal.mysql.MySqlExecutor;
import dev.holdfast.jdbc.internal.mysql.MySqlProbes;
import dev.holdfast.jdbc.internal.mysql.MySqlStore;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * The pessimistic variant. Each claim has a dedicated connection, on which it blocks in the server and then holds a row
 * lock in an open transaction. Each waiter occupies a thread of the client's executor; {@link ConnectionBudget} bounds
 * their number.
 */
public final class PessimisticStore extends MySqlStore {
    /** An unresponsive connection occupies one thread for its ping, and one for each retried renewal. */
    private static final int RENEWALS_PER_CONNECTION = 8;

    private record Key(String name, String claimId) {}

    private final Map<Key, PessimisticClaim> claims = new ConcurrentHashMap<>();
    /** Bounds the renewals and downgrades that occupy threads of the client's executor. */
    private final Semaphore renewalPermits;

    private final PessimisticClaim.Dependencies dependencies;
    private final PessimisticTables tables;

    public PessimisticStore(Options options, ConnectionBudget budget, StoreContext context) {
        super(LockingVariant.PESSIMISTIC, options, context, PessimisticStore::requireDedicatedConnections);
        renewalPermits = new Semaphore(budget.connections() * RENEWALS_PER_CONNECTION);
        dependencies = new PessimisticClaim.Dependencies(
                database,
                schema,
                budget,
                context,
                () -> claims.values().stream()
                        .filter(PessimisticClaim::isActive)
                        .count());
        tables = new PessimisticTables(database, namespace, context.lease());
        startCleanUp(tables::sweep);
    }

    /** Fails at connect time if a SQL filter or a routing data source rejects the statements of a claim. */
    private static boolean requireDedicatedConnections(BorrowedConnection connection) throws SQLException {
        String remedy = ". Use optimistic locks, or give these a plain data source for the primary";
        if (connection.usesLockingReads()) {
            throw StoreException.permanentFailure(
                    "The data source sends reads to another server than writes, and a pessimistic lock lives in one"
                            + " connection" + remedy,
                    null);
        }
        try {
            RowLock.configureSession(connection, Duration.ofMinutes(1));
            connection.update(RowLock.SQL.bind("restoreSession"));
        } catch (RuntimeException e) {
            throw StoreException.permanentFailure(
                    "The data source cannot run the statements of pessimistic locks ("
                            + e.getClass().getName() + ")" + remedy,
                    e);
        }
        MySqlProbes.requireRowLocks(connection, List.of("holdfast_row", "holdfast_claim"));
        return true;
    }

    /** A claim whose start fails is kept until the engine releases it, since the server may have some of it. */
    @Override
    public ClaimStatus claim(Claim claim) {
        Key key = toKey(claim);
        PessimisticClaim pessimisticClaim = new PessimisticClaim(dependencies, claim, getUserLocks(key));
        if (claims.putIfAbsent(key, pessimisticClaim) != null) {
            return renew(List.of(claim)).getFirst();
        }
        try {
            ClaimStatus status = pessimisticClaim.start(context.deadline());
            if (status.state() == ClaimStatus.State.BUSY) {
                claims.remove(key);
            }
            return status;
        } catch (StoreException e) {
            if (!e.mayHaveTakenEffect()) {
                claims.remove(key);
            }
            throw e;
        }
    }

    /** Renews concurrently, so that one unresponsive connection does not delay the others. */
    @Override
    public List<ClaimStatus> renew(List<Claim> batch) {
        Deadline deadline = context.deadline();
        List<CompletableFuture<ClaimStatus>> calls = batch.stream()
                .map(claim -> claims.get(toKey(claim)))
                .map(pessimisticClaim -> pessimisticClaim == null
                        ? CompletableFuture.completedFuture(ClaimStatus.gone())
                        : submitRenewal(() -> pessimisticClaim.renew(deadline)))
                .toList();
        return calls.stream()
                .map(call -> {
                    try {
                        return awaitResult(call, deadline);
                    } catch (StoreException e) {
                        return ClaimStatus.failed(e);
                    }
                })
                .toList();
    }

    @Override
    public boolean release(String name, String claimId) {
        Key key = new Key(name, claimId);
        PessimisticClaim pessimisticClaim = claims.get(key);
        if (pessimisticClaim == null) {
            return isClaimId(claimId) && tables.revoke(getUserLocks(key).claimLockName());
        }
        boolean found = pessimisticClaim.release(context.deadline());
        claims.remove(key);
        return found;
    }

    @Override
    public void downgrade(Claim claim) {
        PessimisticClaim pessimisticClaim = claims.get(toKey(claim));
        if (pessimisticClaim != null) {
            Deadline deadline = context.deadline();
            awaitResult(
                    submitRenewal(() -> {
                        pessimisticClaim.downgrade(deadline);
                        return claim;
                    }),
                    deadline);
        }
    }

    private <T> CompletableFuture<T> submitRenewal(Supplier<T> call) {
        if (!renewalPermits.tryAcquire()) {
            return CompletableFuture.failedFuture(
                    StoreException.transientFailure("Too many earlier renewals are still waiting for MySQL", null));
        }
        try {
            return CompletableFuture.supplyAsync(call, context.executor())
                    .whenComplete((_, _) -> renewalPermits.release());
        } catch (RuntimeException | Error e) {
            renewalPermits.release();
            throw e;
        }
    }

    /** The call continues after the deadline: cancelling it would close the connection and drop the claim. */
    private static <T> T awaitResult(CompletableFuture<T> call, Deadline deadline) {
        return deadline.getResult(call, () -> MySqlErrors.INSTANCE.translate(MySqlExecutor.newTimeoutException()));
    }

    @Override
    public LockInfo inspect(String name) {
        return tables.inspect(
                name,
                getUserLocks(new Key(name, "")).queueLockName(),
                context.deadline().halfway());
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return tables.listRange(SqlTemplates.toBytes(prefix), SqlTemplates.getPrefixUpperBound(prefix)).stream()
                .limit(limit)
                .toList();
    }

    private static Key toKey(Claim claim) {
        return new Key(claim.name(), claim.id());
    }

    private UserLocks getUserLocks(Key key) {
        return UserLocks.of(server.database(), namespace, key.name(), key.claimId());
    }

    /** A claim remains only if its release failed. Closing its socket makes the server drop it. */
    @Override
    protected void closeResources() {
        claims.values().forEach(PessimisticClaim::abandon);
    }
}
