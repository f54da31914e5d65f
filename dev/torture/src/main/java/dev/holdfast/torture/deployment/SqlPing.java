package dev.holdfast.torture.deployment;

import dev.holdfast.fixtures.Server;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Pings a database server over a persistent connection, because a login per ping would cost more than the locks do. */
final class SqlPing implements AutoCloseable {
    // Guarded by this.
    private @Nullable Server server;
    private @Nullable Connection connection;

    synchronized void send(Server target) throws SQLException {
        if (connection == null || !target.equals(server) || !connection.isValid(0)) {
            close();
            connection = DriverManager.getConnection(target.url());
            server = target;
        }
    }

    @Override
    public synchronized void close() {
        try {
            if (connection != null) {
                connection.close();
            }
        } catch (SQLException _) {
            // The server is down.
        }
        connection = null;
    }
}
