package dev.holdfast.zookeeper.internal.session;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One store operation: the session that its requests use, and the deadline that they share. */
public final class SessionOperation {
    public final Session session;
    private final long startNanos = System.nanoTime();
    private final Duration lease;
    private final Deadline deadline;
    private final Supplier<StoreException> timeoutFailure;

    /** @param timeoutOption the name of the option whose value, {@code timeout}, set {@code deadline} */
    SessionOperation(
            SessionManager sessions, StoreContext context, Deadline deadline, String timeoutOption, Duration timeout) {
        this.deadline = deadline;
        lease = context.lease();
        timeoutFailure = () -> StoreException.transientFailure(
                "ZooKeeper at %s did not answer within %d ms (%s)"
                        .formatted(sessions.servers, timeout.toMillis(), timeoutOption),
                null);
        session = await(sessions.getSession());
    }

    /** Returns the result of {@code future}, or throws its failure, or throws a transient failure at the deadline. */
    public <T> T await(CompletableFuture<T> future) {
        return deadline.getResult(future, timeoutFailure);
    }

    /** Returns how long, from the start of this operation, a reply that passed through the leader is valid. */
    public Duration computeValidity() {
        Duration sessionValidity = session.heartbeat.computeValidity(startNanos);
        return sessionValidity.compareTo(lease) < 0 ? sessionValidity : lease;
    }
}
