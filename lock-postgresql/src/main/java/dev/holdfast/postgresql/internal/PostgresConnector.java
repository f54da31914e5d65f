package dev.holdfast.postgresql.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.OwnedConnectionPool;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreUrl;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.postgresql.Driver;
import org.postgresql.PGConnection;
import org.postgresql.PGProperty;

/**
 * Opens connections to the primary among a URL's hosts. The driver gets the options apart from the address, because it
 * logs a URL that it cannot read, password and all.
 */
final class PostgresConnector implements OwnedConnectionPool.Connector {
    private static final int DEFAULT_PORT = 5432;

    private final Driver driver = new Driver();
    private final Properties properties = new Properties();
    private final String address;
    private final String printableUrl;
    private final Duration timeout;

    PostgresConnector(StoreUrl url, Duration timeout) {
        this.timeout = timeout;
        printableUrl = url.toString();
        String[] parts = url.withSecrets().split("\\?", 2);
        // The driver allows @ in an option. If no database precedes it, it may end a password with an unencoded ?.
        StoreUrl withoutOptions = StoreUrl.parse(parts[0]);
        StoreUrl base = withoutOptions.path().isEmpty() ? url : withoutOptions;
        List<InetSocketAddress> hosts = base.addresses(DEFAULT_PORT);
        address = "jdbc:postgresql://"
                + hosts.stream().map(StoreUrl::formatAddress).collect(Collectors.joining(",")) + "/"
                + URLEncoder.encode(base.path().replaceFirst("^/", ""), UTF_8);

        String seconds = Long.toString(timeout.plusMillis(999).toSeconds());
        PGProperty.CONNECT_TIMEOUT.set(properties, seconds);
        PGProperty.SOCKET_TIMEOUT.set(properties, seconds);
        PGProperty.APPLICATION_NAME.set(properties, "holdfast");
        if (hosts.size() > 1) {
            PGProperty.TARGET_SERVER_TYPE.set(properties, "primary");
        }
        base.user().ifPresent(user -> PGProperty.USER.set(properties, user));
        base.password().ifPresent(password -> PGProperty.PASSWORD.set(properties, password));
        for (String option : parts.length < 2 ? new String[0] : parts[1].split("&", -1)) {
            String[] nameAndValue = option.split("=", 2);
            String name = nameAndValue[0].strip();
            properties.setProperty(
                    findDriverOption(name).orElse(name),
                    nameAndValue.length < 2 ? "" : decode(nameAndValue[1].strip()));
        }
    }

    /** Returns an option's name as the driver spells it. It would ignore {@code sslMode}, and connect without TLS. */
    static Optional<String> findDriverOption(String name) {
        return Stream.of(PGProperty.values())
                .map(PGProperty::getName)
                .filter(name::equalsIgnoreCase)
                .findFirst();
    }

    private static String decode(String value) {
        try {
            return URLDecoder.decode(value, UTF_8);
        } catch (IllegalArgumentException quotesTheValue) {
            throw new IllegalArgumentException("The URL has a stray %. Percent-encode reserved characters in a value:"
                    + " %25 for %, %26 for & and %2B for +");
        }
    }

    @Override
    public Connection connect() throws SQLException {
        try {
            return configureConnection(Objects.requireNonNull(driver.connect(address, properties)));
        } catch (SQLException e) {
            throw new SQLException("Cannot connect to " + printableUrl + ": " + e.getMessage(), e.getSQLState(), e);
        }
    }

    private Connection configureConnection(Connection connection) throws SQLException {
        try {
            PGConnection pgConnection = connection.unwrap(PGConnection.class);
            int threshold = pgConnection.getPrepareThreshold();
            int originalTimeoutMillis = connection.getNetworkTimeout();
            pgConnection.setPrepareThreshold(0);
            // A pooler multiplexes sessions, so a statement that was prepared in one is missing in the next.
            if (PostgresExecutor.isDirect(new BorrowedConnection(connection, Deadline.in(timeout)))) {
                pgConnection.setPrepareThreshold(threshold);
            }
            connection.setNetworkTimeout(Runnable::run, originalTimeoutMillis);
            return connection;
        } catch (SQLException | RuntimeException e) {
            BorrowedConnection.abort(connection);
            throw e;
        }
    }
}
