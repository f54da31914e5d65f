package dev.holdfast.spring.internal.transaction;

import jakarta.persistence.PersistenceException;
import org.hibernate.Session;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Marks a transaction that began with entities in its persistence context, as under open-in-view. Hibernate serves those from
 * memory, so they can be older than the transaction's snapshot, which is all that the fence can check.
 */
final class StalePersistenceContextMarker implements TransactionSynchronization {
    private final Session session;

    private StalePersistenceContextMarker(Session session) {
        this.session = session;
    }

    /** Checks the transaction that {@code manager} has just begun. */
    static void markIfStale(Object manager) {
        if (manager instanceof JpaTransactionManager jpa
                && TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.getResource(jpa.getResourceFactory())
                        instanceof EntityManagerHolder holder) {
            StalePersistenceContextMarker marker;
            try {
                marker = new StalePersistenceContextMarker(
                        holder.getEntityManager().unwrap(Session.class));
            } catch (PersistenceException otherProvider) {
                return;
            }
            if (marker.hasEntities()) {
                TransactionSynchronizationManager.registerSynchronization(marker);
            }
        }
    }

    static boolean isCurrentTransactionMarked() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.getSynchronizations().stream()
                        .anyMatch(each -> each instanceof StalePersistenceContextMarker marker && marker.hasEntities());
    }

    private boolean hasEntities() {
        return session.getStatistics().getEntityCount() > 0;
    }
}
