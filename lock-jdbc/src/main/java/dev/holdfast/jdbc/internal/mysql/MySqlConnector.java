package dev.holdfast.jdbc.internal.mysql;

import com.mysql.cj.conf.ConnectionUrl;
import com.mysql.cj.conf.HostInfo;
import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.jdbc.ConnectionImpl;
import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.OwnedConnectionPool;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreUrl;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/**
 * Opens connections to the primary among a URL's hosts. Connector/J's own failover cannot tell a primary from a replica,
 * and moves an open connection between hosts, which would silently drop a pessimistic lock.
 */
public final class MySqlConnector implements OwnedConnectionPool.Connector {
    private final ConnectionUrl url;
    private final String address;
    private final Duration timeout;
    /** The host of the last successful connection, which is tried first to avoid waiting for a dead host. */
    private volatile int preferredHostIndex;

    public MySqlConnector(StoreUrl storeUrl, Duration timeout) {
        this.timeout = timeout;
        address = storeUrl.toString();
        String millis = Long.toString(timeout.toMillis());
        Properties properties = new Properties();
        properties.putAll(Map.of(
                "connectTimeout", millis,
                "socketTimeout", millis,
                "useLocalSessionState", "true",
                "useServerPrepStmts", "true",
                "cachePrepStmts", "true",
                "prepStmtCacheSqlLimit", "2048"));
        try {
            // The URL overrides these defaults, except autoReconnect: a transparent reconnect loses session state.
            String text = storeUrl.withSecrets();
            ConnectionUrl.getConnectionUrlInstance(text, null)
                    .getOriginalProperties()
                    .keySet()
                    .forEach(properties::remove);
            properties.putAll(Map.of("autoReconnect", "false", "autoReconnectForPools", "false"));
            url = ConnectionUrl.getConnectionUrlInstance(text, properties);
        } catch (CJException | IllegalArgumentException quotesTheUrl) {
            throw new IllegalArgumentException("The MySQL driver cannot read the URL. Write"
                    + " jdbc:mysql://host:3306/database?user=name&password=secret, and percent-encode reserved"
                    + " characters in a value: %25 for %, %26 for & and %2B for +");
        }
    }

    @Override
    public Connection connect() throws SQLException {
        try {
            List<HostInfo> hosts = url.getHostsList();
            int first = preferredHostIndex;
            for (int attemptCount = 1; ; attemptCount++) {
                int index = (first + attemptCount - 1) % hosts.size();
                try {
                    Connection connection = open(hosts.get(index), hosts.size() > 1);
                    preferredHostIndex = index;
                    return connection;
                } catch (SQLException e) {
                    if (attemptCount == hosts.size() || MySqlErrors.isPermanent(e)) {
                        throw e;
                    }
                }
            }
        } catch (SQLException e) {
            throw new SQLException(
                    "Cannot connect to " + address + ": " + e.getMessage(), e.getSQLState(), e.getErrorCode(), e);
        } catch (CJException e) {
            throw new SQLException("Cannot connect to " + address + ": " + e.getMessage(), e.getSQLState(), e);
        }
    }

    public static boolean isDriverOption(String name) {
        return PropertyKey.fromValue(name) != null;
    }

    /** Opens a connection, and sets the session variables whose server defaults the driver does not track. */
    private Connection open(HostInfo host, boolean requirePrimary) throws SQLException {
        Connection connection = ConnectionImpl.getInstance(host);
        try {
            int originalTimeoutMillis = connection.getNetworkTimeout();
            BorrowedConnection borrowed = new BorrowedConnection(connection, Deadline.in(timeout));
            borrowed.setStatementTimeout(timeout);
            borrowed.forceAutoCommit();
            borrowed.update(MySqlProbes.SQL.bind("readCommitted"));
            // The server keeps waiting for a row lock after the client times out, which occupies a connection.
            long seconds = Math.max(timeout.toSeconds() / 2, 1);
            borrowed.update(MySqlProbes.SQL.bind("limitRowWait", Query.of(Long.toString(seconds))));
            if (requirePrimary) {
                borrowed.queryRows(MySqlProbes.SQL.bind("usable"), BorrowedConnection::requirePrimary);
            }
            connection.setNetworkTimeout(Runnable::run, originalTimeoutMillis);
            return connection;
        } catch (SQLException | RuntimeException e) {
            BorrowedConnection.abort(connection);
            throw e;
        }
    }
}
