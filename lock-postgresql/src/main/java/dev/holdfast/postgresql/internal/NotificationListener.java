package dev.holdfast.postgresql.internal;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.PeriodicTask;
import dev.holdfast.spi.SharedLogger;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/**
 * Receives grants through LISTEN/NOTIFY while the client has waiters, on a connection from its pool.
 *
 * <p>Waiters rely on notifications only while probes, which are sent on other connections, keep arriving. That one
 * check covers a proxy that drops notifications, an unresponsive connection and an exhausted pool: in each case the
 * connection is discarded and waiters poll.
 */
final class NotificationListener implements AutoCloseable {
    private static final int POLL_MILLIS = 25;
    /** In a smaller pool, the listener and one blocked call would leave no connection for renewals. */
    private static final int MIN_POOL_SIZE = 3;

    private static final Duration PROBE_PERIOD = Duration.ofSeconds(1);
    /** How long the connection is kept after the last WAITING status. Each waiter is polled every second. */
    private static final Duration LINGER = Duration.ofSeconds(5);
    /** The delay before listening again after probes did not arrive. */
    private static final Duration RETRY_DELAY = Duration.ofSeconds(30);
    /** How long a read blocks, and so how long closing may take. */
    private static final int READ_TIMEOUT_MILLIS = 100;

    private static final String UNAVAILABLE_WARNING =
            "Notifications do not arrive, so waiters poll, and get a freed lock later. Look for a"
                    + " proxy that drops them, or a pool that has no connection to spare.";

    private final PostgresExecutor database;
    private final StoreContext context;
    private final byte[] namespace;
    private final @Nullable PeriodicTask listener;
    private final @Nullable PeriodicTask prober;

    // Written by the listener's thread.
    private volatile @Nullable BorrowedConnection listeningConnection;
    private volatile CompletableFuture<Boolean> session = CompletableFuture.completedFuture(true);
    private volatile boolean notificationsVerified;
    private volatile boolean notificationsUnavailable;
    private volatile Deadline retryAfter = Deadline.in(Duration.ZERO);

    private volatile Deadline listenUntil = Deadline.in(Duration.ZERO);
    private volatile boolean closed;

    /**
     * @param direct false behind a pooler. In transaction mode that would leave the LISTEN on a session which it lends to
     *     others, whose drivers would pile the notifications up.
     * @param poolSize zero if it is unknown
     */
    NotificationListener(PostgresExecutor database, StoreContext context, boolean direct, int poolSize) {
        this.database = database;
        this.context = context;
        namespace = SqlTemplates.toBytes(context.namespace());
        boolean enabled = direct && !context.adminOnly() && (poolSize == 0 || poolSize >= MIN_POOL_SIZE);
        prober = enabled ? PeriodicTask.start(context, "push-probe", PROBE_PERIOD, this::sendProbe) : null;
        listener = enabled ? PeriodicTask.start(context, "push", PROBE_PERIOD, this::listenWhileNeeded) : null;
    }

    /** Returns the poll interval of a name's first waiter, or zero if notifications work. */
    int getPollMillis() {
        return notificationsVerified ? 0 : POLL_MILLIS;
    }

    /** Starts or prolongs listening, because a claim is waiting. */
    void recordWaiter() {
        boolean idle = listenUntil.hasPassed();
        listenUntil = Deadline.in(LINGER);
        if (idle && listener != null) {
            listener.runSoon();
        }
    }

    Optional<String> getWarning() {
        return notificationsUnavailable ? Optional.of(UNAVAILABLE_WARNING) : Optional.empty();
    }

    private void listenWhileNeeded() {
        if (listenUntil.hasPassed() || !retryAfter.hasPassed()) {
            return;
        }
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        session = ended;
        try (BorrowedConnection connection = database.borrow(context.deadline(), true)) {
            boolean clean = false;
            try {
                clean = listen(connection);
            } finally {
                listeningConnection = null;
                if (!clean) {
                    connection.discard();
                }
            }
        } catch (SQLException | StoreException e) {
            // Waiters poll until the next try, and their calls report an outage.
            SharedLogger.LOGGER.log(System.Logger.Level.DEBUG, "Listening for grants failed: " + e.getMessage());
        } finally {
            ended.complete(true);
            if (notificationsVerified) {
                notificationsVerified = false;
                context.renewAllNow();
            }
        }
    }

    /** Returns true if the connection can be reused. */
    private boolean listen(BorrowedConnection connection) throws SQLException {
        connection.setStatementTimeout(context.timeout());
        connection.enableAutoCommit();
        PGConnection pgConnection = connection.unwrap(PGConnection.class).orElseThrow();
        Query channel = Query.of(connection
                .queryRows(PostgresExecutor.SQL.bind("channel", namespace, context.clientId()), row -> row.getString(1))
                .getFirst());
        connection.update(PostgresExecutor.SQL.bind("listen", channel));
        listeningConnection = connection;
        Objects.requireNonNull(prober).runSoon();

        // Kept short, because a renewal may be waiting for the pool's only connection.
        Duration probeTimeout =
                PROBE_PERIOD.plus(Collections.min(List.of(context.timeout(), PROBE_PERIOD.multipliedBy(2))));
        for (Deadline probeDeadline = Deadline.in(probeTimeout); !closed && !listenUntil.hasPassed(); ) {
            PGNotification[] notifications = pgConnection.getNotifications(READ_TIMEOUT_MILLIS);
            if (notifications != null && notifications.length > 0) {
                probeDeadline = Deadline.in(probeTimeout);
                deliver(notifications, channel.text());
            } else if (probeDeadline.hasPassed()) {
                onProbeTimeout();
                return false;
            }
        }
        connection.update(PostgresExecutor.SQL.bind("unlisten", channel));
        pgConnection.getNotifications();
        return true;
    }

    private void deliver(PGNotification[] notifications, String channel) {
        for (PGNotification notification : notifications) {
            String[] grant = notification.getParameter().split(" ", -1);
            if (!notification.getName().equals(channel) || grant[0].isEmpty()) {
                continue;
            }
            if (grant.length == 2) {
                context.granted(grant[0], Long.parseLong(grant[1]));
            } else {
                context.renewNow(grant[0]);
            }
        }
        notificationsUnavailable = false;
        if (!notificationsVerified) {
            notificationsVerified = true;
            // A grant may have preceded the LISTEN, for a claim whose last status relied on a notification.
            context.renewAllNow();
        }
    }

    /** If notifications worked before, only the connection has failed, and another is tried immediately. */
    private void onProbeTimeout() {
        if (!notificationsVerified) {
            retryAfter = Deadline.in(RETRY_DELAY);
            if (!notificationsUnavailable) {
                SharedLogger.LOGGER.log(System.Logger.Level.WARNING, UNAVAILABLE_WARNING);
            }
            notificationsUnavailable = true;
        }
    }

    private void sendProbe() {
        if (listeningConnection != null) {
            try {
                database.run(connection -> connection.queryRows(
                        PostgresExecutor.SQL.bind("probe", namespace, context.clientId()), row -> true));
            } catch (StoreException e) {
                // The listener detects the missing probe.
            }
        }
    }

    /** Waits briefly for the listener to return its connection, and otherwise discards it. */
    @Override
    public void close() {
        closed = true;
        Deadline.in(Duration.ofMillis(5L * READ_TIMEOUT_MILLIS)).await(session);
        Optional.ofNullable(listeningConnection).ifPresent(BorrowedConnection::discard);
        Stream.of(listener, prober).filter(Objects::nonNull).forEach(PeriodicTask::close);
    }
}
