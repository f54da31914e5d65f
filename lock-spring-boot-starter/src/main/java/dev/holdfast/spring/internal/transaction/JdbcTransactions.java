package dev.holdfast.spring.internal.transaction;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Finds the JDBC transactions of this thread, which Spring's JDBC and JPA transaction managers both expose. */
final class JdbcTransactions {
    private JdbcTransactions() {}

    /** Returns the connection of each open transaction. Behind a routing data source, that is the one that was chosen. */
    static List<Connection> getConnections() throws SQLException {
        List<Connection> open = new ArrayList<>();
        if (TransactionSynchronizationManager.isActualTransactionActive()) {
            for (Object resource :
                    TransactionSynchronizationManager.getResourceMap().values()) {
                if (resource instanceof ConnectionHolder holder
                        && holder.getConnectionHandle() != null
                        && !holder.getConnection().getAutoCommit()) {
                    open.add(holder.getConnection());
                }
            }
        }
        return open;
    }
}
