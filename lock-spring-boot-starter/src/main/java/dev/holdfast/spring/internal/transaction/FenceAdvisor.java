package dev.holdfast.spring.internal.transaction;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.Hold;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.jdbc.JdbcFence;
import dev.holdfast.postgresql.PostgresFence;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spring.WithLock;
import dev.holdfast.spring.internal.client.HoldfastProperties;
import dev.holdfast.spring.internal.hold.HoldContext;
import dev.holdfast.spring.internal.hold.InvocationHolds;
import dev.holdfast.spring.internal.metadata.LockedMethodRegistry;
import dev.holdfast.spring.internal.support.OptionalLibrary;
import java.lang.System.Logger.Level;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.time.Duration;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.InvalidDataAccessResourceUsageException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Checks the fence inside a method's transaction. It has the lowest precedence and is registered last, so it is innermost. */
@SuppressWarnings("serial")
public // Spring's base class is Serializable, and this is never serialized.
final class FenceAdvisor extends StaticMethodMatcherPointcutAdvisor
        implements SmartInitializingSingleton, DisposableBean {
    private static final String MISSING_TABLE_SQL_STATE = "42S0";
    private static final String MISSING_POSTGRES_TABLE_SQL_STATE = "42P01";
    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);

    /** Either kind of fence, since either class may be absent. */
    private interface StrictCheck {
        void checkStrictly(Connection transaction, String resource, long token) throws SQLException;
    }

    private final ListableBeanFactory beans;
    private final LockedMethodRegistry methods;
    private final SingletonSupplier<StrictCheck> fence;
    private final Thread retryThread = new Thread(this::retryUntilFenceExists, "holdfast-fence-retry");
    private volatile boolean closed;

    FenceAdvisor(ListableBeanFactory beans, LockedMethodRegistry methods) {
        this.beans = beans;
        this.methods = methods;
        this.fence = SingletonSupplier.of(this::findFence);
        setAdvice((MethodInterceptor) call -> {
            checkFence(call.getMethod(), HoldContext.getInnermost());
            return call.proceed();
        });
    }

    @Override
    public boolean matches(Method method, Class<?> beanType) {
        WithLock lock = LockedMethodRegistry.findWithLock(method, beanType);
        return lock != null && lock.fence();
    }

    /** Creates the fence, and so its table, only in an application that uses it. */
    @Override
    public void afterSingletonsInstantiated() {
        if (methods.hasFences()) {
            if (beans.getBeanNamesForType(PlatformTransactionManager.class).length == 0) {
                throw new IllegalStateException("@WithLock(fence = true) needs a JDBC or JPA transaction manager bean");
            }
            try {
                getFence();
            } catch (LockUnavailableException e) {
                if (beans.getBean(HoldfastProperties.class).failFast()
                        || (e.getCause() instanceof StoreException cause && !cause.isTransient())) {
                    throw e;
                }
                LOGGER.log(
                        Level.WARNING,
                        "Starting without the fence. Fenced methods fail until its database is back. "
                                + e.getMessage());
                retryThread.setDaemon(true);
                retryThread.start();
            }
        }
    }

    /** A call could create the fence too, but needs a second connection for that, which other callers may have taken. */
    private void retryUntilFenceExists() {
        while (!closed) {
            try {
                Thread.sleep(RETRY_INTERVAL);
                getFence();
                return;
            } catch (LockUnavailableException _) {
                // The database is still down, so the loop tries again.
            } catch (InterruptedException | RuntimeException e) {
                // The application is closing, or the first fenced call will report the same failure.
                return;
            }
        }
    }

    @Override
    public void destroy() {
        closed = true;
        retryThread.interrupt();
    }

    /** Beside lock-jdbc, a {@code PostgresFence} bean can only be the application's own, so it goes first. */
    private @Nullable StrictCheck findFence() {
        StrictCheck found = isPresent(OptionalLibrary.LOCK_POSTGRESQL) ? PostgresFenceLookup.find(beans) : null;
        return found == null && isPresent(OptionalLibrary.LOCK_JDBC) ? JdbcFenceLookup.find(beans) : found;
    }

    private boolean isPresent(OptionalLibrary library) {
        return library.isPresentIn(
                beans instanceof ConfigurableBeanFactory factory ? factory.getBeanClassLoader() : null);
    }

    private static final class JdbcFenceLookup {
        static @Nullable StrictCheck find(ListableBeanFactory beans) {
            JdbcFence fence = beans.getBeanProvider(JdbcFence.class).getIfUnique();
            return fence == null ? null : fence::checkStrictly;
        }
    }

    private static final class PostgresFenceLookup {
        static @Nullable StrictCheck find(ListableBeanFactory beans) {
            PostgresFence fence = beans.getBeanProvider(PostgresFence.class).getIfUnique();
            return fence == null ? null : fence::checkStrictly;
        }
    }

    private StrictCheck getFence() {
        StrictCheck found;
        try {
            found = fence.get();
        } catch (BeanCreationException e) {
            for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                if (cause instanceof LockUnavailableException unavailable) {
                    throw unavailable;
                }
            }
            throw e;
        }
        if (found == null) {
            throw new IllegalStateException("@WithLock(fence = true) needs one DataSource bean or a @Primary one,"
                    + " or else one JdbcFence bean, or PostgresFence bean");
        }
        return found;
    }

    private void checkFence(Method method, InvocationHolds holds) {
        try {
            List<Connection> connections = JdbcTransactions.getConnections();
            if (connections.isEmpty()) {
                throw new IllegalTransactionStateException("@WithLock on " + ClassUtils.getQualifiedMethodName(method)
                        + ": fence = true needs a JDBC or JPA transaction, and this call has none. Add @Transactional");
            }
            if (TransactionHoldBinder.HAS_HIBERNATE && StalePersistenceContextMarker.isCurrentTransactionMarked()) {
                throw new IllegalTransactionStateException(
                        "@WithLock on " + ClassUtils.getQualifiedMethodName(method)
                                + ": the EntityManager has entities from before this transaction, and would serve them as they"
                                + " were before the lock. Set spring.jpa.open-in-view=false, or clear it before the transaction");
            }
            for (Connection connection : connections) {
                for (Hold hold : holds.holds()) {
                    getFence().checkStrictly(connection, hold.name(), hold.token());
                }
            }
        } catch (SQLException e) {
            throw translate(e);
        }
    }

    private static DataAccessException translate(SQLException e) {
        if (e instanceof SQLTransactionRollbackException) {
            return new ConcurrencyFailureException(e.getMessage(), e);
        } else if (String.valueOf(e.getSQLState()).startsWith(MISSING_TABLE_SQL_STATE)) {
            return new InvalidDataAccessResourceUsageException(
                    "This transaction's database has no table holdfast_fence. Run dev/holdfast/jdbc/mysql/fence-schema.sql"
                            + " from the lock-jdbc jar in it",
                    e);
        } else if (MISSING_POSTGRES_TABLE_SQL_STATE.equals(e.getSQLState())) {
            return new InvalidDataAccessResourceUsageException(
                    "This transaction's database has no table holdfast.fence. Run"
                            + " dev/holdfast/jdbc/common/postgresql/fence-schema.sql from the lock-jdbc-common jar in it",
                    e);
        }
        String task = "Checking the fence";
        DataAccessException translated = new SQLExceptionSubclassTranslator().translate(task, null, e);
        return translated != null ? translated : new UncategorizedSQLException(task, null, e);
    }
}
