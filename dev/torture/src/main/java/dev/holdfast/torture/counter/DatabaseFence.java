package dev.holdfast.torture.counter;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockLostException;
import dev.holdfast.fixtures.PostgresServer;
import dev.holdfast.fixtures.Server;
import dev.holdfast.jdbc.JdbcFence;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.util.Blocking;
import java.sql.Connection;
import java.sql.SQLException;

/** A {@link JdbcFence} on a separate database server, into which no fault is injected. */
public final class DatabaseFence implements Fence {
    private final Server server = PostgresServer.start();
    private final HikariDataSource pool = new HikariDataSource();
    private final JdbcFence fence;

    public DatabaseFence() {
        pool.setJdbcUrl(server.url());
        pool.setMaximumPoolSize(Workload.LOCKS.size());
        try {
            fence = Blocking.retryWhileUnavailable(() -> JdbcFence.on(pool));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @Override
    public boolean tryAdvance(String lock, long token) {
        try (Connection transaction = pool.getConnection()) {
            transaction.setAutoCommit(false);
            try {
                fence.check(transaction, lock, token);
                transaction.commit();
                return true;
            } catch (LockLostException _) {
                transaction.rollback();
                return false;
            }
        } catch (SQLException e) {
            throw new IllegalStateException("The fence's database failed", e);
        }
    }

    @Override
    public void reset(String lock) {
        throw new UnsupportedOperationException("A move must never reset its fence");
    }

    @Override
    public void close() {
        pool.close();
        server.close();
    }
}
