package dev.holdfast.spring.internal.transaction;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.spring.internal.metadata.TransactionDeclarations;
import java.lang.System.Logger.Level;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** Warns, once for each method, of a lock that is entered in a transaction whose snapshot may be older than the lock. */
public final class SnapshotWarning {
    private final Set<Method> warnedMethods = ConcurrentHashMap.newKeySet();

    /** Querying the isolation level can cost a round trip, so it is done only once for each method. */
    private final Set<Method> queriedMethods = ConcurrentHashMap.newKeySet();

    public void warnIfSnapshotMayBeStale(Method method, Class<?> beanType) {
        if (TransactionSynchronizationManager.isActualTransactionActive()
                && !warnedMethods.contains(method)
                && TransactionDeclarations.joinsCallerTransaction(method, beanType)
                && isRepeatableRead(method)
                && warnedMethods.add(method)) {
            LOGGER.log(
                    Level.WARNING,
                    "@WithLock on " + ClassUtils.getQualifiedMethodName(method, beanType)
                            + " was entered inside a REPEATABLE READ transaction. If that has read anything, the method sees the"
                            + " data from before the last holder's commit, and can undo it. Set fence = true and retry the"
                            + " transaction, or take the lock before the transaction begins, or use READ COMMITTED");
        }
    }

    private boolean isRepeatableRead(Method method) {
        Integer level = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        if (level != null) {
            return level == Connection.TRANSACTION_REPEATABLE_READ;
        }
        try {
            if (queriedMethods.add(method)) {
                for (Connection connection : JdbcTransactions.getConnections()) {
                    if (connection.getTransactionIsolation() == Connection.TRANSACTION_REPEATABLE_READ) {
                        return true;
                    }
                }
            }
        } catch (SQLException | RuntimeException e) {
            // A warning must not fail the call, whose own statements will meet the same failure.
            queriedMethods.remove(method);
        }
        return false;
    }
}
