package dev.holdfast.postgresql;

import static dev.holdfast.postgresql.Sandbox.WAIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.jdbc.common.OwnedConnectionPool;
import dev.holdfast.jdbc.common.postgresql.PostgresErrors;
import dev.holdfast.spi.Deadline;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

/** The pool of a URL, which MySQL uses too, while connecting is slow. */
class PoolTest {
    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private final Semaphore connectPermits = new Semaphore(1);
    private final OwnedConnectionPool pool =
            new OwnedConnectionPool(this::openConnection, PostgresErrors.INSTANCE, 16, new TestContext("a"));

    private Connection openConnection() throws SQLException {
        connectPermits.acquireUninterruptibly();
        return DriverManager.getConnection(sandbox.url());
    }

    /** Pins {@code HikariPool.getConnection(long)}. HikariCP's public API has only a pool-wide timeout, 30 s by default. */
    @Test
    void borrowFromExhaustedPoolFailsAtDeadlineOfCall() throws SQLException {
        OwnedConnectionPool singlePool =
                new OwnedConnectionPool(this::openConnection, PostgresErrors.INSTANCE, 1, new TestContext("b"));
        sandbox.own(singlePool::close);
        sandbox.own(pool::close);
        try (Connection _ = singlePool.borrow(Deadline.in(WAIT))) {
            Deadline upperBound = Deadline.in(Duration.ofSeconds(20));
            assertThatThrownBy(() -> singlePool.borrow(Deadline.in(Duration.ofMillis(100))))
                    .hasMessageContaining("pool-size");
            assertThat(upperBound.hasPassed()).isFalse();
        }
    }

    @Test
    void borrowTimeoutWhilePoolFillsDoesNotEvictActiveConnections() throws SQLException {
        sandbox.own(pool::close);
        sandbox.own(() -> connectPermits.release(100));
        PGConnection only;
        try (Connection inUse = pool.borrow(Deadline.in(WAIT))) {
            only = inUse.unwrap(PGConnection.class);
            assertThatThrownBy(() -> pool.borrow(Deadline.in(Duration.ofMillis(500))))
                    .isInstanceOf(SQLException.class);
            pool.evictIdleConnections();
        }

        try (Connection next = pool.borrow(Deadline.in(Duration.ofSeconds(10)))) {
            assertThat(next.unwrap(PGConnection.class)).isSameAs(only);
        }
    }
}
