package dev.holdfast.spring.internal.transaction;

import dev.holdfast.LockLostException;
import dev.holdfast.spring.internal.hold.HoldContext;
import dev.holdfast.spring.internal.hold.RefCountedHold;
import dev.holdfast.spring.internal.support.OptionalLibrary;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Makes a lock outlive the transactions that it protects, and a lost lock roll them back. */
public final class TransactionHoldBinder implements BeanPostProcessor, PriorityOrdered {
    static final boolean HAS_HIBERNATE =
            OptionalLibrary.HIBERNATE.isPresent() && OptionalLibrary.SPRING_ORM.isPresent();

    /** Gives the thread's transaction, if there is one, a reference on {@code hold}. */
    public static void bind(RefCountedHold hold) {
        if (TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(new HoldSynchronization(hold));
        }
    }

    /** Watches for transactions that begin under a lock: the method's own, and those of whatever it calls. */
    @Override
    public Object postProcessBeforeInitialization(Object bean, String beanName) {
        if (bean instanceof ConfigurableTransactionManager manager && bean instanceof PlatformTransactionManager) {
            // The manager's own list may be immutable.
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(new TransactionExecutionListener() {
                @Override
                public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
                    if (failure == null) {
                        HoldContext.getInvocations()
                                .forEach(invocation -> invocation.holds().forEach(TransactionHoldBinder::bind));
                        if (HAS_HIBERNATE) {
                            StalePersistenceContextMarker.markIfStale(manager);
                        }
                    }
                }
            });
            manager.setTransactionExecutionListeners(listeners);
        }
        return bean;
    }

    /** Early, so that a transaction manager that another post-processor needs is not missed. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /** Not a record: Spring keeps synchronizations in a set, and each one for the same hold has its own reference. */
    private static final class HoldSynchronization implements TransactionSynchronization {
        private final RefCountedHold hold;
        /** False if the hold was closed already, in which case the commit fails. */
        private final boolean isRetained;

        HoldSynchronization(RefCountedHold hold) {
            this.hold = hold;
            isRetained = hold.tryRetain();
        }

        @Override
        public void beforeCommit(boolean readOnly) {
            hold.ensureValid();
        }

        @Override
        public void afterCompletion(int status) {
            try {
                if (isRetained) {
                    hold.release();
                }
            } catch (LockLostException lost) {
                // After a rollback the loss is harmless. After a commit the caller cannot be notified, so Spring logs
                // it.
                if (status != STATUS_ROLLED_BACK) {
                    throw lost;
                }
            }
        }
    }
}
