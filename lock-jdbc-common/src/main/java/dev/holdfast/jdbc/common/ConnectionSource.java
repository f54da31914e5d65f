package dev.holdfast.jdbc.common;

import dev.holdfast.spi.Deadline;
import java.sql.Connection;
import java.sql.SQLException;

/** Provides connections, from the client's own pool or from the application's data source. */
public interface ConnectionSource {

    Connection borrow(Deadline deadline) throws SQLException;

    /**
     * Returns the connection that opens the store. A connection failure should be thrown at once, with the server's
     * message.
     */
    default Connection borrowForSetup(Deadline deadline) throws SQLException {
        return borrow(deadline);
    }

    /**
     * Returns true if {@link #borrow} may run on an application thread. An application's data source may block
     * indefinitely, or return the connection of that thread's transaction.
     */
    default boolean honorsDeadline() {
        return false;
    }

    /**
     * Closes idle connections, which may point to a failed server. Returns false if the source does not support that.
     */
    default boolean evictIdleConnections() {
        return false;
    }

    /** Returns the maximum pool size, or zero if it is unknown. */
    int getMaxSize();

    default void close() {}
}
